"""The one kind of expected error, and the exit codes."""

from collections.abc import Iterable

FAILED = 1
NOT_CHECKED = 2


class ParityError(Exception):
    """Nothing could be checked. The message has the bad value, its file and the way out."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    from difflib import get_close_matches

    known = sorted(set(choices))
    if nearest := get_close_matches(word, known, n=1):
        return f"Did you mean {nearest[0]!r}?"
    if not known:
        return "None is declared."
    return f"Choose from: {', '.join(known[:30])}{', ...' if len(known) > 30 else ''}."
