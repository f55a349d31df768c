"""A copy, on drive C:, of a project whose node_modules work only through links.

pnpm keeps a package beside its dependencies and links to it, and Node finds them by resolving
that link. Wine shows a link as a plain folder, so the packages are hoisted as npm would.
"""

import json
import os
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from parity.base.cache import cache_root, claim, digest, locked
from parity.base.console import status
from parity.base.errors import ParityError
from parity.base.files import remove_tree, write_atomic
from parity.targets.runtimes.node.manifest import MODULES

_LEFT_OUT = {".git", ".nox", ".parity", ".venv", "__pycache__"}
_PROJECT_MARKS = (".git", "package.json", "parity.toml", "pyproject.toml")
_TOP = PurePosixPath()
_DEEPEST = 40

# From a place in the copy to the real folder that belongs there.
Layout = dict[PurePosixPath, Path]


class Copy(NamedTuple):
    top: Path
    folder: Path
    layout: Layout

    def place_of(self, path: Path) -> Path:
        """Where a file or folder is in the copy; one outside it stays where it is."""
        real = path.resolve()
        for place, package in self.layout.items():
            if holder_of(package) and real.is_relative_to(package):
                return self.folder / place / real.relative_to(package)
        if real.is_relative_to(self.top) and MODULES not in real.relative_to(self.top).parts:
            return self.folder / real.relative_to(self.top)
        return path


class _Entry(NamedTuple):
    kind: str  # folder, link or file
    source: str = ""  # a link's text, or the file to copy
    stamp: str = ""


def stage(script: Path, root: Path, drive_c: Path) -> Copy | None:
    """The up-to-date copy, or None where the script can run in place."""
    try:
        if (top := _linked_project(script.resolve(), root.resolve())) is None:
            return None
        folder = drive_c / "staged" / digest(str(top))
        with locked(folder):
            if not folder.exists():
                claim(folder, top)
                status(f"Copying {top} for Wine, which cannot follow its node_modules links")
            wanted, layout = _plan(top)
            _mirror(wanted, folder)
    except OSError as error:
        raise ParityError(f"cannot copy {error.filename} for Wine: {error.strerror}.") from None
    return Copy(top, folder, layout)


def _linked_project(script: Path, root: Path) -> Path | None:
    """The folder that holds both the script and the store that its packages link into."""
    for folder in script.parents:
        for name, real in packages_in(folder / MODULES):
            if real != folder / MODULES / name and holder_of(real):
                owner, own = _above_modules(real), _above_modules(folder)
                top = owner if own.is_relative_to(owner) and _is_project(owner) else own
                # All of <ROOT> goes along, so that paths under it read as they do on Linux.
                top = root if top.is_relative_to(root) and _is_project(root) else top
                return top if _is_project(top) else None
    return None


def _is_project(folder: Path) -> bool:
    """Never the home folder or /usr/lib, though either may have a node_modules."""
    return folder != Path.home() and any((folder / mark).exists() for mark in _PROJECT_MARKS)


def _above_modules(path: Path) -> Path:
    return Path(*path.parts[: path.parts.index(MODULES)]) if MODULES in path.parts else path


def _plan(top: Path) -> tuple[dict[str, _Entry], Layout]:
    """Everything that the copy should hold, parents first."""
    wanted: dict[str, _Entry] = {}
    projects: list[PurePosixPath] = []
    cache = os.path.realpath(cache_root())

    def link(name: str, real: Path) -> _Entry:
        if real.is_relative_to(top) and MODULES not in real.relative_to(top).parts:
            return _Entry("link", os.path.relpath(real, (top / name).parent))
        return _Entry("link", str(real))

    def add(source: str, prefix: str, *, own: bool) -> None:
        for item in _listing(source):
            name = prefix + item.name
            if own and item.name == MODULES:
                projects.append(PurePosixPath(prefix))
            elif (own and item.name in _LEFT_OUT) or item.path == cache:
                continue
            elif item.is_symlink():
                wanted[name] = link(name, Path(os.path.realpath(item.path)))
            elif item.is_dir():
                wanted[name] = _Entry("folder")
                add(item.path, name + "/", own=own)
            elif item.is_file():
                wanted[name] = _Entry("file", item.path, _stamp(item.stat()))

    add(str(top), "", own=True)
    layout = hoist(top, projects)
    for place, real in layout.items():
        wanted.update((str(parent), _Entry("folder")) for parent in reversed(place.parents[:-1]))
        if holder_of(real):
            wanted[str(place)] = _Entry("folder")
            add(str(real), f"{place}/", own=False)
        else:
            wanted[str(place)] = link(str(place), real)  # a workspace's package
    return wanted, layout


def _mirror(wanted: dict[str, _Entry], folder: Path) -> None:
    """Copy only what changed since the last run, in the project or in the copy."""
    index = folder.with_suffix(".json")
    try:
        stamps = json.loads(index.read_bytes())
    except (OSError, ValueError):
        stamps = {}
    kept: dict[str, str] = {}

    def prune(path: str, prefix: str) -> None:
        for item in _listing(path):
            name = prefix + item.name
            entry = wanted.get(name, _Entry("unwanted"))
            if item.is_dir(follow_symlinks=False):
                if entry.kind == "folder":
                    kept[name] = ""
                    prune(item.path, name + "/")
                else:
                    remove_tree(item.path)
            elif stamps.get(name) == (both := _both(entry, item.stat(follow_symlinks=False))):
                kept[name] = both
            else:
                os.unlink(item.path)

    folder.mkdir(exist_ok=True)
    prune(str(folder), "")
    for name, entry in wanted.items():
        if name not in kept:
            path = f"{folder}/{name}"
            if entry.kind == "folder":
                os.mkdir(path)
            elif entry.kind == "link":
                os.symlink(entry.source, path)
            else:
                shutil.copy2(entry.source, path)  # never a hard link, which a case could write to
            kept[name] = "" if entry.kind == "folder" else _both(entry, os.lstat(path))
    if kept != stamps:
        write_atomic(index, json.dumps(kept).encode())


def _listing(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as items:
        return list(items)


def _stamp(file: os.stat_result) -> str:
    return f"{file.st_ino}.{file.st_size}.{file.st_ctime_ns}"


def _both(entry: _Entry, copied: os.stat_result) -> str:
    return f"{entry.kind} {entry.stamp or entry.source} {_stamp(copied)}"


def packages_in(modules: Path) -> Iterator[tuple[str, Path]]:
    """Each package's name and real folder."""
    for name in sorted(os.listdir(modules)) if modules.is_dir() else ():
        if name.startswith("@"):
            yield from ((f"{name}/{inner}", real) for inner, real in packages_in(modules / name))
        elif not name.startswith(".") and (modules / name).is_dir():
            yield name, Path(os.path.realpath(modules / name))


def holder_of(package: Path) -> Path | None:
    """The node_modules folder that the package is directly in."""
    parent = package.parent.parent if package.parent.name.startswith("@") else package.parent
    return parent if parent.name == MODULES else None


def hoist(top: Path, projects: Sequence[PurePosixPath]) -> Layout:
    """`projects` are the folders, from `top`, that have a node_modules of their own."""
    layout: Layout = {}
    waiting = deque((place, top / place / MODULES) for place in sorted(projects, key=_depth))
    while waiting:
        user, modules = waiting.popleft()
        if _depth(user) > _DEEPEST * 2:
            raise ParityError(
                f"the packages in {modules} depend on each other in a cycle that only links can "
                "express. Install with `node-linker=hoisted`."
            )
        for name, real in packages_in(modules):
            visible = (layout.get(folder / MODULES / name) for folder in (user, *user.parents))
            found = next(filter(None, visible), None)
            if found == real:
                continue
            # Nothing that is already placed looks past `user`'s way up, so neither place hides
            # a package from it.
            linked = real != modules / name
            place = (user if found or not linked else _TOP) / MODULES / name
            layout[place] = real
            if linked and (holder := holder_of(real)):
                waiting.append((place, holder))
    return layout


def _depth(place: PurePosixPath) -> int:
    return len(place.parts)
