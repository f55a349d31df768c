"""Choosing the target: a flag, a checkout, the suite's command, or last its stand-in."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from parity.base import commandline
from parity.base.commandline import join
from parity.base.errors import ParityError
from parity.base.flags import as_words
from parity.suite import stand_in
from parity.suite.model import Suite
from parity.suite.project import Project
from parity.targets.checkout import (
    TreeState,
    build_if_stale,
    build_node_project,
    preparing_is_wanted,
    tree_state,
)
from parity.targets.command import command_target
from parity.targets.model import Target
from parity.targets.runtimes.node.manifest import nearest_manifest, read_manifest
from parity.targets.runtimes.node.packages import choose_bin, install_package
from parity.targets.runtimes.node.provide import provide_node
from parity.targets.tools import find_executable, run_tool

CHECKOUT_VARIABLE = "PARITY_CHECKOUT"


@dataclass(frozen=True)
class NamedTarget:
    """What the flags say. At most one of them may name a target."""

    cli_command: str | None = None
    checkout: Path | None = None
    package: str | None = None

    def __post_init__(self) -> None:
        if len(named := as_words(self)[::2]) > 1:
            raise ParityError(f"{' and '.join(named)} each name a target. Pass one of them.")


def default_checkout(project: Project, suite: Suite) -> Path | None:
    """The checkout that applies when no flag names one."""
    if named := os.environ.get(CHECKOUT_VARIABLE):
        return Path(named).absolute()
    if project.settings.checkout:
        return project.root / project.settings.checkout
    spec = suite.file.target
    builds_here = spec.build and suite.path.is_relative_to(project.root.resolve())
    return (
        project.root
        if builds_here or (spec.entry and (project.root / spec.entry).is_file())
        else None
    )


def resolve_target(project: Project, suite: Suite, named: NamedTarget) -> Target:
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
        return _with_commit(command_target(spec.command, suite.folder, project.root, [spec.node]))
    if spec.package:
        return from_package(project, suite, spec.package)
    if (
        spec.entry
        and read_manifest(project.root)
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
    target = command_target(command, Path.cwd(), project.root, [])
    return (
        replace(target, kind="stand-in")
        if stand_in.is_named(suite, target.argv)
        else _with_commit(target)
    )


def _with_commit(target: Target) -> Target:
    """A command that lives in the project is built from the project's commit."""
    files = [Path(word) for word in target.argv[:2] if os.path.isabs(word)]
    installed = "<PACKAGE>" in target.folders
    if installed or not any(file.is_relative_to(target.root) for file in files):
        return target
    state = tree_state(target.root) if (target.root / ".git").exists() else TreeState("", [])
    return replace(target, commit=state.commit, dirty=state.dirty)


def from_package(project: Project, suite: Suite, package: str) -> Target:
    spec = suite.file.target
    node = provide_node([spec.node], project.root)
    manifest = install_package(package, node)
    ranges = [spec.node, manifest.text("engines", "node")]
    if (fitting := provide_node(ranges, project.root)) != node:
        manifest = install_package(package, fitting)
    script = str(choose_bin(manifest, spec.bin))
    return replace(command_target([script], manifest.folder, project.root, ranges), kind="package")


def from_checkout(project: Project, suite: Suite, folder: Path, *, prepare: bool = False) -> Target:
    folder = Path(os.path.abspath(folder))
    if not folder.is_dir():
        raise ParityError(f"the checkout {folder} is not a folder.")
    spec = suite.file.target
    manifest = read_manifest(folder)
    command = _command_in(folder, project, suite)
    if command is None and manifest and manifest.bins:
        command = [str(choose_bin(manifest, spec.bin))]
    if command is None:
        raise ParityError(f"{suite.path} does not say what to run in {folder}. Set target.entry.")
    entry = Path(next(word for word in command if Path(word).is_relative_to(folder)))
    own = nearest_manifest(entry, top=folder)
    ranges = [m.text("engines", "node") for m in (manifest, own) if m]
    ranges = ranges if any(ranges) else [spec.node]
    if spec.build:
        tools = [provide_node(ranges, folder).path.parent] if any(ranges) else []
        state = build_if_stale(
            folder, entry, spec.build, lambda: run_tool(spec.build, folder, path_first=tools)
        )
    elif manifest and (prepare or preparing_is_wanted(folder, entry)):
        node = provide_node(ranges, folder)
        line = node.version.partition(".")[0]
        state = build_if_stale(folder, entry, line, lambda: build_node_project(manifest, node))
    else:
        state = tree_state(folder)
    if not (entry.is_file() or find_executable(str(entry))):
        raise ParityError(
            f"the checkout {folder} has no {entry.relative_to(folder).as_posix()}. Name the "
            f"checkout's root folder, or mend [target] in {suite.path}."
        )
    target = command_target(command, folder, folder, ranges)
    package = own.folder if own and target.node else target.package
    return replace(target, kind="checkout", package=package, commit=state.commit, dirty=state.dirty)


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
