"""The one Child, on real processes."""

import os
import sys

import pytest

from parity.process.child import Child, execute
from parity.process.launch import Launch
from tests.support.processes import wait_until
from tests.support.workspace import PUPPET, posix_only

ECHO = "for line in sys.stdin.buffer: out(line.upper())"


def child(code, tmp_path, **limits):
    return Child(Launch([*PUPPET, code], str(tmp_path), os.environ, **{"timeout": 60} | limits))


def read_until(running, condition):
    while not condition():
        assert not (running.timed_out or running.is_over), bytes(running.stderr)
        running.read()


def test_it_answers_each_line_before_its_input_closes(tmp_path):
    with child(ECHO, tmp_path) as running:
        for sent, heard in (b"a\n", b"A\n"), (b"b\n", b"A\nB\n"):
            running.send(sent)
            read_until(running, lambda heard=heard: running.stdout == heard)
        assert running.ending is None
        assert running.run_to_end(b"c")[:2] == ("exited", 0)
    assert running.stdout == b"A\nB\nC"


@posix_only("a Windows process cannot handle a request to terminate")
@pytest.mark.parametrize(("request_", "name"), [("interrupt", "SIGINT"), ("terminate", "SIGTERM")])
def test_a_signal_reaches_its_handler(tmp_path, request_, name):
    code = f"import signal; signal.signal(signal.{name}, lambda *_: exit(7))"
    with child(f"{code}; out('up'); time.sleep(99)", tmp_path) as running:
        read_until(running, lambda: running.stdout)
        running.signal(request_)
        assert running.run_to_end().exit_code == 7


def test_terminate_ends_a_command_that_has_no_handler(tmp_path):
    with child("out('up'); time.sleep(99)", tmp_path) as running:
        read_until(running, lambda: running.stdout)
        running.signal("terminate")
        assert running.run_to_end().signal in ("SIGTERM", "TerminateProcess")


def test_an_unattended_command_never_waits_on_a_full_pipe(tmp_path):
    code = "out('x' * 2_000_000); open('done', 'w'); time.sleep(99)"
    with child(code, tmp_path) as running, running.unattended():
        wait_until((tmp_path / "done").exists, "it to write everything")


def test_a_missing_program_and_a_missing_folder_are_problems_of_different_kinds(tmp_path):
    absent = str(tmp_path / "absent")
    kinds = [
        execute(Launch([program], folder, os.environ, 60)).problems[0].kind
        for program, folder in ((absent, str(tmp_path)), (sys.executable, absent))
    ]
    assert kinds == ["program", "set_up"]
