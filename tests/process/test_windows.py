"""What only Windows CPython can show."""

import json
import os
import sys
from threading import Timer

import pytest

from parity.base.errors import ParityError
from parity.base.files import remove_tree, write_atomic
from parity.targets.tools import find_executable
from tests.support.processes import assert_ended, wait_until
from tests.support.workspace import PUPPET, WINDOWS, case

pytestmark = pytest.mark.skipif(not WINDOWS, reason="it tests Windows itself")
_KERNEL = "import ctypes; kernel = ctypes.windll.kernel32; "
# The child exits at once, so that no parent leads to the grandchild.
_ORPHAN = """
import subprocess
middle = "import subprocess, sys; print(subprocess.Popen(sys.argv[1:], stdout=-3, stderr=-3).pid)"
sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
out(subprocess.check_output([sys.executable, "-c", middle, *sleeper]))
"""


def test_an_orphaned_grandchild_ends_with_its_case(space):
    space.suite(case("exits", _ORPHAN), case("hangs", _ORPHAN + "time.sleep(600)", timeout=8))
    result, cases = space.collect()
    result.expect(1, "exits left a child")
    assert [record["outcome"] for record in cases.values()] == ["exited", "timed_out"]
    for record in cases.values():
        assert_ended(int(record["stdoutNormalized"]))


def test_cases_end_when_the_run_is_killed(space):
    note = space.root / "pid"
    code = "open('p', 'w').write(str(os.getpid())); os.rename('p', args[0]); time.sleep(600)"
    space.suite(case("hangs", code, str(note), timeout=600))
    with space.start(sys.executable, "-P", "-m", "parity", "collect") as run:
        try:
            wait_until(note.exists, "the case to start")
        finally:
            run.kill()
    assert_ended(int(note.read_text()))


def test_a_crash_is_a_signal(space):
    space.suite(case("crash", "os._exit(-1073741819)", exit_code=5))
    result, cases = space.collect()
    result.expect(1, "0xC0000005 (STATUS_ACCESS_VIOLATION)")
    assert (cases["crash"]["outcome"], cases["crash"]["exitCode"]) == ("signaled", None)


def test_an_empty_write_does_not_end_the_stream(space):
    empty = "kernel.WriteFile(kernel.GetStdHandle(-11), b'', 0, ctypes.byref(ctypes.c_int()), None)"
    code = f"{_KERNEL}out('a'); time.sleep(0.2); {empty}; time.sleep(0.2); out('b')"
    space.suite(case("gap", code, expect={"stdout_exact": "ab"}))
    space.parity("collect").expect(0)


def test_a_batch_file_on_path_gets_arguments_intact_or_refuses_them(space):
    script = space.write("show.py", "import json, sys; print(json.dumps(sys.argv[1:]))")
    space.write("my bin/tool", "#!/bin/sh\n")
    space.write("my bin/tool.cmd", f'@"{sys.executable}" "{script}" %*\r\n')
    intact = ["a&b", "pkg>7", "a^b", "a|b", "two words", "", "k=v", "(x)"]
    space.suite(case("intact", *intact), case("refused", "%OS%"), command=["tool"])
    result, cases = space.collect(env={"PATH": f"{space.root / 'my bin'};{os.environ['PATH']}"})
    result.expect(1, "would change the '%' in the argument '%OS%'", "1 of 2 cases held")
    assert json.loads(cases["intact"]["raw"]["stdout"]["text"]) == intact


def test_pathext_decides_and_the_current_folder_is_not_searched(space, monkeypatch):
    for name in "tool.exe", "bin/tool", "bin/tool.js", "bin/tool.cmd", "bin/tool.bat":
        space.write(name, "")
    monkeypatch.chdir(space.root)
    monkeypatch.setenv("PATHEXT", ".JS;.EXE;.CMD;.BAT")
    wanted = str(space.root / "bin" / "tool.cmd")
    assert find_executable("tool", f'"{space.root / "bin"}"') == wanted
    assert find_executable(str(space.root / "bin" / "tool")) == wanted
    assert find_executable("tool", str(space.temp)) is None


def test_short_and_long_names_are_one_placeholder(space):
    from parity.process.windows_api import long_and_short

    (temp := space.temp / "a rather long name").mkdir()
    long, short = long_and_short(str(temp))
    if long == short:
        pytest.skip("this volume keeps no 8.3 names")
    code = f"""{_KERNEL}name = ctypes.create_unicode_buffer(999)
for ask in kernel.GetShortPathNameW, kernel.GetLongPathNameW:
    ask(os.getcwd(), name, 999)
    print(name.value, os.getcwd())"""
    space.suite(case("names", code, expect={"stdout_exact": "\n".join(["<TMPDIR> <TMPDIR>"] * 2)}))
    for given in long, short:
        space.parity("collect", env=dict.fromkeys(("TMPDIR", "TEMP", "TMP"), given)).expect(0)


def test_variables_match_without_case(space):
    code = "print(env['mixed'], env['TEMP'], 'SYSTEMROOT' in env)"
    keys = {"pass_env": ["mIxEd"], "env": {"Temp": "own"}}
    space.suite(case("env", code, expect={"stdout_exact": "yes own True"}, **keys), command=PUPPET)
    space.parity("collect", env={"MIXED": "yes"}).expect(0)


def test_writing_and_removing_wait_out_a_brief_lock(space):
    file = space.write("folder/held.txt", "old")
    Timer(0.3, file.open().close).start()
    write_atomic(file, b"new")
    assert file.read_bytes() == b"new"
    Timer(0.3, file.open().close).start()
    remove_tree(file.parent)
    assert not file.parent.exists()


def test_a_lasting_lock_is_an_error_that_leaves_the_file_whole(space):
    file = space.write("folder/held.txt", "old")
    with file.open(), pytest.raises(ParityError, match="cannot write"):
        write_atomic(file, b"new")
    assert [(path.name, path.read_text()) for path in file.parent.iterdir()] == [(file.name, "old")]


def test_a_gate_step_that_is_a_batch_file_gets_its_arguments_intact(space):
    script = space.write("judge.py", "import sys; sys.exit(sys.argv[1:] != ['a&rem'])")
    space.write("bin/judge.cmd", f'@"{sys.executable}" "{script}" %*\r\n')
    space.write("parity.toml", "check = [['bin/judge.cmd', 'a&rem'], ['bin/judge.cmd', '%OS%']]")
    space.parity("check").expect(1, "would change the '%'", "1 of 2 steps held")


def test_a_python_script_with_a_shebang_and_no_suffix_runs(space):
    space.write("bin/tool", "#!/usr/bin/env python3\nprint('ran')\n")
    space.suite(case("a", expect={"stdout_exact": "ran"}), command=["../../bin/tool"])
    space.parity("collect").expect(0)


def test_the_home_has_its_application_folders_and_the_user_a_name(space):
    code = "import getpass; getpass.getuser()\n"
    code += "print(os.listdir(env['USERPROFILE'] + '/AppData/Roaming'))"
    space.suite(case("a", code, files={"<CONFIG>/rc": ""}, expect={"stdout_exact": "['rc']"}))
    space.parity("collect").expect(0)
