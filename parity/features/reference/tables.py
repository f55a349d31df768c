"""The generated tables: of a suite, and of this tool. They are the same on every platform."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect
from msgspec.structs import replace

from parity.base.display import code_span, code_spans
from parity.base.errors import ParityError
from parity.base.files import shown
from parity.base.flags import Flag
from parity.base.platforms import FAMILIES
from parity.drivers import driver_for
from parity.expectations import CaseKeys, stated
from parity.features.reference.code_table import expected_codes, locate_codes
from parity.features.reference.exports import read_export
from parity.model.case import Case
from parity.pipeline.judge import settle
from parity.report.model import Table
from parity.report.text import prose
from parity.suite.model import Suite, SuiteFile
from parity.suite.project import Project, Settings
from parity.suite.variants import on_platform

_FLAG_VALUES = {bool: "", list: "text, repeats", str: "text", Path: "path", int: "integer",
                float: "number"}  # fmt: skip
_LONG_SPAN = re.compile(r"( `[^`]{56})[^`]+`")
_TYPE_NAMES = {"StrType": "string", "IntType": "integer", "FloatType": "number",
               "BoolType": "boolean", "StructType": "table"}  # fmt: skip


def _cases(suite: Suite) -> list[Case]:
    """What `collect` runs, with one run for a whole sweep."""
    shown_as: dict[str, Case] = {}
    for case in suite.cases:
        if not case.live:
            shown_as.setdefault(f"{suite.origins[case.id].id}.*" if case.sweep else case.id, case)
    settled = settle(suite, list(shown_as.values()), "linux")
    return [replace(case, id=name) for name, case in zip(shown_as, settled, strict=True)]


def sequence(project: Project, suite: Suite) -> Table:
    rows = []
    for number, case in enumerate(_cases(suite), 1):
        words = [
            word if word.split() == [word] else json.dumps(word, ensure_ascii=False)
            for word in (*case.command, *case.args)
        ]
        arguments = (
            (code_span(" ".join(words)) if words else "") + " " + driver_for(case).describe(case)
        )
        places = ", ".join(case.platforms) or "all"
        places += f", with {code_spans(case.requires)}" if case.requires else ""
        arguments += " (another program)" * bool(case.command)
        rows.append([str(number), code_span(case.id), arguments.strip(), case.fixture, places])
    return Table(["Step", "Case", "Arguments", "Fixture", "Platforms"], rows)


def baseline(project: Project, suite: Suite) -> Table:
    rows = [
        [
            code_span(case.id),
            str(case.exit_code),
            "; ".join(_expected(case)) or "nothing more",
            code_spans(case.compared) or "nothing",
            "yes" if case.shape_parity else "no",
        ]
        for case in _cases(suite)
    ]
    return Table(["Case", "Exit", "Expects", "Compared", "Fingerprint"], rows)


def expectations(project: Project, suite: Suite) -> Table:
    """The baseline in few columns: a row for each expectation, and a long value cut short."""
    rows = [
        [code_span(case.id), str(case.exit_code), _LONG_SPAN.sub(r"\1…`", text)]
        for case in _cases(suite)
        for text in list(_expected(case)) or ["nothing more"]
    ]
    return Table(["Case", "Exit", "Expects"], rows)


def _expected(case: Case) -> Iterator[str]:
    yield from (each.describe(wanted) for each, wanted in stated(case))
    yield from [f"{code_spans(case.unordered)} in any order"] if case.unordered else []
    yield from ["stderr in stdout"] if case.merge_streams else []
    for family in FAMILIES:
        if on_platform(case, family).reason_to_fail_on(family):
            yield f"fails for now on {family}"


def checks(project: Project, suite: Suite) -> Table:
    settled = _cases(suite)

    def cases(applies: Callable[[Case], object]) -> str:
        ids = [case.id for case in settled if applies(case)]
        return f"all {len(ids)}" if len(ids) == len(settled) else code_spans(ids)

    every, shaped = cases(lambda *_: True), cases(lambda case: case.shape_parity)
    own, joint = ("`collect`", "each platform's job"), ("`compare`", "the compare job")
    rows = [
        ["Exit code is the expected one", *own, every],
        ["Output meets the baseline", *own, cases(lambda case: case.expect)],
        ["Fingerprint is zero", *own, shaped * suite.file.shape.require_zero],
        ["Sequences, exit codes and outcomes agree", *joint, every],
        ["Comparable output agrees", *joint, cases(lambda case: set(case.compared) - {"failure"})],
        ["Failure codes agree", *joint, cases(lambda case: "failure" in case.compared)],
        ["Fingerprints agree", *joint, shaped],
    ]
    return Table(["Check", "Task", "Runs in", "Cases"], [row for row in rows if row[-1]])


def coverage(project: Project, suite: Suite) -> Table:
    where = locate_codes(project, suite, committed=True)
    if not where.sources:
        raise ParityError(f"a code-coverage table needs errors.sources in {shown(suite.path)}.")
    exported, expected = read_export(where.sources[0], where.export).codes, expected_codes(suite)
    rows = [
        [code_span(name) + " (not exported)" * (name not in exported), code_spans(ids)]
        for name, ids in sorted(expected.items())
    ]
    rows += [[code_span(name), "no case"] for name in sorted(set(exported) - expected.keys())]
    return Table(["Code", "Exercised by"], rows)


SUITE_TABLES = {
    "sequence": sequence,
    "baseline": baseline,
    "expectations": expectations,
    "where-checks-run": checks,
    "code-coverage": coverage,
}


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
    "case-keys": lambda _: _keys(CaseKeys),
}
