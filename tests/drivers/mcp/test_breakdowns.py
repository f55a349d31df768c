"""Servers that do not answer properly. Each is one finding that no exit_code can accept."""

import signal
import sys
import time

import pytest

from tests.drivers.mcp.servers import PLAIN, TOOLS, call, findings
from tests.support.processes import is_running
from tests.support.workspace import Workspace, posix_only

NOT_JSON_RPC = "broke its MCP session: the server wrote a line to stdout that is not JSON-RPC: "
SCHEMA = "PAGES[0][0]['outputSchema'] = {'type': 'object', 'required': ['n']}; PAGES.insert(0, [])"
BROKEN = {
    "banner": (r"out(b'Server ready\n')", NOT_JSON_RPC + '"Server ready"'),
    "banner-unended": ("out(b'Ready')", NOT_JSON_RPC + '"Ready{'),
    "banner-at-exit": ("closing = lambda: out(b'Bye')", NOT_JSON_RPC + '"Bye"'),
    "json-log": (r"""out(b'{"level":30}\n')""", NOT_JSON_RPC + r'"{\"level\":30}"'),
    "blank-line": (r"out(b'\n')", NOT_JSON_RPC + '""'),
    "bom": (r"out(b'\xef\xbb\xbf')", NOT_JSON_RPC + '"<BOM>{'),
    "latin-1": (r"out(b'caf\xe9\n')", r'that is not UTF-8: "caf\xe9"'),
    "duplicate-key": (
        """tools_call = lambda r: raw_result(r, b'{"content":[],"content":[]}')""",
        'that has the duplicate key "content"',
    ),
    "dies-at-start": ("sys.exit(7)", "exited with code 7 before it answered initialize"),
    "leaves-at-start": ("sys.exit(0)", "exited with code 0 before it answered initialize"),
    "dies-in-call": (
        "tools_call = lambda r: os._exit(1)",
        "exited with code 1 before it answered tools/call",
    ),
    "dies-leaving-a-child": (
        "child('import time; time.sleep(600)'); os._exit(4)",
        "exited with code 4 before it answered initialize",
    ),
    "dies-at-exit": ("closing = lambda: os._exit(5)", "exited with code 5 after its answer"),
    "refuses": ("initialize = unknown", 'refused initialize: {"code":-32601,'),
    "refuses-listing": ("tools_list = unknown", "refused tools/list"),
    "other-id": ("tools_call = lambda r: send(id=99, result={})", "answered no open request"),
    "no-id": (
        "tools_call = lambda r: send(id=None, error={'code': -32700, 'message': 'Parse error'})",
        "answered no open request",
    ),
    "answers-twice": (
        "tools_call = lambda r: send(id=r['id'], **text('a')) or text('b')",
        "answered no open request",
    ),
    "no-content": (
        "tools_call = lambda r: {'result': {'content': 3}}",
        'answer to tools/call is not valid MCP: "',
    ),
    "breaks-output-schema": (
        f"{SCHEMA}; tools_call = lambda r: text('', structuredContent={{}})",
        "'n' is a required property",
    ),
    "endless-pages": (
        "tools_list = lambda r: {'result': {'tools': [], 'nextCursor': 'again'}}",
        'repeats the cursor "again" of tools/list',
    ),
    "floods": ("out(b'x' * 200_000); hang()", "wrote more than limits.stream_bytes"),
}


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("broken"))
    cases = [
        call(name, f"err('last words'); {hooks}", exit_code=1, timeout=120)
        for name, (hooks, _) in BROKEN.items()
    ]
    space.suite("[limits]\nstream_bytes = 100_000", *cases, command=PLAIN)
    return space.collect()


@pytest.mark.parametrize("name", BROKEN)
def test_a_breakdown_is_one_finding_with_the_servers_stderr(broken, name):
    result, cases = broken
    (finding,) = findings(result.expect(1), name)
    assert BROKEN[name][1] in finding
    assert finding.endswith('; stderr: "last words"')
    assert cases[name]["outcome"] in ("aborted", "output_limit")


def test_a_hang_names_the_request_and_keeps_what_was_written(space):
    space.suite(
        call("call", "tools_call = hang", timeout=5),
        call("start", "out(b'Password:'); hang()", mcp=TOOLS, timeout=5),
        command=PLAIN,
    )
    result, cases = space.collect()
    result.expect(
        1,
        "s: the server did not answer tools/call",
        'did not answer initialize; its stdout ends in "Password:", with no newline',
    )
    assert {record["outcome"] for record in cases.values()} == {"timed_out"}
    assert "serverInfo" in cases["call"]["stdoutNormalized"]


@posix_only("Windows has no signals")
def test_a_signal_is_named(space):
    space.suite(call("crash", "tools_call = lambda r: os.kill(os.getpid(), 9)"), command=PLAIN)
    space.parity("collect").expect(
        1, "crash was killed by SIGKILL: the server died before it answered tools/call"
    )


def test_a_declared_shutdown_code_is_accepted(space):
    request = TOOLS | {"shutdown_code": 5}
    space.suite(call("five", "closing = lambda: os._exit(5)", mcp=request), command=PLAIN)
    space.parity("collect").expect(0)


def test_a_server_that_stays_passes_with_a_warning_and_is_ended(space):
    hooks = "err(str(os.getpid())); err(str(child('import time; time.sleep(600)').pid))"
    space.suite(call("stays", f"{hooks}; closing = hang"), command=PLAIN)
    result, cases = space.collect()
    result.expect(0, "warning: stays has a server that stays when its input closes")
    assert not any(map(is_running, map(int, cases["stays"]["stderrNormalized"].split())))


def test_a_secret_is_masked_even_where_a_quotation_is_cut(space):
    hooks = r"out(b'x' * 110 + os.environ['TOKEN'].encode() + b'\n')"
    space.suite(call("leak", hooks, secret_env=["TOKEN"]), command=PLAIN)
    result, _ = space.collect(env={"TOKEN": "hunter2-0123456789-abcdef"})
    result.expect(1, "xx<SECRET:")
    assert "hunter2" not in result.text + space.read("out.json")


@posix_only("a test cannot send Ctrl-C to one process on Windows")
def test_an_interrupt_leaves_no_server(space):
    mark = space.root / "pid"
    hooks = f"def tools_call(r): open({str(mark)!r}, 'w').write(str(os.getpid())); hang()"
    space.suite(call("slow", hooks, timeout=600), command=PLAIN)
    with space.start(sys.executable, "-P", "-m", "parity", "collect") as run:
        while run.poll() is None and not (mark.exists() and mark.read_text()):
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        assert b"interrupted" in run.communicate(timeout=120)[1]
    assert not is_running(int(mark.read_text()))
    assert not list(space.temp.iterdir())
