"""From a function's annotated parameters to command-line flags, and back to values."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

from parity.errors import ParityError


class Flag(NamedTuple):
    name: str
    kind: Any  # bool, list, str, Path, int or float
    help: str

    @property
    def spelling(self) -> str:
        return "--" + self.name.replace("_", "-")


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


def check_words(flags: Sequence[Flag], words: Sequence[str]) -> None:
    """Refuse what Invoke's parser lets through: a missing value, or a single one given twice."""
    known = {flag.spelling: flag for flag in flags}
    seen: set[str] = set()
    for word, following in zip(words, [*words[1:], "--"], strict=False):
        if word == "--":
            raise ParityError("nothing reads the words after `--`. Leave them out.")
        spelling, equals, value = word.partition("=")
        if (flag := known.get(spelling)) is None:
            continue
        if flag.kind is bool:
            if equals:
                raise ParityError(f"{spelling} takes no value.")
        elif not value if equals else following.startswith("--"):
            raise ParityError(f"{spelling} needs a value.")
        elif flag.kind is not list and spelling in seen:
            raise ParityError(f"{spelling} is given twice, and takes one value.")
        seen.add(spelling)
