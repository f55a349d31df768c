"""Expectations on the JSON on stdout: its value, or a schema for it."""

import json
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from parity.base import jsontext
from parity.base.display import code_span, visible
from parity.base.errors import ParityError
from parity.base.files import read_text
from parity.base.jsontext import JsonError, map_strings
from parity.base.tomlkeys import doc, json_problems
from parity.expectations.expectation import Expectation, unequal, unmet
from parity.model.findings import MOST_PER_FIELD, Finding, child_path
from parity.model.policy import Policy
from parity.observe.observation import Observation
from parity.observe.output import fold

_VALID: set[bytes] = set()  # a sweep repeats one schema thousands of times


class JsonValue(Expectation[Any]):
    key, pins, reads_json = "stdout_json", "stdout", True
    declared = Annotated[Any, doc("The JSON on stdout, once projected.")]

    def problems(self, wanted: Any, policy: Policy) -> Iterator[str]:
        return json_problems(f"expect.{self.key}", wanted)

    def check(self, wanted: Any, seen: Observation) -> list[Finding]:
        return unequal(seen, "stdoutJson", map_strings(wanted, fold), seen.projected_json)

    def describe(self, wanted: Any) -> str:
        return f"JSON is {code_span(json.dumps(wanted, ensure_ascii=False))}"


class JsonText(JsonValue):
    key = "stdout_json_text"
    declared = Annotated[str, doc("The same as JSON text, which can hold `null`.")]

    def problems(self, wanted: str, policy: Policy) -> Iterator[str]:
        try:
            jsontext.parse(wanted or "0")
        except JsonError as error:
            yield f"expect.{self.key} {error}."

    def settle(self, wanted: str, folder: Path) -> dict[str, Any]:
        return {JsonValue.key: jsontext.parse(wanted)} if wanted else {}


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
        if (text := jsontext.dump(wanted)) not in _VALID:
            _require_a_schema(wanted, where)
            _VALID.add(text)
        return {self.key: wanted}

    def check(self, wanted: Any, seen: Observation) -> Iterator[Finding]:
        from jsonschema.validators import validator_for
        from referencing import Registry
        from referencing.exceptions import Unresolvable

        # An empty registry: a $ref must never send a check to the network.
        validator = validator_for(wanted)(wanted, registry=Registry())
        value = _with_floats(seen.output("stdout").json(redacted=False))
        documents = [("stdoutJson", value)]
        if seen.case.json == "lines":
            documents = [(f"stdoutJson[{index}]", line) for index, line in enumerate(value)]
        errors = ((at, e) for at, document in documents for e in validator.iter_errors(document))
        try:
            for path, error in islice(errors, MOST_PER_FIELD):
                for key in error.absolute_path:
                    path = child_path(path, key)
                message = error.message
                if len(message) > 200:
                    message = f"{message[:80]} ... {message[-110:]}"
                yield unmet(seen, path, f"breaks its schema: {visible(message)}")
        except (Unresolvable, ArithmeticError, TypeError) as error:
            problem = f"could not be held against its schema: {visible(str(error))[:200]}"
            yield unmet(seen, "stdoutJson", problem)

    def describe(self, wanted: Any) -> str:
        return "JSON fits a schema"


def _require_a_schema(schema: Any, where: str) -> None:
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for

    if not isinstance(schema, dict):
        raise ParityError(f"{where} is not a JSON Schema: it must be an object.")
    try:
        validator_for(schema).check_schema(schema)
    except SchemaError as error:
        raise ParityError(f"{where} is not a JSON Schema: {error.message}.") from None


def _with_floats(value: Any) -> Any:
    """A schema's bounds are floats, which jsonschema cannot mix with exact decimals."""
    if isinstance(value, dict):
        return {key: _with_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_floats(item) for item in value]
    return float(value) if isinstance(value, Decimal) else value
