"""The Windows parent of a run's commands: this file runs under Wine, on Windows CPython.

Started from Linux, a command would get Wine's variables in place of its own, Unix pipes, and an
exit status cut to one byte. Started from here, it gets what it does on Windows, by the same code.
Orders arrive on stdin and events leave on stdout, each a pickled (number, kind, value).
"""

import os
import pickle
import sys
import winreg
from threading import Lock, Thread

sys.path.append(os.path.join(__file__, "..", "..", "..", ".."))
import ctypes
from typing import Any

from parity.process import windows
from parity.process.launch import Launch

assert sys.platform == "win32"
_DIED_IN_THE_LOADER = 1359  # Wine's new process ended before any of the program ran
_ATTEMPTS = 5
_trees: dict[int, windows.WindowsTree] = {}
_reporting = Lock()


def _report(number: int, kind: str, value: object = None) -> None:
    with _reporting:
        pickle.dump((number, kind, value), sys.stdout.buffer, protocol=4)
        sys.stdout.buffer.flush()


def _start(number: int, launch: Launch) -> None:
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            _trees[number] = windows.WindowsTree(launch, lambda got: _report(number, "event", got))
            return
        except OSError as error:
            if not (error.winerror == _DIED_IN_THE_LOADER and attempts_left):
                raise OSError(0, error.strerror, error.filename) from None


def _answer(number: int, kind: str, value: Any) -> None:
    reply: object = None
    try:
        if kind == "start":
            _start(number, value)
        elif kind == "signal":
            _trees[number].signal(value)
        else:
            reply = _trees.pop(number).end() if kind == "end" else getattr(_trees[number], kind)()
    except Exception as error:
        reply = error
    _report(number, "reply", reply)


def _follow_the_environment() -> None:
    """Wine would give every case the prefix's own application folders, whatever its home is."""
    key = r"Software\Microsoft\Windows\CurrentVersion\Explorer\User Shell Folders"
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, key) as folders:
        for name, variable in ("AppData", "%APPDATA%"), ("Local AppData", "%LOCALAPPDATA%"):
            winreg.SetValueEx(folders, name, 0, winreg.REG_EXPAND_SZ, variable)


def _take_a_console() -> None:
    """Wine gives a command the streams of its pseudo console only if ours are a console's."""
    call = ctypes.windll.kernel32
    call.FreeConsole()
    for stream in -10, -11, -12:
        call.SetStdHandle(stream, None)
    call.AllocConsole()


def main() -> None:
    _follow_the_environment()
    if sys.argv[1:] == ["console"]:
        _take_a_console()
    _report(0, "reply")
    try:
        while True:
            number, kind, value = pickle.load(sys.stdin.buffer)
            if kind == "send":
                _trees[number].send(value)
            else:  # other commands must not wait for it
                Thread(target=_answer, args=(number, kind, value)).start()
    finally:
        os._exit(0)  # closing a job ends its processes, so even a run that is killed leaves none


if __name__ == "__main__":
    main()
