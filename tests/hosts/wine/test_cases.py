"""What a case sees, and how its end is recorded, under `--platform windows`."""

import json
import shutil

from parity.hosts.wine.host import windows_python
from tests.hosts.wine.node_cli import UNDER_WINE, node_suite, stdout, survivors
from tests.support.processes import wait_until
from tests.support.workspace import case, needs_node

pytestmark = needs_node


def test_the_fingerprint_catches_os_eol_and_path_join(wine):
    node_suite(
        wine,
        case("eol", 'out("one" + os.EOL + "two" + os.EOL)', shape_parity=True),
        case("join", 'console.log(path.join("a", "b", "c"))', shape_parity=True),
        case("portable", 'console.log(path.posix.join("a", "b"))', shape_parity=True),
    )
    wine.parity("collect").expect(0)
    wine.parity("collect", *UNDER_WINE).expect(0, "under Wine")
    result = wine.parity("compare").expect(1)
    assert [line for line in result.out.splitlines() if line.startswith("parity:")] == [
        "parity:eol.shape.stdout.crlfCount differs (linux=0 windows-wine=2)",
        "parity:join.shape.stdout.backslashCount differs (linux=0 windows-wine=2)",
    ]
    artifact = wine.json(".parity/artifacts/demo/windows-wine.json")
    assert (artifact["platform"], artifact["emulator"]) == ("win32", "wine")
    wine.parity("compare", "--require", "windows").expect(2, "Wine counts only as windows-wine")


def test_arguments_input_files_and_variables_arrive_intact(wine):
    words = ["a&b", "%PATH%", 'say "hi"', "two words\\", "", "é—日本", "line\nbreak", "/flag", "*"]
    text = "a\r\nb\x1a\n" * 50_000
    node_suite(
        wine,
        case("args", "out(JSON.stringify(args))", *words),
        case("stdin", "process.stdin.pipe(process.stdout)", stdin=text),
        case("unread", "out('done')", stdin=text),
        case("bytes", "out(Buffer.from([255, 0, 13, 10]))"),
        case("file", "out(fs.readFileSync(args[0]))", "<HOME>/é.txt", files={"<HOME>/é.txt": "x"}),
        case("env", "out(JSON.stringify(process.env))", env={"Mine": "é"}, pass_env=["PASSED"]),
    )
    caller = {"PASSED": "yes", "LEAK": "no", "NODE_OPTIONS": "--no-warnings", "LC_ALL": "C"}
    result, cases = wine.collect(*UNDER_WINE, env=caller | {"WINEPREFIX": str(wine.root / "own")})
    result.expect(0)
    assert not all(record.get("notes") for record in cases.values())
    assert json.loads(stdout(cases["args"])) == words
    assert stdout(cases["stdin"]) == text
    assert cases["bytes"]["raw"]["stdout"] == {"base64": "/wANCg=="}
    assert (stdout(cases["unread"]), stdout(cases["file"])) == ("done", "x")
    seen = json.loads(stdout(cases["env"]))
    assert (seen["MINE"], seen["PASSED"], seen["OS"]) == ("é", "yes", "Windows_NT")
    assert not {"LEAK", "NODE_OPTIONS", "LC_ALL", "USER"} & seen.keys()
    assert all(folder.startswith("C:\\") for folder in seen["PATH"].split(";"))
    assert not (wine.root / "own").exists()


def test_folders_are_private_and_become_placeholders(wine):
    printed = {
        "process.cwd()": "<TMPDIR>",
        "os.homedir()": "<HOME>",
        "os.tmpdir()": "<TEMP>",
        "process.env.APPDATA": "<CONFIG>",
        "fs.realpathSync.native('.')": "<TMPDIR>",
        "path.toNamespacedPath('f')": "<TMPDIR>/f",
        "require('url').pathToFileURL('f').href": "<TMPDIR>/f",
        "__filename": "<ROOT>/cli.js",
    }
    node_suite(
        wine,
        case("all", f"console.log([{', '.join(printed)}].join('\\n'))"),
        case("root", "out(process.cwd())", cwd="<ROOT>", expect={"stdout_exact": "<ROOT>"}),
        case("left", "fs.writeFileSync('made.txt', 'x')", pin_files=True),
    )
    result, cases = wine.collect(*UNDER_WINE)
    result.expect(0)
    assert cases["all"]["stdoutNormalized"].split("\n") == list(printed.values())
    assert cases["left"]["comparable"]["files"] == {"made.txt": "x"}


def test_exit_statuses_keep_all_32_bits(wine):
    node_suite(
        wine,
        case("small", "process.exit(3)", exit_code=3),
        case("wide", "process.exit(256)"),
        case("crash", "process.exit(0xC0000005 | 0)", exit_code=5),
        case("nowhere", "", cwd="<TMPDIR>/missing"),
    )
    result, cases = wine.collect(*UNDER_WINE)
    result.expect(1, "STATUS_ACCESS_VIOLATION", "there is no such folder", "1 of 4 cases held")
    assert {name: (r["outcome"], r["exitCode"]) for name, r in cases.items()} == {
        "small": ("exited", 3),
        "wide": ("exited", 256),
        "crash": ("signaled", None),
        "nowhere": ("not_started", None),
    }


def test_nothing_outlives_its_case(wine):
    node_suite(
        wine,
        "[limits]\nstream_bytes = 200000",
        case("hang", "out('so far'); idler('ignore'); idle()", timeout=10),
        case("holder", "idler('inherit').unref()"),
        case("daemon", "idler('ignore').unref()"),
        case("flood", "for (;;) fs.writeSync(1, 'x'.repeat(9999))"),
    )
    result, cases = wine.collect(*UNDER_WINE)
    result.expect(1, "holder left a child", "daemon left a child")
    outcomes = [record["outcome"] for record in cases.values()]
    assert outcomes == ["timed_out", "exited", "exited", "output_limit"]
    assert stdout(cases["hang"]) == "so far"
    wait_until(lambda: not any(map(survivors, cases.values())), "the cases' processes to end")


def test_an_exe_runs_under_wine_and_nowhere_else(wine, prefix):
    exe = shutil.copyfile(prefix.node.path, wine.root / "my tool.exe")  # with no execute bit
    wine.suite(case("os", "-p", "process.platform", expect={"stdout_exact": "win32"}))
    wine.parity("collect", "--cli-command", exe, *UNDER_WINE).expect(0)
    wine.parity("collect", "--cli-command", exe).expect(2, "Pass --platform windows")
    exe.write_bytes(exe.read_bytes()[:400])
    wine.parity("collect", "--cli-command", exe, *UNDER_WINE).expect(2, "the target is broken")


def test_what_would_not_really_run_on_windows_is_refused(wine):
    wine.suite(case("any"), command=["/bin/true"])
    wine.parity("collect", *UNDER_WINE).expect(2, "Node, Python or a Windows .exe")
    for command in wine.write("tool.cmd", "@echo off\r\n"), "npx":
        wine.parity("collect", "--cli-command", command, *UNDER_WINE).expect(2, "needs cmd.exe")


_SERVER = """
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: {},
                  serverInfo: { name: "t", version: "1" } },
    "tools/list": { tools: [{ name: process.platform, inputSchema: { type: "object" } }] },
  };
  const answer = { jsonrpc: "2.0", id, result: results[method] };
  if (id !== undefined) console.log(JSON.stringify(answer));
});
"""


def test_an_mcp_server_is_spoken_to_through_wine(wine):
    tools = {"method": "tools/list"}
    crash = "process.stdin.on('end', () => process.exit(0xC0000409 | 0));"
    node_suite(wine, case("tools", _SERVER, mcp=tools), case("dies", crash + _SERVER, mcp=tools))
    result, cases = wine.collect(*UNDER_WINE)
    result.expect(1, "1 of 2 cases held")
    assert json.loads(stdout(cases["tools"]))["tools"][0]["name"] == "win32"
    assert cases["dies"]["outcome"] == "signaled"


def test_a_daemon_lives_until_its_chain_ends(wine):
    beats = "setInterval(() => fs.appendFileSync('beat', 'x'), 20)"
    start = "cp.spawn(process.execPath, [__filename, args[0]], {detached: true, stdio: 'ignore'})"
    start += ".unref()"
    hears = "fs.writeFileSync('beat', '');"
    hears += "setInterval(() => fs.statSync('beat').size && process.exit(), 20)"
    node_suite(
        wine, case("start", start, beats, chain="c"), case("status", hears, chain="c", timeout=60)
    )
    result, cases = wine.collect(*UNDER_WINE)
    result.expect(0)
    assert not survivors(cases["status"])


def test_output_that_is_padded_or_wrapped_to_a_path_agrees(wine):
    node_suite(
        wine,
        case("padded", "console.log('-'.repeat(process.cwd().length))"),
        case(
            "wrapped",
            r"const p = process.cwd(); console.log(p.slice(0, -16) + '\n' + p.slice(-16))",
        ),
        case("query", "console.log('app://?p=' + encodeURIComponent(path.resolve('a/b')))"),
    )
    for flags in (), UNDER_WINE:
        wine.parity("collect", *flags).expect(0)
    wine.parity("compare").expect(0, "3 of 3 cases held")


def test_a_fixture_that_wine_cannot_reproduce_is_named(wine):
    (wine.write("cases/demo/fixtures/f/real", "").parent / "link").symlink_to("real")
    asks = "out(String(fs.lstatSync('link').isSymbolicLink()))"
    node_suite(wine, case("a", asks, fixture="f", expect={"stdout_exact": "true"}))
    wine.parity("collect", *UNDER_WINE).expect(1, "Wine shows the link link as")


def test_windows_finds_the_sandboxs_own_folders_and_a_user(wine):
    known_folders = (
        "import ctypes, getpass, uuid\n"
        "for name in 'f1b32785-6fba-4fcf-9d55-7b8e7f157091',"
        " '3eb685db-65f9-4cf6-a03a-e3ef65729f3d':\n"
        "    path = ctypes.c_wchar_p()\n"
        "    ask = ctypes.windll.shell32.SHGetKnownFolderPath\n"
        "    ask(uuid.UUID(name).bytes_le, 0, None, ctypes.byref(path))\n"
        "    print(path.value)\n"
        "print(open(path.value + '/rc').read(), getpass.getuser())"
    )
    from_home = r"import os; p = os.path.expanduser('~\\AppData\\Roaming'); print(p, os.listdir(p))"
    wine.write("cases/demo/fixtures/f/@config/rc", "seen")
    wine.suite(
        "[defaults]\nfixture = 'f'\n[fixtures.f]\nbuild = [['-c', 'pass']]",
        case(
            "known", "-c", known_folders, expect={"stdout_exact": "<CACHE>\n<CONFIG>\nseen parity"}
        ),
        case("home", "-c", from_home, expect={"stdout_exact": "<CONFIG> ['rc']"}),
        command=[windows_python() / "python.exe"],
    )
    wine.parity("collect", *UNDER_WINE).expect(0)
