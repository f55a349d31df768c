"""What makes a run quick to read and to repeat."""

import signal
import sys

from tests.support.artifacts import ran, save
from tests.support.workspace import case, posix_only


def test_one_stray_line_is_told_once(space):
    code = r"err('stray line\nwarning %s\n' % args[0])"
    space.suite(
        *(case(f"c{n}", code, str(n), expect={"stderr_exact": f"warning {n}"}) for n in range(9))
    )
    result = space.parity("collect", "--json", "r.json").expect(1, "The same in", ":c8.stderr")
    assert result.out.count("| +stray line") == 1
    assert len(space.json("r.json")["findings"]) == 9


def test_a_cut_diff_keeps_its_end_and_json_has_all_of_it(space):
    code = r"err(''.join('frame %d\n' % n for n in range(int(args[0]))) + 'KeyError: name')"
    for frames in 60, 900:
        space.suite(case("a", code, str(frames), expect={"stderr_exact": ""}))
        result = space.parity("collect", "--json", "r.json").expect(1, "| +KeyError: name")
        assert "frame 30\n" not in result.out
        assert len(space.json("r.json")["findings"][0]["diff"]["lines"]) == frames + 2


def test_a_crash_while_asked_for_the_version_is_its_own_error(space):
    tool = space.write("tool.py", "import a_missing_module")
    space.suite(case("a", expect={"stdout_exact": "<VERSION>"}), command=[sys.executable, tool])
    result = space.parity("collect")
    assert (
        result.code == 2 and "No module named" in result.err and "--cli-version" not in result.err
    )


def test_cases_are_chosen_by_a_glob(space):
    space.suite(*(case(name, "pass") for name in ("prompt-a", "prompt-b", "other")))
    assert list(space.collect("--case", "prompt*")[1]) == ["prompt-a", "prompt-b"]
    space.parity("collect", "--case", "nothing*").expect(2, "has no case")


def test_a_count_shows_its_line_and_blames_the_side_that_has_it(space):
    space.suite(case("a", "", shape_parity=True))
    linux = save(space, "l.json", "linux", {"a": ran("one\na/b\n")})
    windows = save(space, "w.json", "win32", {"a": ran("one\na\\b\n")})
    space.parity(
        "compare", "--linux", linux, "--windows", windows, "--html", "r.html", "--json", "r.json"
    )
    assert "On windows, line 2: a\\b" in space.read("r.html")
    assert space.json("r.json")["cases"][0]["statuses"] == {"linux": "pass", "windows": "FAIL"}


def test_the_gate_runs_the_suite_once_and_ends_on_what_failed(space):
    code = "open(args[0], 'a').write('.'); out(open(args[1]).read())"
    space.suite(
        case("a", code, space.temp / "runs", "<ROOT>/said", expect={"stdout_includes": ["o"]})
    )
    space.write("said", "one\n")
    space.parity("golden", "--update").expect(0)
    (space.temp / "runs").unlink()
    lines = space.parity("check").expect(0).text.splitlines()
    assert [line.partition(":")[0] for line in lines] == [
        f"PASSED {t}" for t in ("collect", "golden", "audit", "check")
    ]
    assert (space.temp / "runs").read_text() == "."
    space.write("said", "two\n")
    said = space.parity("check").expect(1).out
    assert said.index("PASSED audit") < said.index("| +two") < said.index("--case a --update")


@posix_only("it sends a signal")
def test_watch_runs_the_failed_cases_first_and_then_all(space):
    log = space.temp / "log"
    code = "open(args[0], 'a').write(args[1]); exit(open(args[2]).read() == args[1])"
    space.suite(*(case(name, code, log, name, "<ROOT>/broken") for name in "ab"))
    space.write("broken", "b")
    argv = sys.executable, "-P", "-m", "parity", "collect", "--watch", "--jobs", "1"
    with space.start(*argv) as process:
        try:
            assert b"Watching" in process.stderr.readline()
            space.write("broken", "none")
            assert b"Watching" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert log.read_text() == "abbab"
