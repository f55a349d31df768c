"""Expectations on the JSON on stdout: its value, or a schema for it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from parity.base import jsontext
from parity.base.display import code_span, quote, visible
from parity.base.errors import ParityError
from parity.base.files import read_text
from parity.base.jsontext import JsonError, map_strings
from parity.base.schemas import Schema, SchemaError
from parity.base.tomlkeys import doc, json_problems
from parity.expectations.expectation import Expectation, unequal, unmet
from parity.model.findings import MOST_PER_FIELD, Difference, Finding
from parity.model.policy import Policy
from parity.observe.observation import Observation
from parity.observe.output import fold


class JsonValue(Expectation[Any]):
    key, is_whole, reads_json = "stdout_json", True, True
    declared = Annotated[Any, doc("The JSON on stdout, once projected.")]

    def problems(self, wanted: Any, policy: Policy) -> Iterator[str]:
        return json_problems(f"expect.{self.key}", wanted)

    def check(self, wanted: Any, seen: Observation) -> list[Finding]:
        wanted = wanted if seen.is_strict else map_strings(wanted, fold)
        wanted = seen.output("stdout").json_in_order(wanted)
        actual = seen.tolerance().toward(wanted, seen.projected_json)
        return unequal(seen, "stdoutJson", wanted, actual)

    def describe(self, wanted: Any) -> str:
        try:
            text = json.dumps(wanted, ensure_ascii=False)
        except TypeError:  # a number that no float holds
            text = jsontext.dump(wanted).decode()
        return f"JSON is {code_span(text)}"


class JsonText(JsonValue):
    key, blank = "stdout_json_text", ""
    declared = Annotated[str, doc("The same as JSON text, which can hold `null`.")]

    def problems(self, wanted: str, policy: Policy) -> Iterator[str]:
        try:
            jsontext.parse(wanted)
        except JsonError as error:
            yield f"expect.{self.key} {error}."

    def settle(self, wanted: str, folder: Path) -> dict[str, Any]:
        return {JsonValue.key: jsontext.parse(wanted)}


class JsonSchema(Expectation[Any]):
    key, reads_json = "stdout_schema", True
    declared = Annotated[
        str | dict[str, Any], doc("A JSON Schema for stdout, inline or a file's path.")
    ]

    def problems(self, wanted: Any, policy: Policy) -> Iterator[str]:
        return json_problems(f"expect.{self.key}", wanted)

    def settle(self, wanted: Any, folder: Path) -> dict[str, Any]:
        where = f"expect.{self.key}"
        if isinstance(wanted, str):
            where = str(folder / wanted)
            try:
                wanted = jsontext.parse(read_text(folder / wanted, "schema"))
            except JsonError as error:
                raise ParityError(f"the schema {where} {error}.") from None
        try:
            _schema(jsontext.dump(wanted))
        except SchemaError as error:
            raise ParityError(f"{where} is not a JSON Schema: {error}.") from None
        return {self.key: wanted}

    def check(self, wanted: Any, seen: Observation) -> Iterator[Finding]:
        schema, value = _schema(jsontext.dump(wanted)), seen.output("stdout").json(redacted=False)
        if any(tolerance := seen.tolerance()) and not _fits(schema, value, seen.case.json):
            accepted = map_strings(value, tolerance.fold)
            value = accepted if _fits(schema, accepted, seen.case.json) else value
        documents = [("stdoutJson", value)]
        if seen.case.json == "lines":
            documents = [(f"stdoutJson[{index}]", line) for index, line in enumerate(value)]
        schema.unchecked_formats.clear()
        found = ((at, b) for at, item in documents for b in schema.breaches(item, MOST_PER_FIELD))
        try:
            for at, (keys, message, _) in islice(found, MOST_PER_FIELD):
                if len(message) > 200:
                    message = f"{message[:80]} ... {message[-110:]}"
                path = Difference(at, {}, keys).path
                yield unmet(seen, path, f"breaks its schema: {visible(message)}")
        except SchemaError as error:
            problem = f"could not be held against its schema: {visible(str(error))}"
            yield unmet(seen, "stdoutJson", problem)
        for name in sorted(schema.unchecked_formats):
            seen.note(f"has the format {quote(name)} in its schema, which cannot be checked")

    def describe(self, wanted: Any) -> str:
        return "JSON fits a schema"


def _fits(schema: Schema, value: Any, mode: str) -> bool:
    with suppress(SchemaError):
        return not any(schema.breaches(each, 1) for each in (value if mode == "lines" else [value]))
    return False


@cache  # a sweep repeats one schema thousands of times
def _schema(text: bytes) -> Schema:
    return Schema(jsontext.parse(text.decode()))
