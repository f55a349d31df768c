"""The suite's declared redactions."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from parity.base import jsontext
from parity.model.policy import Redaction

Location = tuple[str | int, ...]
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")


def rules_for(rules: Sequence[Redaction], case_id: str, stream: str) -> list[Redaction]:
    return [
        rule
        for rule in rules
        if rule.stream in (stream, "either")
        and (not rule.cases or any(fnmatchcase(case_id, glob) for glob in rule.cases))
    ]


def redact_patterns(text: str, rules: Sequence[Redaction]) -> str:
    for rule in rules:
        if rule.pattern:
            literal = rule.replacement.replace("\\", "\\\\")
            text = re.sub(rule.pattern, literal, text, flags=re.MULTILINE)
    return text


@cache
def _query(path: str) -> Any:
    import jsonpath_rfc9535

    class DeepEnvironment(jsonpath_rfc9535.JSONPathEnvironment):
        max_recursion_depth = 2000  # limits.json_depth has been enforced by now

    return DeepEnvironment().compile(path)


def find_json(path: str, document: Any) -> list[tuple[Location, Any]]:
    """Where a JSONPath matches, and the values there."""
    return [(tuple(node.location), node.value) for node in _query(path).find(document)]


def redact_json(text: str, spans: Sequence[tuple[Any, int]], rules: Sequence[Redaction]) -> str:
    """Replace values in the text itself, so that its layout stays exactly as it was.

    `spans` has each JSON document in the text, and where it starts.
    """
    pieces, done = [], 0
    for document, start in spans:
        wanted = {
            location: rule.replacement
            for rule in rules
            if rule.json_path
            for location, _ in find_json(rule.json_path, document)
        }
        for location, begin, end in value_spans(text, start, wanted):
            pieces += [text[done:begin], json.dumps(wanted[location], ensure_ascii=False)]
            done = end
    return "".join([*pieces, text[done:]])


def value_spans(
    text: str, start: int, wanted: Collection[Location]
) -> Iterator[tuple[Location, int, int]]:
    """Where each wanted value of the document at `start` begins and ends, in text order."""
    on_the_way = {location[:length] for location in wanted for length in range(len(location))}

    def walk(begin: int, here: Location) -> Iterator[tuple[Location, int, int]]:
        if here in wanted:
            yield here, begin, jsontext.parse_at(text, begin)[1]
        elif here in on_the_way:
            position, index = _skip(text, begin + 1), 0
            while text[position] not in "]}":
                key: str | int = index
                if text[begin] == "{":
                    key, position = jsontext.parse_at(text, position)
                    position = _skip(text, position)
                yield from walk(position, (*here, key))
                position, index = _skip(text, jsontext.parse_at(text, position)[1]), index + 1

    return walk(start, ())


def _skip(text: str, position: int) -> int:
    found = _PUNCTUATION.match(text, position)
    return found.end() if found else position
