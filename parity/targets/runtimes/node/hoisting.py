"""A node_modules layout that needs no link to be followed.

pnpm keeps a package beside its dependencies and links to it, and Node finds them by resolving
that link. Wine shows a link as a plain folder, so the packages are hoisted as npm would.
"""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from parity.base.errors import ParityError

MODULES = "node_modules"
_TOP = PurePosixPath()
_DEEPEST = 40

# From a place in the copy to the real folder that belongs there.
Layout = dict[PurePosixPath, Path]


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
