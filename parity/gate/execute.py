"""Running one step of the gate, with its output going straight to the user."""

import contextlib
import hashlib
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from parity import git
from parity.run.windows_batch import command_for
from parity.target.build import PREPARE
from parity.target.tools import find_executable

_CLEAN_UP_SECONDS = 10


def gate_environment() -> dict[str, str]:
    """Nothing in it can point git elsewhere or turn a check into an update."""
    dropped = ("UPDATE_GOLDEN", "PARITY_PROJECT")
    inherited = {name: value for name, value in git.environment().items() if name not in dropped}
    return inherited | {PREPARE: "1"}


def run_step(argv: Sequence[str], folder: Path, env: Mapping[str, str]) -> str | None:
    """Why the command failed, or None if it did not."""
    named = str(folder / argv[0]) if os.path.dirname(argv[0]) else argv[0]
    if (program := find_executable(named, path=env.get("PATH"))) is None:
        return f"could not start: there is no program {argv[0]}"
    try:
        process = subprocess.Popen(
            command_for([program, *argv[1:]]), cwd=folder, env=env, stdin=subprocess.DEVNULL
        )
    except (OSError, ValueError) as error:
        return f"could not start: {getattr(error, 'strerror', None) or error}"
    try:
        code = process.wait()
    except BaseException:
        _end(process.pid)
        raise
    if code == 0:
        return None
    return f"exited with {code}" if code > 0 else f"was killed by signal {-code}"


def _end(pid: int) -> None:
    """Ask first, so that a task can remove its sandboxes."""
    import psutil

    with contextlib.suppress(psutil.Error):
        step = psutil.Process(pid)
        family = [step, *step.children(recursive=True)]
        if os.name != "nt":  # there the step has had the same Ctrl-C, and terminate would kill
            step.terminate()
        psutil.wait_procs([step], _CLEAN_UP_SECONDS)
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()


def tracked_changes(folder: Path) -> dict[str, str]:
    """A digest of each tracked file that differs from the index. Empty outside a repository."""
    listed = git.ask(folder, "ls-files", "--modified", "-z") or ""
    return {name: _digest(folder / name) for name in listed.split("\0") if name}


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
