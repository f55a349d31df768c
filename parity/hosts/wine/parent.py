"""The Windows parent of a run's commands: this file runs under Wine, on Windows CPython.

Started from Linux, a command would get Wine's variables in place of its own, Unix pipes, and an
exit status cut to one byte. Started from here, it gets what it does on Windows, by the same code.
Orders arrive on stdin and events leave on stdout, each a pickled (number, kind, value).
"""

import os
import pickle
import sys
from threading import Lock, Thread

sys.path.append(os.path.join(__file__, "..", "..", "..", ".."))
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


def _answer(number: int, kind: str, launch: Launch) -> None:
    try:
        if kind == "start":
            _start(number, launch)
        reply: object = kind == "end" and _trees.pop(number).end(thoroughly=True)
    except Exception as error:
        reply = error
    _report(number, "reply", reply)


def main() -> None:
    _report(0, "reply")
    try:
        while True:
            number, kind, value = pickle.load(sys.stdin.buffer)
            if kind in ("start", "end"):  # these take time, and other commands must not wait
                Thread(target=_answer, args=(number, kind, value)).start()
            else:
                getattr(_trees[number], kind)(value)
    finally:
        os._exit(0)  # closing a job ends its processes, so even a run that is killed leaves none


if __name__ == "__main__":
    main()
