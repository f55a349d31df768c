"""Spelling out characters that a terminal would hide or obey."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from parity.base import jsontext
from parity.base.secrets import SECRETS

_NAMES = {"\t": "<TAB>", "\n": "<LF>", "\r": "<CR>", "\x1b": "<ESC>", "\ufeff": "<BOM>"}
_NOT_PLAIN_ASCII = re.compile(r"[^ -~]")
# Combining accents, variation selectors and fillers print as nothing of their own.
_BLANK_LOOKING = re.compile("[\u0300-\u036f\ufe00-\ufe0f\u115f\u1160\u2800\u3164\uffa0]")
_QUOTE_LENGTH = 120
_MOST_LISTED = 12


def _spell(match: re.Match[str]) -> str:
    character = match.group()
    if unicodedata.category(character)[0] in "CZ" or _BLANK_LOOKING.match(character):
        return _NAMES.get(character, f"<U+{ord(character):04X}>")
    return character


def visible(text: str) -> str:
    """The text on one line, with nothing hidden in it."""
    return _NOT_PLAIN_ASCII.sub(_spell, text)


def visible_line(line: str) -> str:
    """Like `visible`, and trailing spaces show too."""
    body = line.rstrip(" ")
    return visible(body) + "<SP>" * (len(line) - len(body))


def quote(value: Any) -> str:
    """A JSON value for a message, cut to a readable length. Masked first: a cut hides a secret."""
    value = SECRETS.in_json(value)
    if isinstance(value, str):
        value = value[: _QUOTE_LENGTH + 1]
    as_printed = isinstance(value, str) and "\\" in value  # JSON would double each backslash
    text = f'"{value}"' if as_printed else jsontext.dump(value).decode()
    return visible(text if len(text) <= _QUOTE_LENGTH else text[:_QUOTE_LENGTH] + "...")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def code_span(text: str) -> str:
    """A code span that holds any text, backticks and pipes included."""
    shown = visible(text).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", shown)), default=0))
    pad = " " * (shown.strip(" `") != shown)
    return f"{fence}{pad}{shown}{pad}{fence}" if shown else "empty"


def code_spans(texts: Iterable[str], most: int | None = _MOST_LISTED) -> str:
    items = list(texts)
    return listed(list(map(code_span, items)), most or len(items))
