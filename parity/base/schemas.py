"""JSON Schema as its specification has it: ECMAScript's regexes, exact multiples, and formats."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from parity.base.regexes import Regex, regex_problem

_ECMA_TOKEN = re.compile(r"\\u\{(\w+)\}|\\k<(\w+)>|\\c([A-Za-z])|\\.|\[\^?\]|\[\^?|.", re.DOTALL)
_ASCII_CLASSES = {r"\d": "0-9", r"\w": "A-Za-z0-9_"}
_ASCII_COMPLEMENTS = {r"\D": r"\x00-/:-\U0010FFFF", r"\W": r"\x00-/:-@\[-\^`{-\U0010FFFF"}
_OUTSIDE_A_CLASS = {"$": r"\Z", ".": r"[^\n\r\u2028\u2029]", "[^]": r"[\s\S]", "[]": "(?!)"}


class SchemaError(Exception):
    """The schema cannot be applied, so nothing is known of the value."""


class Breach(NamedTuple):
    keys: tuple[str | int, ...]  # from the value down to the place
    message: str
    is_format: bool


class Schema:
    def __init__(self, schema: Any) -> None:
        from jsonschema import exceptions, validators
        from referencing import Registry

        if not isinstance(schema, dict):
            raise SchemaError("it must be an object")
        self.unchecked_formats: set[str] = set()
        draft: Any = validators.validator_for(schema)
        formats = _formats()
        try:
            draft.check_schema(schema, format_checker=formats)
        except exceptions.SchemaError as error:
            raise SchemaError(error.message) from None

        def check_format(validator: Any, name: Any, value: Any, whole: Any) -> Any:
            if isinstance(value, str) and name not in formats.checkers:
                self.unchecked_formats.add(str(name))
            return draft.VALIDATORS["format"](validator, name, value, whole)

        own = {k: check for k, check in _KEYWORDS.items() if k in draft.VALIDATORS}
        extended = validators.extend(draft, own | {"format": check_format})  # type: ignore[no-untyped-call]
        # Without `$schema`, or a `$ref` to the root would go back to the plain validator. An empty
        # registry: a `$ref` must never send a check to the network.
        root = _with_floats({key: value for key, value in schema.items() if key != "$schema"})
        self._validator = extended(root, registry=Registry(), format_checker=formats)

    def breaches(self, value: Any, most: int) -> list[Breach]:
        from referencing.exceptions import Unresolvable

        try:
            errors = list(islice(self._validator.iter_errors(_with_floats(value)), most))
        except RecursionError:
            raise SchemaError("it refers to itself without end") from None
        except (Unresolvable, ArithmeticError, TypeError, ValueError, re.error) as error:
            raise SchemaError(str(error)[:200]) from None
        return [Breach(tuple(e.absolute_path), e.message, e.validator == "format") for e in errors]


@cache
def _formats() -> Any:
    from jsonschema import Draft202012Validator, FormatChecker

    checker = FormatChecker(())
    checker.checkers = dict(Draft202012Validator.FORMAT_CHECKER.checkers)
    checker.checks("regex")(lambda text: not (isinstance(text, str) and regex_problem(_ecma(text))))
    return checker


@cache
def _ecma(pattern: str) -> str:
    """In the `regex` module's syntax. There `\\d` is any digit, and `$` allows a final newline."""
    pieces, in_class = [], False
    for token in _ECMA_TOKEN.finditer(pattern):
        text, (code, group, control) = token[0], token.groups()
        if code or control:
            text = rf"\U{code:0>8}" if code else rf"\x{ord(control) % 32:02x}"
        elif group:
            text = rf"\g<{group}>"
        elif members := _ASCII_CLASSES.get(text) or _ASCII_COMPLEMENTS.get(text):
            text = members if in_class else f"[{members}]"
        elif in_class:
            in_class, text = not text.endswith("]") or text == r"\]", "\\" * (text[0] == "[") + text
        else:
            in_class, text = text in ("[", "[^"), _OUTSIDE_A_CLASS.get(text, text)
        pieces.append(text)
    return "".join(pieces)


def _matches(pattern: str, text: str) -> bool:
    return bool(Regex("the schema's pattern", _ecma(pattern), len(text)).search(text))


def _error(message: str) -> Any:
    from jsonschema import ValidationError

    return ValidationError(message)


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[Any]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield _error(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, value: Any, schema: Any) -> Iterator[Any]:
    for pattern, inner in patterns.items() if isinstance(value, dict) else ():
        for key in filter(partial(_matches, pattern), value):
            yield from validator.descend(value[key], inner, path=key, schema_path=pattern)


def _additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> Iterator[Any]:
    from jsonschema import Draft202012Validator

    patterns = schema.get("patternProperties", ()) if isinstance(value, dict) else ()
    matched = {key: True for pattern in patterns for key in value if _matches(pattern, key)}
    listed = {"properties": matched | schema.get("properties", {})}
    yield from Draft202012Validator.VALIDATORS["additionalProperties"](
        validator, allowed, value, listed
    )


def _multiple_of(validator: Any, unit: Any, value: Any, schema: Any) -> Iterator[Any]:
    from fractions import Fraction

    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(unit)):
        yield _error(f"{value!r} is not a multiple of {unit}")


_KEYWORDS = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "multipleOf": _multiple_of,
}


def _with_floats(value: Any) -> Any:
    """A schema's bounds are floats, which jsonschema cannot mix with exact decimals."""
    if isinstance(value, dict):
        return {key: _with_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_floats(item) for item in value]
    return float(value) if isinstance(value, Decimal) else value
