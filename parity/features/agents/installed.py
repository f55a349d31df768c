"""Which agents are on PATH, and which model each uses."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event
from typing import NamedTuple
from urllib.parse import urlsplit

from parity.base.display import quote
from parity.base.errors import ParityError, suggestion
from parity.features.agents.adapter import Agent, Endpoint
from parity.features.agents.adapters import AGENTS
from parity.features.agents.sandbox import AgentSandbox, Program
from parity.process.leftovers import private_folder
from parity.targets.command import behind_shim, manager_variables
from parity.targets.tools import find_executable

_VERSION_SECONDS = 60
KEY_VARIABLE = "PARITY_MODEL_KEY"


class Installed(NamedTuple):
    agent: Agent
    program: Program
    version: str


def agents_named(name: str, flag: str) -> list[Agent]:
    """An agent, or every version of one: `opencode` is `opencode1` and `opencode2`."""
    if named := [a for a in AGENTS.values() if name in (a.name, a.name.rstrip("0123456789"))]:
        return named
    raise ParityError(f"{flag}: there is no agent {name!r}. {suggestion(name, AGENTS)}")


def find_agents(names: Sequence[str], prefix: Sequence[str]) -> tuple[list[Installed], list[str]]:
    """The named agents, else all that are there; and a warning for each unrecognized program."""
    groups = {name: agents_named(name, "--agents") for name in names}
    wanted = [a for group in groups.values() for a in group] or list(AGENTS.values())
    answers: dict[Path, str] = {}
    found: dict[str, Installed] = {}
    for agent in wanted:
        for path in _on_path(agent.commands):
            program = Program(path, prefix, env=manager_variables())
            if path not in answers:
                answers[path] = _version_output(program)
            if version := re.search(agent.version_pattern, answers[path], re.MULTILINE):
                found[agent.name] = Installed(agent, program, version[1])
                break
    patterns = [agent.version_pattern for agent in AGENTS.values()]
    strangers = [
        f"`{path} --version` gave {quote(answer)}, which is no agent that this release knows"
        for path, answer in answers.items()
        if not any(re.search(pattern, answer, re.MULTILINE) for pattern in patterns)
    ]
    missing = [name for name, group in groups.items() if not any(a.name in found for a in group)]
    if missing or not found:
        which = ", ".join(missing) or f"any of {', '.join(AGENTS)}"
        way_out = "Install it, or leave it out of --agents." if missing else "Install one."
        raise ParityError("\n  ".join([f"cannot find {which} on PATH. {way_out}", *strangers]))
    return list(found.values()), strangers


def _on_path(commands: Sequence[str]) -> Iterator[Path]:
    for folder in filter(None, os.environ.get("PATH", "").split(os.pathsep)):
        for command in commands:
            if found := find_executable(os.path.join(folder, command)):
                yield behind_shim(Path(found).absolute(), Path.cwd())


def _version_output(program: Program) -> str:
    with private_folder() as root:
        sandbox = AgentSandbox(root, program, _VERSION_SECONDS, Event())
        done = sandbox.run("--version")
    stdout, stderr = (sandbox.streams[f"agent.{name}"].strip() for name in ("stdout", "stderr"))
    if done.exit_code == 0:
        return (stdout or stderr).replace("\r\n", "\n")
    return f"(failed) {'; '.join(done.reasons) or ' '.join(stderr.split()) or done.outcome}"


def chosen_models(flags: Sequence[str]) -> dict[str, str]:
    """By agent. `AGENT=MODEL` wins over a bare `MODEL`."""
    models: dict[str, str] = {}
    for flag in sorted(flags, key=lambda flag: "=" in flag):
        name, equals, model = flag.partition("=")
        if equals and not model.strip():
            raise ParityError(f"--model {flag!r} names no model.")
        named = agents_named(name, "--model") if equals else AGENTS.values()
        models |= {agent.name: model or flag for agent in named}
    return models


def endpoint_at(url: str | None) -> Endpoint | None:
    if url is None:
        return None
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.username or parts.password:
        raise ParityError(
            f"--base-url holds a login, which reports would show. Use {KEY_VARIABLE}."
        )
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ParityError(f"--base-url {url!r} is not an http or https address.")
    # Always a key: without one, an agent could offer the user's login in its place.
    return Endpoint(url.rstrip("/").removesuffix("/v1"), os.environ.get(KEY_VARIABLE) or "none")
