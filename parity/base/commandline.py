"""Command lines as words. No shell ever runs them."""

import re
import shlex
import sys
from collections.abc import Iterable

from parity.base.errors import ParityError

_PLAIN_ON_WINDOWS = re.compile(r"[\w@+:./\\~-]+")


def split(line: str, *, windows: bool = sys.platform == "win32") -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if windows:
        lexer.escape = ""  # a backslash is a separator there
        if not re.search(r"(^|\s)'", line):
            lexer.quotes = '"'  # and an apostrophe inside a word is part of a name
    try:
        return list(lexer)
    except ValueError as error:
        raise ParityError(f"cannot split {line!r} into words: {str(error).lower()}.") from None


def join(words: Iterable[str]) -> str:
    """A line to paste into this platform's shell."""
    return " ".join(map(windows_word if sys.platform == "win32" else shlex.quote, words))


def windows_word(word: str) -> str:
    """Quoted for the C runtime, and also wherever cmd.exe would see an operator such as `&`."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    escaped = re.sub(r'(\\*)("|\Z)', lambda m: m[1] * 2 + ('\\"' if m[2] else ""), word)
    return f'"{escaped}"'
