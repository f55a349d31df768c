"""A Node target as Windows starts it: its Node, its copy, and its native packages."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from parity.base.cache import cache_root, digest, filled
from parity.base.errors import ParityError
from parity.hosts.wine.drives import Drives
from parity.process.windows_batch import is_batch
from parity.targets.command import is_windows_program
from parity.targets.model import Node, Target
from parity.targets.runtimes.node.hoisting import MODULES
from parity.targets.runtimes.node.manifest import nearest_manifest, read_manifest
from parity.targets.runtimes.node.mirror import stage
from parity.targets.runtimes.node.packages import npm_folders
from parity.targets.runtimes.node.provide import conda_node, fits
from parity.targets.tools import run_tool

_NEWEST_NODE_BEFORE_WINE_10 = 22
_FOR_WINDOWS = re.compile(r"\bwin(32|dows)-(x64|64|x86_64|amd64)\b")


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


def missing_windows_packages(package: Path) -> dict[str, str]:
    """Optional dependencies, at any depth, whose names say that they are for Windows."""
    missing: dict[str, str] = {}
    seen, waiting = set(), [package.resolve()]
    while waiting:
        if (folder := waiting.pop()) in seen:
            continue
        seen.add(folder)
        for name, wanted, optional in _dependencies(folder):
            places = (above / MODULES / name for above in (folder, *folder.parents))
            if installed := next(filter(Path.is_dir, places), None):
                waiting.append(installed.resolve())
            elif optional and _FOR_WINDOWS.search(name):
                missing.setdefault(name, wanted)
    return missing


def _dependencies(folder: Path) -> list[tuple[str, str, bool]]:
    try:
        manifest = read_manifest(folder)
    except ParityError:
        return []
    return [
        (name, str(wanted), key == "optionalDependencies")
        for key in ("dependencies", "optionalDependencies")
        if manifest and isinstance(listed := manifest.fields.get(key), dict)
        for name, wanted in listed.items()
    ]


def install_for_windows(packages: dict[str, str], node: Node) -> Path:
    """A cached node_modules folder that holds them."""

    def install(prefix: Path) -> None:
        (prefix / "package.json").write_text(json.dumps({"dependencies": packages}))
        # Without --force, npm refuses a package that is meant for another system.
        flags = ["--force", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", str(prefix)]
        run_tool(["npm", "install", *flags], prefix, path_first=npm_folders(node))

    key = digest("windows", sorted(packages.items()))
    return filled(cache_root() / "packages" / key, install) / MODULES
