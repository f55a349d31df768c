"""What a case promises, in the artifact's terms: its sequence entry and its view."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import UNSET, to_builtins

from parity.base import jsontext
from parity.base.errors import ParityError
from parity.base.files import read_text
from parity.model.artifact import Step, View
from parity.model.case import Case
from parity.suite.model import Suite

_FIELD_NAMES = {"stdout_json": "stdoutJson"}


def steps_of(suite: Suite, cases: Sequence[Case], family: str) -> list[Step]:
    """The sequence. Keys beyond the first six appear only where a case uses them."""
    has_goldens = suite.golden_folder.is_dir()
    codes = (
        _pinned_exit_code(suite, c, family) if has_goldens and c.exit_code is None else c.exit_code
        for c in cases
    )
    return [_step(suite, case, code or 0) for case, code in zip(cases, codes, strict=True)]


def _step(suite: Suite, case: Case, exit_code: int) -> Step:
    expect = case.expect
    expected: dict[str, Any] = {
        "stdoutExact": expect.stdout_exact,
        "stderrExact": expect.stderr_exact,
        "stdoutIncludes": expect.stdout_includes or None,
        "stderrIncludes": expect.stderr_includes or None,
        "stderrCode": expect.stderr_code,
        "stdoutSchema": _schema(suite, case),
    }
    expected = {key: value for key, value in expected.items() if value is not None}
    if expect.stdout_json_text:
        expected["stdoutJson"] = jsontext.parse(expect.stdout_json_text)
    elif expect.stdout_json is not UNSET:
        expected["stdoutJson"] = expect.stdout_json
    further = {
        "stdin": case.stdin,
        "env": case.env,
        "before": case.before,
        "cwd": case.cwd != "<TMPDIR>" and case.cwd,
        "platforms": case.platforms,
        "chain": case.chain,
        "capture": case.capture,
        "mcp": case.mcp and to_builtins(case.mcp),
    }
    return {
        "id": case.id,
        "fixture": case.fixture,
        "args": case.args,
        "expectedExitCode": exit_code,
        "shapeParity": case.shape_parity,
        "expected": expected,
    } | {key: value for key, value in further.items() if value}


def view_of(suite: Suite, case: Case, step: Step) -> View:
    if case.comparable is not None:
        fields = [_FIELD_NAMES.get(name, name) for name in dict.fromkeys(case.comparable)]
    elif case.mcp:
        fields = ["stdoutJson"]
    elif step["expectedExitCode"]:
        fields = ["failure" if suite.policy.errors else "stderr"]
    elif case.projection or step["expected"].keys() & {"stdoutJson", "stdoutSchema"}:
        fields = ["stdoutJson"]
    else:
        fields = ["stdout"]
    return View([*fields, *(["files"] if case.pin_files else [])], case.json, case.projection)


def _pinned_exit_code(suite: Suite, case: Case, family: str) -> int:
    if case.platforms and family not in case.platforms:
        family = case.platforms[0]  # a skipped side records what the running side expects
    if case.golden != "none" and (path := suite.golden_path(case, family)).is_file():
        # A damaged golden is the golden check's finding.
        pinned = re.match(r"exit: (-?\d+)\n", read_text(path, "golden"))
        return int(pinned[1]) if pinned else 0
    return 0


def _schema(suite: Suite, case: Case) -> Any:
    schema: Any = case.expect.stdout_schema
    if schema is None:
        return None
    where = f"{suite.path}: case {case.id!r}: expect.stdout_schema"
    if isinstance(schema, str):
        where = str(suite.folder / schema)
        try:
            schema = jsontext.parse(read_text(suite.folder / schema, "schema"))
        except jsontext.JsonError as error:
            raise ParityError(f"the schema {where} {error}.") from None
    _check_schema(schema, where)
    return schema


_VALID_SCHEMAS: set[bytes] = set()  # a sweep repeats one schema thousands of times


def _check_schema(schema: Any, where: str) -> None:
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for

    if (text := jsontext.dump(schema)) in _VALID_SCHEMAS:
        return
    if not isinstance(schema, dict):
        raise ParityError(f"{where} is not a JSON Schema: it must be an object.")
    try:
        validator_for(schema).check_schema(schema)
    except SchemaError as error:
        raise ParityError(f"{where} is not a JSON Schema: {error.message}.") from None
    _VALID_SCHEMAS.add(text)
