"""The one kind of expected error, and the exit codes."""

import re
from collections.abc import Iterable

FAILED = 1
NOT_CHECKED = 2
_NEGATIVE = re.compile(
    r"ex[cl]+u|(^|_)(not?|never|doesnt|without|lacks|omits|forbid\w*|missing)(_|$)|abs[ce]|^unord"
)


class ParityError(Exception):
    """Nothing could be checked. The message has the bad value, its file and the way out."""


def _are_opposites(word: str, choice: str) -> bool:
    """A letter or two apart, and taking the one for the other would turn a check around."""
    streams = {*re.findall("std(out|err|in)(?![a-z])", f"{word} {choice}")}
    return len(streams) > 1 or bool(_NEGATIVE.search(word)) != bool(_NEGATIVE.search(choice))


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    from difflib import get_close_matches

    known = sorted(set(choices))
    alike = [choice for choice in known if not _are_opposites(word, choice)]
    if nearest := get_close_matches(word, alike, n=1):
        return f"Did you mean {nearest[0]!r}?"
    if not known:
        return "None is declared."
    return f"Choose from: {', '.join(known[:30])}{', ...' if len(known) > 30 else ''}."
