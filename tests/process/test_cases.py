import signal
import sys

import pytest

from tests.support.processes import assert_ended, wait_until
from tests.support.workspace import case, posix_only

SLEEPER = "[sys.executable, '-c', 'import time; time.sleep(300)']"


def spawn(options=""):
    return f"import subprocess; out(str(subprocess.Popen({SLEEPER}, {options}).pid))"


@pytest.mark.slow
def test_the_right_error_and_then_a_hang_is_red_and_keeps_its_output(space):
    hangs = case("hangs", spawn() + "; err('bad'); time.sleep(300)", exit_code=1, timeout=4)
    space.suite(hangs, case("next", "pass"))
    result, cases = space.collect()
    result.expect(1, "hangs timed out", "1 of 2 cases held")
    record = cases["hangs"]
    assert (record["outcome"], record["exitCode"]) == ("timed_out", None)
    assert record["stderrNormalized"] == "bad"
    assert_ended(int(record["stdoutNormalized"]))


def test_a_hang_with_closed_streams_times_out(space):
    space.suite(case("a", "os.close(1); os.close(2); time.sleep(300)"))
    space.collect("--timeout", "1")[0].expect(1, "timed out")


@posix_only("Windows has no signals")
def test_a_signal_never_passes_for_an_exit_code(space):
    space.suite(
        *(case(f"as{n}", "err('bad'); os.kill(os.getpid(), 9)", exit_code=n) for n in (1, -9, 137))
    )
    space.collect()[0].expect(1, "was killed by SIGKILL", "0 of 3 cases held")


@pytest.mark.parametrize(
    "options",
    [
        "",
        "stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL",
        pytest.param("start_new_session=True", marks=posix_only("sessions are POSIX")),
    ],
)
def test_a_child_left_behind_is_ended_and_mentioned(space, options):
    space.suite(case("a", spawn(options), timeout=200))
    result, cases = space.collect(timeout=100)
    result.expect(0, "left a child process")
    assert_ended(int(cases["a"]["stdoutNormalized"]))


@posix_only("sessions are POSIX")
def test_a_detached_daemon_does_not_outlive_the_run(space):
    space.suite(case("a", spawn("start_new_session=True, stdout=-3, stderr=-3")))
    assert_ended(int(space.collect()[1]["a"]["stdoutNormalized"]))


def test_endless_output_is_cut_off_by_name(space):
    space.suite(case("flood", "while True: out('y' * 65536)", timeout=200), case("next", "pass"))
    result, cases = space.collect()
    result.expect(1, "limits.stream_bytes", "1 of 2 cases held")
    assert len(cases["flood"]["raw"]["stdout"]["text"]) == 2**20


def test_large_input_never_deadlocks(space):
    text = "x" * 1_000_000
    space.suite(
        case("unread", "out('y' * 1_000_000)", stdin=text),
        case("echoed", "while data := sys.stdin.buffer.read(4096): out(data)", stdin=text),
        case("none", "out(repr(sys.stdin.read()))", expect={"stdout_exact": "''"}),
    )
    result, cases = space.collect()
    result.expect(0)
    assert cases["echoed"]["stdoutNormalized"] == text


@posix_only("a test cannot send Ctrl-C to one Windows process")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_leaves_nothing_behind(space, name):
    pid_file = space.root / "pid"
    code = "open(args[0], 'w').write(str(os.getpid())); time.sleep(300)"
    space.suite(case("quick", "pass"), case("slow", code, pid_file, timeout=200))
    space.write("out.json", "earlier")
    with space.start(sys.executable, "-m", "parity", "collect", "--output", "out.json") as run:
        wait_until(lambda: pid_file.exists() and pid_file.read_text(), "the case to start")
        run.send_signal(getattr(signal, name))
        _, err = run.communicate(timeout=60)
    assert (run.returncode, b"interrupted" in err, b"Traceback" in err) == (2, True, False)
    assert_ended(int(pid_file.read_text()))
    assert not list(space.temp.iterdir())
    assert space.read("out.json") == "earlier"


@posix_only("a file size limit stands in for a full disk")
def test_a_failed_write_leaves_the_earlier_artifact_whole(space):
    import resource

    space.suite(case("a", "out('x' * 900_000)"))
    space.write("kept/out.json", "earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    result = space.parity("collect", "--output", "kept/out.json", preexec_fn=limit)
    result.expect(2, "cannot write kept/out.json")
    assert [path.read_text() for path in (space.root / "kept").iterdir()] == ["earlier"]
    assert not list(space.temp.iterdir())
