"""Commands to print, spelled the way the user came in."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from parity.options import RunOptions, as_words
from parity.words import join

SESSION_VARIABLE = "PARITY_SESSION"  # a session's name, with TASK in place of the task's
_MOST_CASES = 20


def command(task: str, args: Sequence[str] = ()) -> str:
    if session := os.environ.get(SESSION_VARIABLE):
        return join(["nox", "-s", session.replace("TASK", task), *(["--", *args] if args else [])])
    program = Path(sys.argv[0])
    by_invoke = program.stem in ("inv", "invoke") or program.parent.name == "invoke"
    return join(["invoke" if by_invoke else "parity", task, *args])


def for_cases(task: str, options: RunOptions, cases: Sequence[str], *extra: str) -> str:
    """The same run, of just these cases where they are few."""
    if 0 < len(cases) <= _MOST_CASES:
        options = replace(options, case=list(cases), group=[])
    return command(task, [*as_words(options), *extra])
