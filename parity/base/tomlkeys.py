"""Typed reading of TOML settings, with errors that name the bad key."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Meta

from parity.base.errors import ParityError, suggestion
from parity.base.files import read_text

T = TypeVar("T")


class Keys(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A TOML table in which an unknown key is an error."""


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ParityError(f"{path} is not valid TOML: {error}.") from None


def read_toml(path: Path, what: str) -> dict[str, Any]:
    return parse_toml(read_text(path, what), path)


def convert(data: Any, model: type[T], where: str) -> T:
    try:
        return msgspec.convert(data, model)
    except msgspec.ValidationError as error:
        raise ParityError(f"{where}: {_explain(str(error), data, model)}") from None


def _explain(message: str, data: Any, model: type) -> str:
    problem, _, location = message.partition(" - at `$")
    key = location.strip("`.")
    inside = f" in {key}" if key else ""
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        return f"unknown key {unknown[1]!r}{inside}. {suggestion(unknown[1], _keys(model, key))}"
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"the key {missing[1]!r} is missing{inside}."
    if choice := re.fullmatch(r"Invalid enum value '(.*)'", problem):
        kinds = _types_at(model, key)
        allowed = [value for kind in kinds for value in getattr(kind, "values", ())]
        if any(type(kind).__name__ == "IntType" for kind in kinds):
            words = " or ".join(map(repr, allowed))
            return f"{key}: expected int, got str ({choice[1]!r}). As a word it takes {words}."
        return f"{key} cannot be {choice[1]!r}. {suggestion(choice[1], allowed)}"
    problem = problem.replace(" | null", "").replace("`object`", "`table`").replace("`", "")
    found = _value_at(data, key)
    value = "" if found is None else f" ({repr(found)[:80]})"
    return f"{key or 'the file'}: {problem[0].lower()}{problem[1:]}{value}."


def _keys(model: type, location: str) -> list[str]:
    kinds = _types_at(model, location)
    return [field.encode_name for kind in kinds for field in getattr(kind, "fields", ())]


def _types_at(model: type, location: str) -> list[Any]:
    from msgspec import inspect

    def unwrapped(kind: Any) -> Iterator[Any]:
        if isinstance(kind, inspect.Metadata):
            yield from unwrapped(kind.type)
        elif isinstance(kind, inspect.UnionType):
            for member in kind.types:
                yield from unwrapped(member)
        elif inner := getattr(kind, "item_type", None) or getattr(kind, "value_type", None):
            yield from unwrapped(inner)
        else:
            yield kind

    kinds = list(unwrapped(inspect.type_info(model)))
    for name in re.findall(r"[A-Za-z_]\w*", location):
        fields = [field for kind in kinds for field in getattr(kind, "fields", ())]
        kinds = [kind for f in fields if f.encode_name == name for kind in unwrapped(f.type)]
    return kinds


def _value_at(data: Any, location: str) -> Any:
    try:
        for step in re.findall(r"\w+|\.\.\.", location):
            data = data[int(step) if step.isdigit() else step]
    except (LookupError, TypeError):
        return None
    return data


def doc(text: str, **limits: Any) -> Meta:
    """A key's description, which the generated reference prints."""
    return Meta(description=text, **limits)


def json_problems(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from json_problems(key, item)
    elif not (
        value is None
        or isinstance(value, str | int)
        or (isinstance(value, float) and math.isfinite(value))
    ):
        yield f"{key} holds {value}, which JSON cannot. Put it in quotes."


def toml_value(value: Any) -> str:
    """On one line. A string is a literal one where it can be, so that a regex stays readable."""
    import tomlkit

    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(k).as_string()} = {toml_value(v)}" for k, v in value.items())
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    literal = isinstance(value, str) and "\\" in value and "'" not in value and value.isprintable()
    return (tomlkit.string(value, literal=True) if literal else tomlkit.item(value)).as_string()
