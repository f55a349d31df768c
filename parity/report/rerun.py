"""Commands to print, spelled the way the user came in."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from parity.base.commandline import join

SESSION_VARIABLE = "PARITY_SESSION"  # a session's name, with TASK in place of the task's


def command(task: str, args: Sequence[str] = ()) -> str:
    if session := os.environ.get(SESSION_VARIABLE):
        return join(["nox", "-s", session.replace("TASK", task), *(["--", *args] if args else [])])
    program = Path(sys.argv[0])
    by_invoke = program.stem in ("inv", "invoke") or program.parent.name == "invoke"
    return join(["invoke" if by_invoke else "parity", task, *args])
