"""Tables that describe this tool, read from the declarations that drive it."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect

from parity.base.display import code_span, code_spans
from parity.base.flags import Flag
from parity.model.case import Case
from parity.report.model import Table
from parity.report.tables import prose
from parity.suite.model import SuiteFile
from parity.suite.project import Settings

_FLAG_VALUES = {bool: "", list: "text, repeats", str: "text", Path: "path", int: "integer",
                float: "number"}  # fmt: skip
_TYPE_NAMES = {"StrType": "string", "IntType": "integer", "FloatType": "number",
               "BoolType": "boolean", "StructType": "table"}  # fmt: skip


class TaskHelp(NamedTuple):
    summary: str
    flags: list[Flag]


def tasks(described: Mapping[str, TaskHelp]) -> Table:
    rows = [[code_span(name), prose(task.summary)] for name, task in described.items()]
    return Table(["Task", "Purpose"], rows)


def flags(described: Mapping[str, TaskHelp]) -> Table:
    users: dict[Flag, list[str]] = {}
    for name, task in described.items():
        for flag in task.flags:
            users.setdefault(flag, []).append(name)
    rows = [
        [code_span(flag.spelling), _FLAG_VALUES[flag.kind], ", ".join(names), prose(flag.help)]
        for flag, names in sorted(users.items(), key=lambda item: item[0].name)
    ]
    return Table(["Flag", "Value", "Tasks", "Meaning"], rows)


def _keys(model: type) -> Table:
    return Table(["Key", "Type", "Default", "Meaning"], list(_rows(inspect.type_info(model), "")))


def _rows(struct: Any, prefix: str) -> Iterator[list[str]]:
    for field in struct.fields:
        key, kind = prefix + field.encode_name, _bare(field.type)
        meaning = (getattr(field.type, "extra_json_schema", None) or {}).get("description", "")
        inner, step = kind, "."
        if isinstance(kind, inspect.ListType):
            inner, step = _bare(kind.item_type), "[]."
        elif isinstance(kind, inspect.DictType):
            inner, step = _bare(kind.value_type), ".NAME."
        is_table = isinstance(inner, inspect.StructType)
        if meaning or not is_table:
            yield [code_span(key), _type_name(kind), _default(field), prose(meaning)]
        if is_table:
            yield from _rows(inner, key + step)


def _bare(kind: Any) -> Any:
    """Without its description, and without the null that TOML cannot write."""
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type)
    if isinstance(kind, inspect.UnionType):
        members = [member for member in kind.types if not isinstance(member, inspect.NoneType)]
        return _bare(members[0]) if len(members) == 1 else inspect.UnionType(tuple(members))
    return kind


def _type_name(kind: Any) -> str:
    kind = _bare(kind)
    if isinstance(kind, inspect.LiteralType):
        return code_spans(map(str, kind.values))
    if isinstance(kind, inspect.UnionType):
        return " or ".join(map(_type_name, kind.types))
    if isinstance(kind, inspect.CollectionType):
        item = _type_name(kind.item_type)
        return f"list of ({item})" if " or " in item else f"list of {item}"
    if isinstance(kind, inspect.DictType):
        value = _type_name(kind.value_type)
        return "table" if value == "any" else f"table of {value}"
    return _TYPE_NAMES.get(type(kind).__name__, "any")


def _default(field: inspect.Field) -> str:
    if field.required:
        return "required"
    value = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
    if value is msgspec.NODEFAULT or isinstance(value, msgspec.Struct | msgspec.UnsetType):
        return ""
    return (
        "" if value in (None, "", [], {}, ()) else code_span(json.dumps(msgspec.to_builtins(value)))
    )


TOOL_TABLES: dict[str, Callable[[Mapping[str, TaskHelp]], Table]] = {
    "tasks": tasks,
    "flags": flags,
    "settings": lambda _: _keys(Settings),
    "suite-keys": lambda _: _keys(SuiteFile),
    "case-keys": lambda _: _keys(Case),
}
