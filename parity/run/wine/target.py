"""A target that was resolved on Linux, as Windows starts it."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from parity.errors import ParityError
from parity.run.windows_batch import is_batch
from parity.run.wine.drives import Drives
from parity.run.wine.natives import install_for_windows, missing_windows_packages
from parity.run.wine.stage import stage
from parity.target.command import is_windows_program
from parity.target.manifest import nearest_manifest
from parity.target.model import Node, Target
from parity.target.node import conda_node, fits

_NEWEST_NODE_BEFORE_WINE_10 = 22


def _runs_under_node(target: Target) -> bool:
    program = Path(target.argv[0])
    return program.name == "node" or (target.node is not None and program == target.node.path)


def check_runs_on_windows(target: Target) -> None:
    """Wine would gladly start a Linux program, and the artifact would call that Windows."""
    program = target.argv[0]
    is_npx = any(Path(word).resolve().name == "npx-cli.js" for word in target.argv[1:2])
    if is_batch(program) or is_npx:
        raise ParityError(
            f"{'npx' if is_npx else program} needs cmd.exe, and Wine's can skip a "
            "batch file and report success. Name the program that it starts, or pass --package."
        )
    if not (_runs_under_node(target) or is_windows_program(Path(program))):
        raise ParityError(
            f"--platform windows runs a Node script or a Windows .exe, and {program} is neither. "
            "Build it for Windows, and name that file with --cli-command."
        )


def windows_node(target: Target, wine_major: int) -> Node:
    """Of the same line as the Linux run's if Wine can run that, so that only the OS differs."""
    ranges = list(target.node_ranges)
    if wine_major < 10:
        ranges.append(f"<={_NEWEST_NODE_BEFORE_WINE_10}")
    if target.node and fits(target.node.version, ranges):
        with suppress(ParityError):
            return conda_node([*ranges, target.node.version[1:].partition(".")[0]], "win-64")
    try:
        return conda_node(ranges, "win-64")
    except ParityError as error:
        if wine_major < 10 and target.node and not fits(target.node.version, ranges):
            limit = f"Wine {wine_major} runs Node up to {_NEWEST_NODE_BEFORE_WINE_10}"
            raise ParityError(f"{error} {limit}; Wine 10 runs later ones.") from None
        raise


def for_windows(target: Target, node: Node, drive_c: Path, drives: Drives) -> Target:
    """Its words and PATH are Windows's. Its folders stay this machine's, as a host expects."""
    node_folder = drives.to_windows(str(_mount(node, drive_c)))
    scripts = [Path(word) for word in target.argv[1:] if os.path.isabs(word)]
    under_node = _runs_under_node(target)
    copy = stage(scripts[0], target.root, drive_c) if under_node and scripts else None
    natives = _natives(scripts[0], target.node) if target.node and scripts else None

    def place(path: Path) -> Path:
        return copy.place_of(path) if copy else path

    def spelled(word: str) -> str:
        if not (os.path.isabs(word) and os.path.exists(word)):
            return word  # `/quiet` is a switch
        # Wine hides links, so a script is named where its neighbours are.
        return drives.to_windows(os.path.realpath(place(Path(word))))

    program = node_folder + r"\node.exe" if under_node else spelled(target.argv[0])
    return replace(
        target,
        argv=(program, *map(spelled, target.argv[1:])),
        root=place(target.root),
        package=target.package and place(target.package),
        node=node if under_node else None,
        path_first=(node_folder,),
        env={"NODE_PATH": spelled(str(natives))} if natives else {},
        home_links=(),
    )


def _natives(script: Path, linux_node: Node) -> Path | None:
    try:
        manifest = nearest_manifest(script.resolve())
    except ParityError:
        return None  # some other project's broken file, higher up
    missing = missing_windows_packages(manifest.folder) if manifest else {}
    return install_for_windows(missing, linux_node) if missing else None


def _mount(node: Node, drive_c: Path) -> Path:
    link = drive_c / "nodejs" / node.version
    link.parent.mkdir(exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(os.path.relpath(node.path.parent.resolve(), link.parent))
    return link
