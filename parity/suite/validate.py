"""Refusing suites that are well typed but cannot mean what their author intended."""

import math
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from msgspec import UNSET, to_builtins

from parity.base import jsontext
from parity.base.errors import ParityError, suggestion
from parity.model.case import NO_FIXTURE, Case
from parity.model.placeholders import SANDBOX_FOLDERS, VARIABLE
from parity.suite.model import Suite
from parity.suite.names import check_name


def validate(suite: Suite) -> None:
    for problem in _suite_problems(suite):
        raise ParityError(f"{suite.path}: {problem}")
    seen: dict[str, str] = {}
    captured: dict[str, set[str]] = {}
    fixtures = {*NO_FIXTURE, *suite.file.fixtures, *_fixture_folders(suite)}
    for case in suite.cases:
        where = f"{suite.path}:{suite.origins[case.id].line}: case {case.id!r}"
        if (twin := seen.get(case.id.lower())) is not None:
            clash = (
                "is declared twice" if twin == case.id else f"differs from {twin!r} only in case"
            )
            raise ParityError(f"{where} {clash}. Give each case its own id.")
        seen[case.id.lower()] = case.id
        check_name(case.fixture, f"{where}: the fixture name")
        if case.fixture not in fixtures:
            raise ParityError(
                f"{where}: there is no folder {suite.fixture_folder(case.fixture)}. "
                + suggestion(case.fixture, fixtures)
            )
        known = captured.setdefault(case.chain, set())
        for problem in (*_case_problems(suite, case), *_variable_problems(case, known)):
            raise ParityError(f"{where}: {problem}")
        known.update(case.capture)
    for problem in _chain_problems(suite):
        raise ParityError(f"{suite.path}: {problem}")


def _fixture_folders(suite: Suite) -> list[str]:
    """By listing, so that a name in the wrong case fails on every file system."""
    return [path.name for path in suite.folder.glob("fixtures/*") if path.is_dir()]


def _suite_problems(suite: Suite) -> Iterator[str]:
    file = suite.file
    for name in (*file.formats, *file.fixtures):
        check_name(name, f"{suite.path}: the name")
    if file.errors:
        if file.errors.pattern:
            yield from _regex_problems("errors.pattern", file.errors.pattern)
            if not re.compile(file.errors.pattern).groups:
                yield "errors.pattern has no group. Put the code's part in parentheses."
        yield from _json_path_problems("errors.json_path", file.errors.json_path)
    for noise in file.noise:
        yield from _regex_problems("noise.pattern", noise.pattern)
    for rule in file.redact:
        if bool(rule.pattern) == bool(rule.json_path):
            yield "each [[redact]] takes either a pattern or a json_path."
        if rule.pattern:
            yield from _regex_problems("redact.pattern", rule.pattern)
        yield from _json_path_problems("redact.json_path", rule.json_path)
        for glob in rule.cases:
            if not any(fnmatchcase(case.id, glob) for case in suite.cases):
                yield f"redact.cases: {glob!r} matches no case. {suggestion(glob, suite.origins)}"
    for name, projection in file.projections.items():
        if not projection.keep:
            yield f"projections.{name}.keep is empty, so every output would be equal."
        for key in (projection.nested.keys() | projection.defaults.keys()) - set(projection.keep):
            yield f"projections.{name} mentions {key!r}, which it does not keep. Add it to keep."
        for nested in set(projection.nested.values()) - file.projections.keys():
            yield f"there is no [projections.{nested}]. {suggestion(nested, file.projections)}"
        yield from _json_problems(f"projections.{name}.defaults", projection.defaults)


def _case_problems(suite: Suite, case: Case) -> Iterator[str]:
    expect = case.expect
    if ("failure" in (case.comparable or ()) or expect.stderr_code) and not suite.policy.errors:
        yield "a failure code needs an [errors] table with a pattern or a json_path."
    if "" in (*expect.stdout_includes, *expect.stderr_includes):
        yield "an empty text is in every output. Remove it from the expected includes."
    if case.projection and case.projection not in suite.file.projections:
        hint = suggestion(case.projection, suite.file.projections)
        yield f"there is no [projections.{case.projection}]. {hint}"
    if expect.stdout_json_text:
        if expect.stdout_json is not UNSET:
            yield "expect.stdout_json and expect.stdout_json_text say the same thing. Keep one."
        try:
            jsontext.parse(expect.stdout_json_text)
        except jsontext.JsonError as error:
            yield f"expect.stdout_json_text {error}."
    if expect.stdout_json is not UNSET:
        yield from _json_problems("expect.stdout_json", expect.stdout_json)
    yield from _json_problems("expect.stdout_schema", expect.stdout_schema)
    if case.mcp:
        if bool(case.mcp.method) == bool(case.mcp.tool):
            yield "an MCP case takes either mcp.method or mcp.tool."
        if case.mcp.arguments and not case.mcp.tool:
            yield "mcp.arguments are a tool's, so the case needs mcp.tool."
        if case.stdin is not None:
            yield "an MCP case cannot have stdin, which carries the protocol."
        yield from _json_problems("mcp.arguments", case.mcp.arguments)
    if case.capture and not case.chain:
        yield "capture passes values to later steps, so the case needs a chain."
    if case.sweep and case.chain:
        yield "a sweep cannot be a step of a chain."
    for name, path in case.capture.items():
        yield from _json_path_problems(f"capture.{name}", path)
    for name in (*case.env, *case.pass_env, *case.secret_env):
        if not name or "=" in name or "\0" in name:
            yield f"{name!r} cannot be the name of an environment variable."
    for text in _words(case):
        if "\0" in text:
            yield f"{text!r} holds a NUL character, which no process can be given."
    for path in case.files:
        head, *rest = parts = path.split("/")
        outside = not head or (head.startswith("<") and (head not in SANDBOX_FOLDERS or not rest))
        if outside or ".." in parts or "\\" in path or ":" in VARIABLE.sub("", path):
            yield f"files: {path!r} is not inside the sandbox. Write it as 'a/b' or '<HOME>/a'."


def _words(case: Case) -> Iterable[str]:
    before = (word for command in case.before for word in command)
    return (*case.args, *before, *case.env.values(), *case.files, case.cwd)


def _variable_problems(case: Case, captured: set[str]) -> Iterator[str]:
    for name in VARIABLE.findall(repr(to_builtins(case))):
        if name not in captured:
            yield f"<var:{name}> has no value. Add it to [vars], or pass --var {name}=VALUE."


def _chain_problems(suite: Suite) -> Iterator[str]:
    first: dict[str, Case] = {}
    live: dict[str, str] = {}
    for case in suite.cases:
        if not case.chain:
            continue
        head = first.setdefault(case.chain, case)
        if case.fixture not in (head.fixture, "none"):
            yield (
                f"case {case.id!r} shares the sandbox of {head.id!r}, so it cannot have another "
                "fixture. Name the fixture on the chain's first step."
            )
        if case.live:
            live.setdefault(case.chain, case.id)
        elif case.chain in live:
            yield f"case {case.id!r} follows the live step {live[case.chain]!r}. Mark it live too."


def _regex_problems(key: str, pattern: str) -> Iterator[str]:
    try:
        if re.compile(pattern).search("") and key != "redact.pattern":
            yield f"{key} {pattern!r} matches an empty line. Make it more specific."
    except re.error as error:
        yield f"{key} {pattern!r} is not a regular expression: {error}."


def _json_path_problems(key: str, path: str) -> Iterator[str]:
    if path:
        import jsonpath_rfc9535

        try:
            jsonpath_rfc9535.compile(path)
        except jsonpath_rfc9535.JSONPathError as error:
            yield f"{key} {path!r} is not a JSONPath: {error}."


def _json_problems(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _json_problems(key, item)
    elif not (
        value is None
        or isinstance(value, str | int)
        or (isinstance(value, float) and math.isfinite(value))
    ):
        yield f"{key} holds {value}, which JSON cannot. Put it in quotes."
