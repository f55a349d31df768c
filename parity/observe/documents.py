"""Finding the JSON in a stream, and projecting it."""

import re
from collections.abc import Mapping
from typing import Any

from parity.base import jsontext
from parity.base.jsontext import JsonError
from parity.model.policy import Projection

_MOST_FALSE_STARTS = 200  # each costs a scan of the text


def find_documents(text: str, mode: str, max_depth: int) -> list[tuple[Any, int]]:
    """Each JSON document in the text, and where it starts."""
    if mode == "lines":
        return _lines(text, max_depth)
    if mode == "embedded":
        return [_embedded(text, max_depth)]
    return [(jsontext.parse(text, max_depth), len(text) - len(text.lstrip(" \t\r\n")))]


def _lines(text: str, max_depth: int) -> list[tuple[Any, int]]:
    documents = []
    for line in re.finditer(r"[^ \t\r\n][^\n]*", text):
        try:
            documents.append((jsontext.parse(line.group(), max_depth), line.start()))
        except JsonError as error:
            number = text.count("\n", 0, line.start()) + 1
            raise JsonError(f"line {number} {error}".replace("at line 1, ", "at ")) from None
    if not documents:
        raise JsonError("is empty")
    return documents


def _embedded(text: str, max_depth: int) -> tuple[Any, int]:
    """The longest object or array amid other text.

    One that starts like JSON and then breaks is an error: a piece of it must not pass for it.
    """
    opening = re.compile(r'\{\s*["}]|\[\s*[\[{"\]]|(\[\s*(?:-?\d|true|false|null))')
    found: list[tuple[int, int, Any]] = []
    position = false_starts = 0
    while (start := opening.search(text, position)) and false_starts < _MOST_FALSE_STARTS:
        try:
            value, position = jsontext.parse_at(text, start.start(), max_depth)
            found.append((position - start.start(), start.start(), value))
        except JsonError:
            if not start.group(1):  # "[1/3]" and "[12:00]" are ordinary log prefixes
                raise
            position, false_starts = start.end(), false_starts + 1
    if not found:
        raise JsonError("holds no JSON object or array")
    _, offset, value = max(found, key=lambda candidate: candidate[0])
    return value, offset


def project(value: Any, name: str, projections: Mapping[str, Projection]) -> Any:
    """Keep the declared keys. A value of another type stays whole, so the change shows."""
    if isinstance(value, list):
        return [project(item, name, projections) for item in value]
    if not isinstance(value, dict):
        return value
    projection = projections[name]
    kept = {}
    for key in projection.keep:
        if key in value:
            nested = projection.nested.get(key)
            kept[key] = project(value[key], nested, projections) if nested else value[key]
        elif key in projection.defaults:
            kept[key] = projection.defaults[key]
    return kept
