"""Command lines for .cmd and .bat files, whose arguments cmd.exe reads before the program does."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from parity.base.commandline import windows_word

_LONGEST_LINE = 8191
# Quotes protect every other character. These two are lost only in some scripts.
_LOST_WHEN = {
    "!": re.compile(r"enabledelayedexpansion", re.IGNORECASE),
    "^": re.compile(r"\bcall\b.*%[*~1-9]", re.IGNORECASE),
}


def is_batch(program: str) -> bool:
    return program.rstrip(". ").lower().endswith((".cmd", ".bat"))  # Windows ignores that tail


def command_for(argv: Sequence[str]) -> str | list[str]:
    """What to give Popen."""
    if sys.platform == "win32" and is_batch(argv[0]):
        shell = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
        script = Path(argv[0])
        return batch_line(shell, [str(script), *argv[1:]], script.read_bytes().decode("latin-1"))
    return list(argv)


def batch_line(shell: str, argv: Sequence[str], script: str) -> str:
    """The line that hands the batch file its arguments intact, else a ValueError naming one."""
    lost = '"%\r\n' + "".join(mark for mark, when in _LOST_WHEN.items() if when.search(script))
    for position, word in enumerate(argv):
        if mark := next((mark for mark in (lost if position else "%") if mark in word), None):
            raise ValueError(
                f"cmd.exe would change the {mark!r} in the argument {word!r}. Name the program "
                "that this batch file starts"
            )
    line = f'{windows_word(shell)} /d /v:off /s /c "{" ".join(map(windows_word, argv))}"'
    if len(line) > _LONGEST_LINE:
        raise ValueError(f"cmd.exe takes {_LONGEST_LINE} characters, and this is {len(line)}")
    return line
