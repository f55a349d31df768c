"""One order for lines and arrays that a case says may come in any."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from parity.base.jsontext import map_strings, type_name
from parity.observe.documents import Location, find_json, value_spans

Spelling = Callable[[str], str]  # the same for texts that the platforms may spell differently
Documents = list[tuple[Any, int]]


def sorted_lines(text: str, spelling: Spelling) -> str:
    body = text.removesuffix("\n")
    lines = sorted(body.split("\n"), key=lambda line: (spelling(line).rstrip(), line))
    return "\n".join(lines) + text[len(body) :]


def sort_key(value: Any, spelling: Spelling) -> tuple[str, Any]:
    if isinstance(value, dict):
        return "object", sorted((spelling(k), sort_key(v, spelling)) for k, v in value.items())
    if isinstance(value, list):
        return "array", [sort_key(item, spelling) for item in value]
    kind = type_name(value)
    return kind, Decimal(str(value)) if kind == "number" else spelling(str(value))


def _arrays(document: Any, paths: Sequence[str]) -> dict[Location, list[Any]]:
    """Inner ones first, because their order is part of an outer one's."""
    found = [match for path in paths for match in find_json(path, document)]
    found.sort(key=lambda match: -len(match[0]))
    return {location: value for location, value in found if isinstance(value, list)}


def sorted_arrays(document: Any, paths: Sequence[str], spelling: Spelling) -> Any:
    copy = map_strings(document, str)
    for array in _arrays(copy, paths).values():
        array.sort(key=lambda item: sort_key(item, spelling))
    return copy


def with_sorted_arrays(
    text: str, read: Callable[[str], Documents], paths: Sequence[str], spelling: Spelling
) -> str:
    """The items trade places in the text itself, so that its layout stays."""
    depths = {len(at) for document, _ in read(text) for at in _arrays(document, paths)}
    for depth in sorted(depths, reverse=True):
        pieces, done = [], 0
        for document, start in read(text):
            sources = {
                (*at, place): (*at, index)
                for at, array in _arrays(document, paths).items()
                if len(at) == depth
                for keys in [[sort_key(item, spelling) for item in array]]
                for place, index in enumerate(sorted(range(len(keys)), key=keys.__getitem__))
            }
            spans = {at: (begin, end) for at, begin, end in value_spans(text, start, sources)}
            for at, (begin, end) in spans.items():
                pieces += [text[done:begin], text[slice(*spans[sources[at]])]]
                done = end
        text = "".join([*pieces, text[done:]])
    return text
