"""From a function's annotated parameters to command-line flags, and back to values."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

from parity.base.errors import ParityError


class Flag(NamedTuple):
    name: str
    kind: Any  # bool, list, str, Path, int or float
    help: str

    @property
    def spelling(self) -> str:
        return "--" + self.name.rstrip("_").replace("_", "-")


def _flag(name: str, annotation: Any) -> Flag:
    declared, help_text = get_args(annotation)
    kind = list if get_origin(declared) is list else (get_args(declared) or [declared])[0]
    return Flag(name, kind, help_text)


def _parameters(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: p.annotation for name, p in inspect.signature(function).parameters.items()}


def flags_of(function: Callable[..., Any]) -> Iterator[Flag]:
    """A parameter is one flag, or a dataclass of them."""
    for name, annotation in _parameters(function).items():
        if dataclasses.is_dataclass(annotation):
            yield from (_flag(field.name, field.type) for field in dataclasses.fields(annotation))
        else:
            yield _flag(name, annotation)


def arguments_for(function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    values = {flag.name: _value(flag, given.get(flag.name)) for flag in flags_of(function)}
    return {
        name: annotation(**{f.name: values[f.name] for f in dataclasses.fields(annotation)})
        if isinstance(annotation, type) and dataclasses.is_dataclass(annotation)
        else values[name]
        for name, annotation in _parameters(function).items()
    }


def _value(flag: Flag, given: Any) -> Any:
    if flag.kind is bool:
        return bool(given)
    items = [
        str(item) for item in (given if isinstance(given, list) else [given]) if item is not None
    ]
    if not all(item.strip() for item in items):
        raise ParityError(f"{flag.spelling} needs a value, and was given an empty one.")
    if flag.kind is list:
        return items
    if not items:
        return None
    if flag.kind not in (int, float):
        return Path(items[0]).expanduser() if flag.kind is Path else items[0]
    try:
        number = flag.kind(items[0])
    except ValueError:
        number = 0
    if not (number > 0 and math.isfinite(number)):
        noun = "whole number" if flag.kind is int else "number"
        raise ParityError(f"{flag.spelling} {items[0]!r} is not a {noun} above zero.")
    return number


def refuse_dropped_values(flags: Sequence[Flag], words: Sequence[str]) -> None:
    """Invoke's parser drops a repeatable flag that has no value, and would then run every case."""
    kinds = {flag.spelling: flag.kind for flag in flags}
    for word, following in pairwise([*words, "--"]):
        spelling, equals, value = word.partition("=")
        if kinds.get(spelling) is bool:
            if equals:
                raise ParityError(f"{spelling} takes no value.")
        elif spelling in kinds and (not value if equals else following.startswith("--")):
            raise ParityError(f"{spelling} needs a value.")


def as_words(options: Any) -> list[str]:
    """The flags that would give this dataclass of options."""
    words: list[str] = []
    for declared in dataclasses.fields(options):
        flag, value = "--" + declared.name.replace("_", "-"), getattr(options, declared.name)
        for item in value if isinstance(value, list) else [value]:
            if item is not None and item is not False:
                words += [flag] if item is True else [flag, str(item)]
    return words
