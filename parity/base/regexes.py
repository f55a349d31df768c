"""Regexes from a suite or a schema, which take time in step with their text or are refused."""

import re
import time
from functools import cache
from typing import Any

from parity.base.display import quote
from parity.base.errors import ParityError

_SECONDS, _SECONDS_A_MEGABYTE = 2, 1
# Text to `re`, and a bound on fuzzy matching to `regex`.
_FUZZY_BOUND = re.compile(r"\\[pPN]\{\w*\}|\\.|(\{[\d<=+,]*[deis][\d<=+,deis]*\})")


@cache
def compiled(pattern: str, flags: int = 0) -> Any:
    import regex

    literal = _FUZZY_BOUND.sub(lambda found: "\\" + found[1] if found[1] else found[0], pattern)
    return regex.compile(literal, flags)


def regex_problem(pattern: str) -> str | None:
    import regex

    try:
        compiled(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        return f"is not a regular expression: {error}"
    return None


class Regex:
    """One pattern, with one allowance of processor time for a text of that size."""

    def __init__(self, what: str, pattern: str, size: int, flags: int = 0) -> None:
        self._what, self._pattern, self._compiled = what, pattern, compiled(pattern, int(flags))
        self._left = _SECONDS + _SECONDS_A_MEGABYTE * size / 1e6

    def search(self, text: str) -> Any:
        return self.run("search", text)

    def run(self, method: str, *arguments: str) -> Any:
        began = time.thread_time()
        try:
            return getattr(self._compiled, method)(*arguments, timeout=max(self._left, 1e-6))
        except TimeoutError:
            raise ParityError(
                f"{self._what} {self._pattern!r} backtracks without end on "
                f"{quote(arguments[-1])}. Anchor it, or take out a repeat inside a repeat."
            ) from None
        finally:
            self._left -= time.thread_time() - began
