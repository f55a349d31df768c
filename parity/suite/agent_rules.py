"""Agent cases as they run, and refusing those that could not fail or could not pass."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct, convert, json, to_builtins
from msgspec.structs import asdict, replace

from parity.base.errors import ParityError, suggestion
from parity.model.case import NO_FIXTURE
from parity.model.placeholders import VARIABLE, fill_all, variable
from parity.suite.agent_cases import AgentCase, AgentSettings, LiveCase, LiveServer
from parity.suite.model import Suite
from parity.suite.names import check_name

T = TypeVar("T", bound=Struct)
# Agents build tool names from it, and each mangles other characters in its own way.
_SERVER_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")


def with_live(table: T, live: Struct) -> T:
    return replace(table, **{key: v for key, v in asdict(live).items() if v is not None})


def server_name(suite: Suite) -> str:
    derived = "_".join(re.findall("[a-z0-9]+", suite.name.lower()))
    return suite.file.agents.server or (derived if _SERVER_NAME.fullmatch(derived) else "server")


def validate_agent_cases(suite: Suite) -> None:
    if not _SERVER_NAME.fullmatch(name := server_name(suite)):
        raise ParityError(
            f"{suite.path}: agents.server {name!r} is not a name that every agent keeps. Use "
            "lower-case letters, digits and single underscores."
        )
    folders = (path.name for path in suite.folder.glob("fixtures/*") if path.is_dir())
    fixtures = {*NO_FIXTURE, *suite.file.fixtures, *folders}
    seen: set[str] = set()
    for case in suite.file.agent_case:
        where = f"{suite.path}: agent case {case.id!r}"
        check_name(case.id, f"{where}: the id")
        if case.id.lower() in seen:
            raise ParityError(f"{where} is declared twice. Give each case its own id.")
        seen.add(case.id.lower())
        if case.fixture not in fixtures:
            hint = suggestion(case.fixture, fixtures)
            raise ParityError(f"{where}: there is no fixture {case.fixture!r}. {hint}")
        for label, variant in ("", case), (", with its live keys", with_live(case, case.live)):
            for problem in _problems(variant):
                raise ParityError(f"{where}{label}: {problem}")


def _problems(case: AgentCase) -> Iterator[str]:
    if not case.prompt.strip():
        yield "the prompt is empty."
    if not (case.calls or case.answer):
        yield "it expects nothing. Add calls or answer."
    for position, call in enumerate(case.calls):
        if call.any_of and (call.tool or call.arguments):
            yield "a call takes either any_of, or tool and arguments."
        if not all(choice.tool for choice in call.choices):
            yield "a call names no tool."
        if all(choice.tool in case.never for choice in call.choices):
            yield f"{call.choices[0].tool!r} is in both calls and never."
        if json.encode(call) in map(json.encode, case.calls[:position]):
            yield "a call is listed twice, and one call would meet both. Remove one."
    for pattern in case.answer:
        try:
            if re.search(pattern, ""):
                yield f"answer {pattern!r} matches an empty answer. Make it more specific."
        except re.error as error:
            yield f"answer {pattern!r} is not a regular expression: {error}."


def choose_agent_cases(
    suite: Suite, ids: Sequence[str], *, live: bool
) -> tuple[AgentSettings, list[AgentCase]]:
    """The settings and the cases with these ids, else all, with variables and live keys applied."""
    settings, cases = suite.file.agents, suite.file.agent_case
    if not cases:
        raise ParityError(f"{suite.path} has no agent case. Add an [[agent_case]] table.")
    known = [case.id for case in cases]
    for name in ids:
        if name not in known:
            raise ParityError(f"{suite.path} has no agent case {name!r}. {suggestion(name, known)}")
    cases = [case for case in cases if case.id in ids or not ids]
    if live:
        settings = with_live(settings, settings.live)
        cases = [with_live(case, case.live) for case in cases]
    chosen = [_with_variables(suite, replace(case, live=LiveCase())) for case in cases]
    return _with_variables(suite, replace(settings, live=LiveServer())), chosen


def _with_variables(suite: Suite, table: T) -> T:
    values = {variable(name): value for name, value in suite.file.vars.items()}
    data = to_builtins(table)
    for name in VARIABLE.findall(repr(data)):
        if name not in suite.file.vars:
            raise ParityError(
                f"{suite.path}: <var:{name}> has no value. Add it to [vars], or pass --var "
                f"{name}=VALUE."
            )
    return filled(table, values)


def filled(table: T, values: Mapping[str, str]) -> T:
    """With placeholders replaced. In an answer's pattern a value is literal text."""
    done = convert(fill_all(to_builtins(table), values), type(table))
    if isinstance(table, AgentCase):
        literal = {name: re.escape(value) for name, value in values.items()}
        return replace(done, answer=fill_all(table.answer, literal))
    return done
