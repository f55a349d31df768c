"""What an agent is given: its cases, and the server under test, staged afresh for each run."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from parity.base.commandline import join
from parity.base.errors import ParityError, suggestion
from parity.drivers.mcp import McpDriver, exchange
from parity.features.agents import environment, tap
from parity.features.agents.adapter import Server
from parity.features.agents.sandbox import NETWORK_VARIABLES
from parity.features.agents.verdict import ending_of
from parity.model.case import Case, McpRequest, expand, variable, variables_in
from parity.process.child import execute
from parity.process.launch import MARKER, Launch
from parity.run.runner import Runner
from parity.suite.model import (
    AgentCase,
    AgentKeys,
    AgentSettings,
    LiveCase,
    LiveServer,
    Suite,
    with_live,
)

_LISTINGS = McpRequest("tools/list"), McpRequest("tools/list", handshake="discover")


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
        settings = with_live(settings)
        cases = [with_live(case) for case in cases]
    chosen = [_with_variables(suite, replace(case, live=LiveCase())) for case in cases]
    return _with_variables(suite, replace(settings, live=LiveServer())), chosen


def _with_variables(suite: Suite, table: AgentKeys) -> AgentKeys:
    values = {variable(name): value for name, value in suite.file.vars.items()}
    for name in variables_in(table):
        if name not in suite.file.vars:
            raise ParityError(
                f"{suite.path}: <var:{name}> has no value. Add it to [vars], or pass --var "
                f"{name}=VALUE."
            )
    return filled(table, values)


def filled(table: AgentKeys, values: Mapping[str, str]) -> AgentKeys:
    """With placeholders replaced. In an answer's pattern a value is literal text."""
    done: AgentKeys = expand(table, values)
    if isinstance(table, AgentCase):
        literal = {name: re.escape(value) for name, value in values.items()}
        return replace(done, answer=expand(table.answer, literal))
    return done


def npx_spec(given: str) -> str:
    """The spec as npx needs it from any folder. It would try to execute a bare path."""
    if given.startswith("-"):
        raise ParityError(f"--npx {given!r} is not an npm package.")
    path = Path(given.removeprefix("file:")).expanduser()
    is_url = re.match(r"[a-z+]{2,}://", given)
    if not is_url and (given.endswith((".tgz", ".tar.gz")) or re.match(r"[./~]|file:", given)):
        if not path.exists():
            raise ParityError(f"--npx {given}: there is no such file.")
        return f"file:{os.path.abspath(path)}"
    return given


class ServerStage:
    def __init__(self, runner: Runner, settings: AgentSettings, npx: str | None) -> None:
        self.name = runner.suite.server_name
        self._runner, self._npx = runner, npx
        bare = runner.suite.bare_case
        self.case = replace(
            bare, args=settings.args, env=bare.env | settings.env, timeout=settings.timeout
        )
        if npx:
            self.case = _with_registry(self.case)

    def check(self, cases: Sequence[AgentCase]) -> None:
        """Before any model is paid for: the server starts, and has the tools that cases name."""
        tools, suite = self._tools(cases[0]), self._runner.suite
        for case in cases:
            for tool in (*(c.tool for call in case.calls for c in call.choices), *case.never):
                # Another fixture may give the server other tools.
                if tool not in tools and tool not in (tools := self._tools(case)):
                    raise ParityError(
                        f"{suite.path}: agent case {case.id!r}: the server has no tool {tool!r}. "
                        + suggestion(tool, tools)
                    )

    def _tools(self, case: AgentCase) -> list[str]:
        McpDriver().load()
        with self.staged(case) as (launch, _):
            for request in _LISTINGS:
                done = execute(launch, partial(exchange, request=request, shut_down=False))
                if not any(problem.kind == "handshake" for problem in done.problems):
                    break
        if done.exit_code == 0:
            return [tool["name"] for tool in json.loads(done.stdout)["tools"]]
        reason = "; ".join(done.reasons) or f"it refused tools/list: {done.stdout.decode()}"
        said = ending_of(done.stderr.decode(errors="replace"), "its stderr")
        raise ParityError(f"the server `{join(launch.argv)}` did not start: {reason}{said}.")

    @contextmanager
    def staged(self, case: AgentCase) -> Iterator[tuple[Launch, dict[str, str]]]:
        """How to start the server in a fresh sandbox, and what each placeholder stands for."""
        wanted = replace(self.case, id=case.id, fixture=case.fixture, before=case.before)
        with self._runner.staged(wanted) as (launch, values):
            if self._npx:  # not the cache that `before` has warmed
                cold = {"npm_config_cache": os.path.join(values["<CACHE>"], "npm-cold")}
                launch = launch._replace(env={**launch.env, **cold})
            yield launch, values

    def entry(self, launch: Launch, folder: Path) -> Server:
        """What to register with an agent. The tap's logs go into the folder."""
        folder.mkdir()
        plan = folder / "plan.json"
        plan.write_text(json.dumps({"argv": launch.argv, "cwd": launch.cwd, "env": launch.env}))
        command = [sys.executable, "-I", "-S", tap.__file__, str(plan)]
        env = {MARKER: str(folder)}
        if not self._npx:
            return Server(self.name, command[0], command[1:], env)
        # The agent looks `npx` up as it would for a user, and finds the tap first.
        if sys.platform == "win32":
            (folder / "npx.cmd").write_text(f"@{join(command)}\n")
        else:
            (folder / "npx").write_text(f"#!/bin/sh\nexec {shlex.join(command)}\n")
            (folder / "npx").chmod(0o700)
        # For an agent that brings its own npx.
        declared = {name: launch.env[name] for name in self.case.env if name in launch.env}
        env |= {"PATH": os.pathsep.join([str(folder), launch.env["PATH"]])}
        args = launch.argv[len(launch.argv) - len(self.case.args) :]
        return Server(self.name, "npx", ["-y", self._npx, *args], declared | env)


def _with_registry(case: Case) -> Case:
    """A sandbox's home is private, and npm still needs the user's way to their registry."""
    passed = environment.passed_on(os.environ, [*NETWORK_VARIABLES, "npm_config_*"], {})
    passed = {name: v for name, v in passed.items() if name.lower() != "npm_config_cache"}
    env = {"npm_config_cache": "<CACHE>/npm", "npm_config_update_notifier": "false"}
    if "npm_config_userconfig" not in map(str.lower, passed):
        env["npm_config_userconfig"] = str(Path.home() / ".npmrc")
    return replace(case, pass_env=[*case.pass_env, *passed], env=env | case.env)
