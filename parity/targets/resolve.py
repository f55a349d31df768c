"""Choosing the target: a flag, a checkout, the suite's command, or last its stand-in."""

import os
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Annotated

from parity.base import commandline
from parity.base.commandline import join
from parity.base.errors import ParityError
from parity.base.flags import as_words
from parity.base.trees import state_of
from parity.suite import stand_in
from parity.suite.model import Suite
from parity.suite.project import Project, SuiteName
from parity.targets.checkout import build_if_stale, preparing_is_wanted
from parity.targets.command import command_target
from parity.targets.model import CODE_PATHS, Target
from parity.targets.runtimes import RUNTIMES
from parity.targets.tools import find_executable

_TARGET_FLAGS = ("--cli-command", "--checkout", "--package", "--npx")
CHECKOUT_VARIABLE = "PARITY_CHECKOUT"


@dataclass(frozen=True)
class TargetOptions:
    """The flags that choose a suite and its target. Each annotation is the flag's help."""

    suite: SuiteName = None
    cli_command: Annotated[str | None, "The CLI to run: a path, or a command line."] = None
    checkout: Annotated[Path | None, "A source checkout to run."] = None
    package: Annotated[str | None, "An npm package to install privately and run."] = None
    var: Annotated[list[str], "KEY=VALUE, for <var:KEY>."] = field(default_factory=list)

    def __post_init__(self) -> None:
        named = [flag for flag in as_words(self) if flag in _TARGET_FLAGS]
        if len(named) > 1:
            raise ParityError(f"{' and '.join(named)} each name a target. Pass one of them.")

    @property
    def variables(self) -> dict[str, str]:
        pairs = [flag.partition("=") for flag in self.var]
        for key, equals, value in pairs:
            if not (key and equals):
                raise ParityError(f"--var {key + equals + value!r} is not KEY=VALUE.")
        return {key: value for key, _, value in pairs}


def default_checkout(project: Project, suite: Suite) -> Path | None:
    """The checkout that applies when no flag names one."""
    if named := os.environ.get(CHECKOUT_VARIABLE):
        return Path(named).absolute()
    if project.settings.checkout:
        return project.root / project.settings.checkout
    spec = suite.file.target
    builds_here = spec.build and suite.path.is_relative_to(project.root.resolve())
    holds_entry = spec.entry and (project.root / spec.entry).is_file()
    return project.root if builds_here or holds_entry else None


def resolve_target(project: Project, suite: Suite, named: TargetOptions) -> Target:
    """A target that was named and is broken is an error; it never falls through."""
    spec = suite.file.target
    if named.cli_command:
        return from_command_line(project, suite, named.cli_command)
    if named.package:
        return from_package(project, suite, named.package)
    if named.checkout:
        return from_checkout(project, suite, named.checkout.absolute())
    if (spec.entry or spec.build) and (checkout := default_checkout(project, suite)):
        return from_checkout(project, suite, checkout)
    if spec.command:
        declared = Target("command", tuple(spec.command), project.root)
        return _with_commit(command_target(declared, suite.folder, spec))
    if spec.package:
        return from_package(project, suite, spec.package)
    if (
        spec.entry
        and any((project.root / each.project_file).is_file() for each in RUNTIMES)
        and suite.path.is_relative_to(project.root.resolve())
    ):
        return from_checkout(project, suite, project.root)  # its entry point is yet to be built
    if script := stand_in.fallback(project, suite):
        return from_command_line(project, suite, join([str(script)]))
    raise ParityError(
        f"nothing says which CLI runs {suite.path}. Pass --cli-command, --checkout or --package, "
        "or set target.command in the suite."
    )


def from_command_line(project: Project, suite: Suite, line: str) -> Target:
    command = [os.path.abspath(line)] if os.path.isfile(line) else commandline.split(line)
    if not command or not command[0]:
        raise ParityError(f"{line!r} names no command.")
    target = command_target(
        Target("command", tuple(command), project.root), Path.cwd(), suite.file.target
    )
    imitated = stand_in.is_named(suite, target.argv)
    return replace(target, kind="stand-in") if imitated else _with_commit(target)


def _with_commit(target: Target) -> Target:
    """A command that lives in the project is built from the project's commit."""
    files = [Path(word) for word in target.argv[:2] if os.path.isabs(word)]
    inside = target.entry or any(file.is_relative_to(target.root) for file in files)
    state = state_of(target.root) if inside and (target.entry or not target.installed) else None
    return replace(target, tree=state) if state and state.tracks_folder else target


def from_package(project: Project, suite: Suite, package: str) -> Target:
    spec = suite.file.target
    entry = next(filter(None, (each.install(package, spec, project.root) for each in RUNTIMES)))
    installed = Target("package", (str(entry),), project.root, is_elsewhere=True)
    return command_target(installed, entry.parent, spec)


def from_checkout(project: Project, suite: Suite, folder: Path, *, prepare: bool = False) -> Target:
    folder, spec = Path(os.path.abspath(folder)), suite.file.target
    if not folder.is_dir():
        raise ParityError(f"the checkout {folder} is not a folder.")
    declared = (str(found) for each in RUNTIMES if (found := each.entry_of(folder, spec)))
    command = _command_in(folder, project, suite) or list(islice(declared, 1))
    if not command and spec.command and borrows_the_source(suite):  # such as `python -m tool`
        target = command_target(Target("checkout", tuple(spec.command), folder), suite.folder, spec)
        return replace(target, tree=state_of(folder))
    if not command:
        raise ParityError(f"{suite.path} does not say what to run in {folder}. Set target.entry.")
    entry = Path(next(word for word in command if Path(word).is_relative_to(folder)))
    target = Target("checkout", tuple(command), folder, entry)
    wanted = spec.build or prepare or preparing_is_wanted(folder, entry)
    build = next(filter(None, (each.build_of(target, spec) for each in RUNTIMES if wanted)), None)
    if build:
        build_if_stale(folder, entry, build)
    if not (entry.is_file() or find_executable(str(entry))):
        raise ParityError(
            f"the checkout {folder} has no {entry.relative_to(folder).as_posix()}. Name the "
            f"checkout's root folder, or mend [target] in {suite.path}."
        )
    return _with_commit(command_target(target, folder, spec))


def _command_in(checkout: Path, project: Project, suite: Suite) -> list[str] | None:
    """The suite's entry point, or its command with the project's files swapped for these."""
    spec = suite.file.target
    if spec.entry:
        return [os.path.abspath(checkout / spec.entry)]
    root = project.root.resolve()
    command = []
    for word in spec.command:
        path = Path(os.path.normpath(suite.folder / word))
        ours = ("/" in word or path.is_file()) and word[0] != "-" and path.is_relative_to(root)
        command.append(str(checkout / path.relative_to(root)) if ours else word)
    return command if command != spec.command else None


def borrows_the_source(suite: Suite) -> list[str]:
    """The variables by which a case has the CLI load its code from under <ROOT>."""
    cases = (*suite.cases, suite.bare_case)
    return sorted({n for c in cases for n, v in c.env.items() if n in CODE_PATHS and "<ROOT>" in v})
