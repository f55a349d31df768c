"""Finding the agents on PATH. Two programs can share a name, so each is asked its version."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event
from typing import NamedTuple

from parity.agents.adapter import Agent
from parity.agents.adapters import known_agents
from parity.agents.room import Program, Room, private_folder
from parity.errors import ParityError, suggestion
from parity.target.shims import behind_shim, manager_variables
from parity.target.tools import find_executable
from parity.visible import quote

_VERSION_SECONDS = 60


class Installed(NamedTuple):
    agent: Agent
    program: Program
    version: str


def agents_named(name: str, flag: str) -> list[Agent]:
    """An agent, or every version of one: `opencode` is `opencode1` and `opencode2`."""
    known = known_agents()
    if named := [a for a in known.values() if name in (a.name, a.name.rstrip("0123456789"))]:
        return named
    raise ParityError(f"{flag}: there is no agent {name!r}. {suggestion(name, known)}")


def find_agents(names: Sequence[str], prefix: Sequence[str]) -> tuple[list[Installed], list[str]]:
    """The named agents, else all that are there; and a warning for each unrecognized program."""
    groups = {name: agents_named(name, "--agents") for name in names}
    wanted = [a for group in groups.values() for a in group] or list(known_agents().values())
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
    patterns = [agent.version_pattern for agent in known_agents().values()]
    strangers = [
        f"`{path} --version` gave {quote(answer)}, which is no agent that this release knows"
        for path, answer in answers.items()
        if not any(re.search(pattern, answer, re.MULTILINE) for pattern in patterns)
    ]
    missing = [name for name, group in groups.items() if not any(a.name in found for a in group)]
    if missing or not found:
        which = ", ".join(missing) or f"any of {', '.join(known_agents())}"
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
        room = Room(root, program, _VERSION_SECONDS, Event())
        done = room.run("--version")
    stdout, stderr = (room.streams[f"agent.{name}"].strip() for name in ("stdout", "stderr"))
    if done.exit_code == 0:
        return (stdout or stderr).replace("\r\n", "\n")
    return f"(failed) {'; '.join(done.problems) or ' '.join(stderr.split()) or done.outcome}"
