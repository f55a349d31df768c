"""Tables that describe this tool, read from the declarations that drive it."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from parity.project import Settings
from parity.reference.cells import code, codes, prose
from parity.report.model import Table
from parity.suite.model import Case, SuiteFile
from parity.tasks import namespace
from parity.tasks.flags import Flag
from parity.tasks.wiring import ParityTask

_FLAG_VALUES = {bool: "", list: "text, repeats", str: "text", Path: "path", int: "integer",
                float: "number"}  # fmt: skip
_TYPE_NAMES = {"StrType": "string", "IntType": "integer", "FloatType": "number",
               "BoolType": "boolean", "StructType": "table"}  # fmt: skip


def _tasks() -> dict[str, ParityTask]:
    found = {name: namespace[name] for name in sorted(namespace.task_names)}
    return {name: task for name, task in found.items() if isinstance(task, ParityTask)}


def tasks() -> Table:
    rows = [
        [code(name), prose((task.__doc__ or "").strip().partition("\n")[0])]
        for name, task in _tasks().items()
    ]
    return Table(["Task", "Purpose"], rows)


def flags() -> Table:
    users: dict[Flag, list[str]] = {}
    for name, task in _tasks().items():
        for flag in task.flags:
            users.setdefault(flag, []).append(name)
    rows = [
        [code(flag.spelling), _FLAG_VALUES[flag.kind], ", ".join(names), prose(flag.help)]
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
            yield [code(key), _type_name(kind), _default(field), prose(meaning)]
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
        return codes(map(str, kind.values))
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
    return "" if value in (None, "", [], {}, ()) else code(json.dumps(msgspec.to_builtins(value)))


TOOL_TABLES: dict[str, Callable[[], Table]] = {
    "tasks": tasks,
    "flags": flags,
    "settings": lambda: _keys(Settings),
    "suite-keys": lambda: _keys(SuiteFile),
    "case-keys": lambda: _keys(Case),
}
