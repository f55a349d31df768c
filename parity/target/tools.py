"""Running set-up programs, such as package managers and builds, in the caller's environment."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from parity import git
from parity.console import status
from parity.errors import ParityError
from parity.run.launch import Launch
from parity.run.process import execute
from parity.words import join

_AN_HOUR = 3600


def search_path(first: Sequence[str | Path] = ()) -> str:
    return os.pathsep.join([*map(str, first), os.environ.get("PATH", os.defpath)])


def run_tool(
    argv: Sequence[str],
    folder: Path,
    *,
    path_first: Sequence[str | Path] = (),
    env: Mapping[str, str] | None = None,
    announce: bool = True,
) -> str:
    """The program's stdout. A failure is an error that quotes the end of its output."""
    path = search_path(path_first)
    in_folder = os.path.dirname(argv[0])
    program = shutil.which(str(folder / argv[0]) if in_folder else argv[0], path=path)
    if program is None:
        raise ParityError(f"cannot run `{join(argv)}` in {folder}: {argv[0]} is not on PATH.")
    if announce:
        status(f"Running `{join([Path(argv[0]).name, *argv[1:]])}` in {folder}")
    variables = git.environment() | {"PATH": path} | dict(env or {})
    done = execute(Launch([program, *argv[1:]], str(folder), variables, _AN_HOUR))
    if done.exit_code != 0:
        ending = f"exit {done.exit_code}" if done.outcome == "exited" else done.outcome
        said = (done.stdout + done.stderr).decode(errors="replace").splitlines()[-25:]
        raise ParityError(
            "\n  ".join([f"`{join(argv)}` failed in {folder} ({ending}).", *done.problems, *said])
        )
    return done.stdout.decode(errors="replace")
