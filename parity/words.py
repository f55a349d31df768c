"""Command lines as words. No shell ever runs them."""

import shlex
import subprocess
import sys
from collections.abc import Iterable

from parity.errors import ParityError


def split(line: str, *, windows: bool = sys.platform == "win32") -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if windows:
        lexer.escape = ""  # a backslash is a separator there
    try:
        return list(lexer)
    except ValueError as error:
        raise ParityError(f"cannot split {line!r} into words: {str(error).lower()}.") from None


def join(words: Iterable[str]) -> str:
    """A line to paste into this platform's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
