"""Servers that answer: what is recorded of it."""

import json

import pytest

from tests.drivers.mcp.servers import PLAIN, SDK, TOOLS, call, findings
from tests.support.workspace import case


def stdout(record):
    return record["raw"]["stdout"]["text"]


@pytest.mark.parametrize("handshake", ["initialize", "discover"])
def test_a_python_sdk_server_lists_and_calls(space, handshake):
    def divide(**arguments):
        return {"tool": "divide", "arguments": arguments}

    space.suite(
        f'[defaults]\ntimeout = 120\nmcp.handshake = "{handshake}"',
        case("tools", mcp=TOOLS),
        case("resources", mcp={"method": "resources/list"}),
        case("templates", mcp={"method": "resources/templates/list"}),
        case("prompts", mcp={"method": "prompts/list"}),
        case("half", mcp=divide(a=1, b=2)),
        case("zero", mcp=divide(a=1, b=0), exit_code=1, expect={"stdout_includes": ["b is zero"]}),
        command=SDK,
    )
    result, cases = space.collect()
    result.expect(0, "6 of 6 cases held")
    seen = {name: record["comparable"]["stdoutJson"] for name, record in cases.items()}
    assert [tool["name"] for tool in seen["tools"]["tools"]] == ["append", "divide"]
    assert seen["tools"]["tools"][1]["description"] == "Divide a by b."
    assert seen["tools"]["tools"][1]["inputSchema"]["required"] == ["a", "b"]
    assert seen["resources"]["resources"][0]["uri"] == "sums://pi"
    assert seen["templates"]["resourceTemplates"][0]["uriTemplate"] == "sums://square/{number}"
    assert seen["prompts"]["prompts"][0]["name"] == "explain"
    assert seen["half"]["structuredContent"] == {"result": 0.5}
    assert ("resultType" in seen["half"]) == (handshake == "discover")


def test_steps_of_a_chain_share_files_and_captures(space):
    def append(text):
        return {"tool": "append", "arguments": {"path": "<TMPDIR>/log", "text": text}}

    space.suite(
        '[defaults]\ntimeout = 120\nchain = "log"',
        case("first", mcp=append("ab"), capture={"so_far": "$.structuredContent.result"}),
        case("second", mcp=append("-<var:so_far>")),
        command=SDK,
    )
    result, cases = space.collect()
    result.expect(0)
    assert cases["second"]["comparable"]["stdoutJson"]["structuredContent"] == {"result": "ab-ab"}


def test_a_listing_has_every_page_in_an_order_that_the_server_cannot_change(space):
    a = {"name": "a", "description": "é", "inputSchema": {"type": "object", "required": ["z", "y"]}}
    b = {"inputSchema": {"type": "object"}, "name": "b", "x-unknown": 1}
    reversed_a = dict(reversed(a.items()))
    space.suite(
        call("one", f"PAGES = {[[a, b]]!a}", mcp=TOOLS),
        call("three", f"PAGES = {[[b], [], [reversed_a]]!a}", mcp=TOOLS),
        command=PLAIN,
    )
    result, cases = space.collect()
    result.expect(0)
    wanted = json.dumps({"tools": [a, b]}, sort_keys=True, indent=2, ensure_ascii=False) + "\n"
    assert stdout(cases["one"]) == stdout(cases["three"]) == wanted


def test_numbers_keep_every_digit(space):
    body = (
        b'{"content":[],"structuredContent":{"n":[12345678901234567890123,0.10000000000000000001]}}'
    )
    space.suite(call("big", f"tools_call = lambda r: raw_result(r, {body})"), command=PLAIN)
    result, cases = space.collect()
    result.expect(0)
    assert "12345678901234567890123" in stdout(cases["big"])
    assert "0.10000000000000000001" in stdout(cases["big"])


def test_errors_are_distinct_findings_unless_the_case_expects_them(space):
    tool = "err('log line'); tools_call = lambda r: text('no such row', isError=True)"
    protocol = "tools_call = unknown"
    space.suite(
        call("tool", tool),
        call("protocol", protocol),
        call("tool-expected", tool, exit_code=1),
        call("protocol-expected", protocol, exit_code=2),
        call("wrong-kind", protocol, exit_code=1),
        call("no-error", exit_code=1),
        call("no-prompts", mcp={"method": "prompts/list"}, exit_code=2),
        command=PLAIN,
    )
    result, cases = space.collect()
    result.expect(1, "3 of 7 cases held", "4 findings")
    assert findings(result, "tool")[0].endswith(
        '(expected=0 actual=1): a tool error, "no such row"; stderr: "log line"'
    )
    for name in "protocol", "wrong-kind":
        assert findings(result, name)[0].endswith('a protocol error, -32601 "Method not found"')
    assert findings(result, "no-error")[0].endswith("the server reported no error")
    assert cases["protocol-expected"]["comparable"]["stdoutJson"]["error"]["code"] == -32601


def test_crlf_frames_are_accepted_and_counted(space):
    notify = r"""out(b'{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}\r\n' * 4)"""
    space.suite(
        "[defaults]\nshape_parity = true",
        call("lf"),
        call("crlf", r"ENDING = b'\r\n'"),
        call("notifications", notify),
        command=PLAIN,
    )
    result, cases = space.collect()
    result.expect(0)
    counts = {name: record["shape"]["stdout"]["crlfCount"] for name, record in cases.items()}
    assert counts == {"lf": 0, "crlf": 3, "notifications": 1}
    assert cases["crlf"]["comparable"] == cases["lf"]["comparable"]


def test_the_server_may_ping_log_and_take_large_arguments(space):
    hooks = (
        "def tools_call(r):\n"
        "    send(method='notifications/message', params={'level': 'info', 'data': 'working'})\n"
        "    send(id='p', method='ping')\n"
        "    pong = json.loads(sys.stdin.buffer.readline())\n"
        "    return text(f\"{pong['id']} {pong['result']} {len(r['params']['arguments']['say'])}\")"
    )
    request = {"tool": "echo", "arguments": {"say": "x" * 1_000_000}}
    space.suite(
        call("busy", hooks, mcp=request, expect={"stdout_includes": ["p {} 1000000"]}),
        command=PLAIN,
    )
    space.parity("collect").expect(0, "1 of 1 case held")


def test_a_server_may_leave_as_soon_as_it_has_answered(space):
    hooks = "def tools_call(r): send(id=r['id'], **text('bye')); os._exit(0)"
    space.suite(*(call(f"brief-{number}", hooks) for number in range(20)), command=PLAIN)
    space.parity("collect").expect(0, "20 of 20 cases held")


def test_arguments_without_a_tool_are_refused(space):
    space.suite(call("list", mcp=TOOLS | {"arguments": {"a": 1}}), command=PLAIN)
    space.parity("collect").expect(2, "the case needs mcp.tool")


def test_a_missing_sdk_names_the_extra(space):
    space.suite(call("any"), command=PLAIN)
    without = "import sys; sys.modules['mcp'] = None; from parity.program import main; main()"
    space.run(SDK[0], "-c", without, "collect").expect(2, "cli-smoke-parity[mcp]")


def test_a_slow_start_has_the_whole_timeout_to_answer_discover(space):
    slowly = f"import runpy, time; time.sleep(10.5); runpy.run_path({SDK[-1]!r}, None, '__main__')"
    slow = case("slow", mcp=TOOLS | {"handshake": "discover"}, timeout=120)
    space.suite(slow, command=[*SDK[:-1], "-c", slowly])
    space.parity("collect").expect(0)


def test_an_output_schema_is_read_as_the_specification_has_it(space):
    own = {
        "name": {"pattern": r"^\p{L}+$"},
        "price": {"multipleOf": 0.01},
        "at": {"format": "date"},
    }
    hooks = f"PAGES[0][0]['outputSchema'] = { {'type': 'object', 'properties': own}!a}\n"
    hooks += "tools_call = lambda r: text('', structuredContent=r['params']['arguments'])"
    space.suite(
        call(
            "fits",
            hooks,
            mcp={"tool": "echo", "arguments": {"name": "é", "price": 19.99, "at": "x"}},
        ),
        call("breaks", hooks, mcp={"tool": "echo", "arguments": {"name": "1"}}),
        command=PLAIN,
    )
    space.parity("collect").expect(
        1, "structuredContent.name breaks its outputSchema", "at breaks its format", "1 of 2 cases"
    )


def test_a_batch_is_legal_in_the_one_version_that_has_them(space):
    def batching(version):
        return (
            "plain = initialize\n"
            f"def initialize(r): r['params']['protocolVersion'] = {version!r}; return plain(r)\n"
            "note = {'jsonrpc': '2.0', 'method': 'notifications/tools/list_changed'}\n"
            "answered = lambda r: {'jsonrpc': '2.0', 'id': r['id'], **text('hi')}\n"
            "def tools_call(r): print(json.dumps([note, answered(r)]), flush=True)"
        )

    space.suite(
        call("legal", batching("2025-03-26")), call("later", batching("2025-06-18")), command=PLAIN
    )
    result, _ = space.collect()
    assert findings(result.expect(1, "1 of 2 cases held"), "later")
