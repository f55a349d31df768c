"""Which steps the gate has: the project's own list, or those that apply to its suites."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from parity import words
from parity.errors import ParityError, suggestion
from parity.project import Project
from parity.reference.regions import marked_pages
from parity.suite.load import load_suite
from parity.suite.locate import locate_suite, suites_in
from parity.tasks import namespace

PYTHON = "<PYTHON>"
PARITY = (sys.executable, "-P", "-m", "parity")
_REFUSED_TASKS = {
    "drift": "it reaches the network",
    "agents": "it needs logins and its results vary",
    "check": "it is the gate itself",
    "init": "it writes files",
    "install-hooks": "it writes files",
}
_REFUSED_FLAGS = {
    "--update": "it rewrites what it should check",
    **dict.fromkeys(("--dry-run", "--dry", "--help", "-h", "--list", "-l", "--version", "-V"),
                    "it checks nothing"),
}  # fmt: skip
_WRITE_UNLESS_CHECKING = ("docs", "sync-error-codes")


class Step(NamedTuple):
    name: str
    argv: list[str]
    task_words: list[str]  # empty for an outside command


def gate_steps(project: Project) -> list[Step]:
    """Every step, each known to be valid before the first one runs."""
    if project.settings.check is None:
        return [_task_step(line) for line in _default_lines(project)]
    steps = [
        _task_step(words.split(step, windows=True)) if isinstance(step, str) else _command(step)
        for step in project.settings.check  # split the same way on every platform
    ]
    if not steps:
        raise ParityError("the check setting has no step. Add one, or remove it for the defaults.")
    return steps


def _default_lines(project: Project) -> Iterator[list[str]]:
    named: dict[Path, list[str]] = {
        path.resolve(): ["--suite", name] for name, path in suites_in(project.cases).items()
    }
    if project.settings.suite or not named:
        named.setdefault(locate_suite(project, None).resolve(), [])
    suites = [(load_suite(path), flags) for path, flags in named.items()]
    offline = [(suite, flags) for suite, flags in suites if any(not c.live for c in suite.cases)]
    if not offline:
        raise ParityError(f"no suite in {project.cases} has a case that runs offline.")
    for suite, flags in suites:
        if (errors := suite.file.errors) and (errors.sources or errors.page):
            yield ["sync-error-codes", "--check", *flags]
    if any(marked_pages(project)):
        yield ["docs", "--check"]
    for suite, flags in offline:
        yield ["collect", *flags]
        if any(suite.golden_folder.rglob("*.golden")):
            yield ["golden", *flags]
        yield ["audit", *flags]


def _task_step(line: list[str]) -> Step:
    task, where = "".join(line[:1]), f"the check step {' '.join(line)!r}"
    if reason := _REFUSED_TASKS.get(task):
        raise ParityError(f"{where} cannot be part of the gate: {reason}.")
    if task not in namespace.task_names:
        hint = suggestion(task, namespace.task_names.keys() - _REFUSED_TASKS.keys())
        raise ParityError(f"{where} names no task. {hint} Write another command as a list.")
    for flag in _REFUSED_FLAGS.keys() & line:
        raise ParityError(f"{where} cannot have {flag}: {_REFUSED_FLAGS[flag]}.")
    if task in _WRITE_UNLESS_CHECKING and "--check" not in line:
        raise ParityError(f"{where} would write files. Add --check.")
    return Step(" ".join(line), [*PARITY, *line], line)


def _command(command: list[str]) -> Step:
    if not command or not command[0]:
        raise ParityError("a check step names no command. Give it one, or remove it.")
    name = " ".join(command).removeprefix(f"{PYTHON} -m ").replace(PYTHON, "python")
    return Step(name, [sys.executable if word == PYTHON else word for word in command], [])
