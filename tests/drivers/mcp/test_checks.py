"""golden, compare and drift on MCP cases."""

import json

import pytest

from parity.base.cache import cache_root
from parity.base.commandline import join
from tests.drivers.mcp.servers import PLAIN, TOOLS, call
from tests.support.workspace import case, needs_node

DESCRIBED = "PAGES[0][0]['description'] = {!r}"


def build(hooks):
    return join([*PLAIN, hooks])


def test_a_golden_pins_what_agents_see_and_a_tool_error(space):
    failing = "tools_call = lambda r: text('no', isError=True)"
    space.suite(case("tools", mcp=TOOLS), case("fails", mcp={"tool": "echo"}), command=None)

    def golden(description, *flags, more=""):
        hooks = f"{failing}; {DESCRIBED.format(description)}; {more}"
        return space.parity("golden", "--cli-command", build(hooks), *flags)

    golden("Echoes.", "--update").expect(0)
    assert space.read("cases/demo/golden/fails.golden").startswith("exit: 1\n")
    golden("Echoes.").expect(0, "2 of 2 cases held")
    golden("Repeats.").expect(1, '"description": "Repeats."', "1 of 2 cases held")
    pinned = space.read("cases/demo/golden/tools.golden")
    golden("Repeats.", "--update", more="print('Ready', flush=True)").expect(1, "not JSON-RPC")
    assert space.read("cases/demo/golden/tools.golden") == pinned


@pytest.mark.parametrize(
    ("here", "there", "code", "finding"),
    [
        ("pass", "pass", 0, "1 of 1 case held"),
        (
            DESCRIBED.format("a"),
            DESCRIBED.format("b"),
            1,
            'tools.comparable.stdoutJson.tools[0].description differs (here="a" there="b")',
        ),
        ("pass", "ENDING = bytes([13, 10])", 1, "stdout.crlfCount differs (here=0 there=2)"),
        ("sys.exit(3)", "sys.exit(3)", 1, "exited with code 3 before it answered"),
    ],
)
def test_compare_holds_two_servers_against_each_other(space, here, there, code, finding):
    space.suite(case("tools", mcp=TOOLS, shape_parity=True), command=None)
    for label, hooks in ("here", here), ("there", there):
        space.collect("--cli-command", build(hooks), "--label", label, output=f"{label}.json")
    sides = "--artifact", "here.json", "--artifact", "there.json"
    space.parity("compare", *sides).expect(code, finding)


def test_drift_sees_a_retyped_key_in_a_tools_result(space):
    def returning(price):
        return build(f"tools_call = lambda r: text('', structuredContent=dict(price={price!r}))")

    def drift(old, new):
        return space.parity("drift", "--compare", returning(old), "--cli-command", returning(new))

    space.suite(case("price", mcp={"tool": "echo"}, live=True), command=None)
    drift(41, 42).expect(0, "1 of 1 case held")
    drift(42, "42").expect(1, "structuredContent.price", "number", "string")


def test_a_protocol_errors_code_is_a_failure_code(space):
    keys = {"exit_code": 2, "comparable": ["failure"], "expect": {"stderr_code": "-32601"}}
    errors = '[errors]\njson_path = "$.error.code"'
    space.suite(errors, call("unknown", "tools_call = unknown", **keys), command=PLAIN)
    result, cases = space.collect()
    result.expect(0)
    assert cases["unknown"]["comparable"] == {"failure": {"code": "-32601"}}


@needs_node
def test_the_reference_server_matches_its_goldens(space):
    space.env["PARITY_CACHE"] = str(cache_root())  # so that only the first run downloads it
    result = space.parity("golden", "--suite", "mcp-everything", "--json", "report.json")
    result.expect(0, "11 of 11 cases held")
    assert not json.loads(space.read("report.json")).get("warnings")
