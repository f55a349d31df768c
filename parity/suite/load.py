"""Reading a suite file into the list of runs that it declares."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from parity.base.errors import ParityError, suggestion
from parity.base.files import check_name, is_name, read_text
from parity.base.tomlkeys import convert, parse_toml, read_toml
from parity.expectations import CaseKeys
from parity.model.case import Case, Sweep, fill_all, variable
from parity.suite.model import FORMAT_VERSION, Origin, Suite, SuiteFile
from parity.suite.project import SUITE_FILE
from parity.suite.validate import validate

_MERGED_TABLES = ("env", "files", "expect", "mcp", "per_format")
_JOINED_LISTS = ("pass_env", "secret_env")


def load_suite(path: Path, overrides: Mapping[str, str] | None = None) -> Suite:
    """The suite at `path`, with `overrides` in place of its `[vars]`."""
    text = read_text(path, "suite")
    table = parse_toml(text, path)
    if isinstance(version := table.get("format"), int) and version > FORMAT_VERSION:
        raise ParityError(
            f"{path} is in suite format {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade cli-smoke-parity."
        )
    file = convert(table, SuiteFile, str(path))
    if not file.case and not file.agent_case:
        raise ParityError(f"{path} declares no case. Add a [[case]] table with an id and args.")
    convert(file.defaults | {"id": "defaults"}, CaseKeys, f"{path}: [defaults]")
    for name in overrides or {}:
        if name not in file.vars and variable(name) not in text:
            raise ParityError(
                f"--var {name}: {path} has no such variable. {suggestion(name, file.vars)}"
            )
    file = replace(file, vars=file.vars | dict(overrides or {}))
    suite = Suite(_name(path, file.name), path, file, [], {}, _bare_case(file))
    for declared, line in zip(file.case, _case_lines(text, len(file.case)), strict=True):
        where = f"{path}:{line}: case {declared.get('id', '(no id)')!r}"
        for case in _expand(suite, declared, where, dict(overrides or {})):
            suite.cases.append(case)
            suite.origins[case.id] = Origin(declared["id"], line)
            if len(suite.cases) > file.limits.cases:
                raise ParityError(
                    f"{path} has more than {file.limits.cases:,} cases. Raise limits.cases."
                )
    validate(suite)
    return suite


def suite_name(path: Path) -> str:
    """The name alone, for a task that needs none of the cases."""
    return _name(path, str(read_toml(path, "suite").get("name", "")))


def _name(path: Path, declared: str) -> str:
    if declared:
        check_name(declared, f"{path}: the suite name")
    return declared or (path.parent.name if path.name == SUITE_FILE else path.stem)


def _bare_case(file: SuiteFile) -> Case:
    kept = ("env", "pass_env", "secret_env", "files", "timeout")
    table = {key: file.defaults[key] for key in kept if key in file.defaults} | {"id": "set-up"}
    if file.defaults.get("cwd", "").startswith("<ROOT>"):  # any other may need a case's fixture
        table["cwd"] = file.defaults["cwd"]
    values = {variable(name): value for name, value in file.vars.items()}
    return convert(fill_all(table, values), Case, "[defaults]")


def _case_lines(text: str, count: int) -> list[int]:
    header = re.compile(r"\s*\[\[\s*case\s*\]\]")
    lines = [number for number, line in enumerate(text.split("\n"), 1) if header.match(line)]
    return lines if len(lines) == count else [1] * count  # tomllib keeps no positions


def _merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = base | over
    for key in base.keys() & over.keys():
        if key in _MERGED_TABLES and isinstance(over[key], dict):
            merged[key] = base[key] | over[key]
        elif key in _JOINED_LISTS and isinstance(over[key], list):
            merged[key] = base[key] + over[key]
    return merged


def _expand(
    suite: Suite, declared: dict[str, Any], where: str, overrides: dict[str, str]
) -> Iterator[Case]:
    table = _merge({key: v for key, v in suite.file.defaults.items() if key != "id"}, declared)
    case = _case(table, where)
    check_name(case.id, f"{where}: the id")
    for name in (*case.formats, *case.per_format):
        if name not in suite.file.formats:
            raise ParityError(
                f"{where}: {name!r} is not in [formats]. {suggestion(name, suite.file.formats)}"
            )
    if unused := declared.get("per_format", {}).keys() - set(case.formats):
        raise ParityError(f"{where}: per_format.{min(unused)} would never run. Add it to formats.")
    if not (case.formats or case.sweep or suite.file.vars):
        yield case
        return
    values = {variable(name): value for name, value in suite.file.vars.items()}
    for name in _captured_before(suite, case):
        values.pop(variable(name), None)
    for suffix, swept in _sweep_values(suite, case.sweep, overrides):
        for name in case.formats or [""]:
            variant = _merge(table, case.per_format.get(name, {}))
            run = _case(fill_all(variant, values | swept), where)
            front = fill_all(suite.file.formats.get(name, []), values | swept)
            run_id = ".".join(filter(None, (case.id, suffix, name)))
            yield replace(run, id=run_id, args=[*front, *run.args])


def _case(table: dict[str, Any], where: str) -> Case:
    convert(table, CaseKeys, where)
    return convert(table, Case, where)


def _captured_before(suite: Suite, case: Case) -> list[str]:
    steps = [step for step in suite.cases if step.chain == case.chain] if case.chain else []
    return [name for step in steps for name in step.capture]


def _sweep_values(
    suite: Suite, sweep: Sweep | None, overrides: dict[str, str]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each value's part of the case id, and the variable that holds it."""
    if sweep is None:
        yield "", {}
        return
    path = suite.folder / sweep.file
    lines = [line.strip() for line in read_text(path, "sweep file").split("\n")]
    values = list(dict.fromkeys(line for line in lines if line and not line.startswith("#")))
    if not values:
        raise ParityError(f"the sweep file {path} holds no value. Write one on each line.")
    taken: set[str] = set()
    for number, value in enumerate([overrides[sweep.var]] if sweep.var in overrides else values, 1):
        suffix = value
        if len(value) > 40 or not is_name(value) or value.lower() in taken:
            suffix = f"{re.sub(r'[^A-Za-z0-9]+', '_', value)[:40]}-{number}"
        taken.add(suffix.lower())
        yield suffix, {variable(sweep.var): value}
