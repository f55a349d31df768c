"""What a case leaves in its sandbox: the files that it pins, or those that it changed."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from parity.base.secrets import SECRETS
from parity.model.artifact import Data
from parity.model.case import SANDBOX_FOLDERS
from parity.observe.output import decode
from parity.observe.paths import NAME
from parity.run.sandbox import APP_DATA, Sandbox, walk

_WORK = "<TMPDIR>"
_OUR_LINKS = {f"<HOME>/AppData/{name}" for name in APP_DATA.values()}


class State(NamedTuple):
    digest: str
    modes: list[str] | None


class LeftFiles:
    """Names are as a suite spells them. One that ends in a slash is an empty folder."""

    def __init__(self, sandbox: Sandbox, most_bytes: int, *, strict: bool, has_modes: bool) -> None:
        self._sandbox, self._most_bytes = sandbox, most_bytes
        self._strict, self._has_modes = strict, strict and has_modes
        self._platform_has_modes = has_modes

    def pinned(self, globs: Sequence[str] | None = None) -> dict[str, Data]:
        """All of the working folder, or what the globs match."""
        found = dict(self._matching(globs) if globs else self._listing(_WORK))
        if sum(map(_size, found.values())) > self._most_bytes:
            raise OSError(0, "together they are larger than limits.stream_bytes")
        return _masked({name: self._read(path) for name, path in found.items()})

    def sought(self, path: str, *, content: bool) -> dict[str, Data]:
        """What has exactly that name, or else all that it matches as a glob."""
        folder, wanted = split_place(path)
        top = self._sandbox.inside(Path(self._sandbox.folders[folder]))
        prefix, wanted = ("" if folder == _WORK else f"{folder}/"), wanted.rstrip("/")
        listing = {name: file for name, file in walk(top) if prefix + name not in _OUR_LINKS}
        names = [wanted] if wanted in listing else [n for n in listing if _globs(n, [wanted])]
        names = [name for name in names if listing[name].is_dir() or not path.endswith("/")]
        if content and not path.endswith("/"):  # `out/**` then speaks of the files in it
            names = [name for name in names if not listing[name].is_dir()] or names
        if content and sum(_size(listing[name]) for name in names) > self._most_bytes:
            raise OSError(0, f"{path} is larger than limits.stream_bytes")
        return _masked({prefix + name: self._described(listing[name], content) for name in names})

    def _described(self, path: Path, content: bool) -> Data:
        modes = modes_of(path, folders=True) if self._platform_has_modes else None
        if path.is_symlink() or path.is_dir():
            return Data(kind="link" if path.is_symlink() else "folder", modes=modes)
        return replace(self._read(path) if content else Data(), modes=modes)

    def states(self) -> dict[str, State]:
        """For `changes` to hold the working folder against later."""
        return {name: self._state(path) for name, path in self._own_listing()}

    def changes(self, before: dict[str, State]) -> dict[str, Data]:
        """Files that no longer fit in the limit are held by their digests."""
        found, room = {}, self._most_bytes
        listing = dict(self._own_listing())
        for name, path in listing.items():
            earlier, now = before.get(name), self._state(path)
            if earlier and earlier.digest == now.digest:
                if earlier.modes != now.modes:
                    found[name] = Data(kind="unchanged", modes=now.modes or ["plain"])
            elif _size(path) > room:
                found[name] = Data(now.digest, kind="digest", modes=now.modes)
            else:
                found[name], room = self._read(path), room - _size(path)
        for name in before.keys() - listing.keys():
            if not (name.endswith("/") and self._sandbox.locate(name).is_dir()):
                found[name] = Data(kind="deleted")
        return _masked(dict(sorted(found.items())))

    def _own_listing(self) -> Iterator[tuple[str, Path]]:
        """Without what Python writes beside any module that it imports."""
        return ((n, path) for n, path in self._listing(_WORK) if "__pycache__" not in n.split("/"))

    def _listing(self, folder: str) -> Iterator[tuple[str, Path]]:
        top = self._sandbox.inside(Path(self._sandbox.folders[folder]))
        for name, path in walk(top, "" if folder == _WORK else f"{folder}/"):
            if path.is_symlink() or not path.is_dir():
                yield from [] if name in _OUR_LINKS else [(name, path)]
            elif not any(path.iterdir()):
                yield f"{name}/", path

    def _matching(self, globs: Sequence[str]) -> Iterator[tuple[str, Path]]:
        """A later glob overrules an earlier one. With only `!` globs, all else is matched."""
        rules = [(not glob.startswith("!"), *split_place(glob.removeprefix("!"))) for glob in globs]
        rules = rules if any(rule[0] for rule in rules) else [(True, _WORK, "**"), *rules]
        for folder in dict.fromkeys(folder for wanted, folder, _ in rules if wanted):
            own = [(wanted, glob) for wanted, place, glob in reversed(rules) if place == folder]
            for name, path in self._listing(folder):
                inside = split_place(name)[1]
                if next((wanted for wanted, glob in own if matches(inside, glob)), False):
                    yield name, path

    def _state(self, path: Path) -> State:
        if not _size(path):
            return State(repr(self._read(path).to_bytes()), self._modes(path))
        with path.open("rb") as file:
            return State(hashlib.file_digest(file, "sha256").hexdigest(), self._modes(path))

    def _read(self, path: Path) -> Data:
        if path.is_symlink():
            target = os.fsencode(os.readlink(path))
            return (
                replace(Data.of(target), kind="link") if self._strict else Data.of(b"-> " + target)
            )
        if not path.is_file():
            return Data.of(b"" if path.is_dir() else b"(neither a file nor a folder)")
        return replace(Data.of(path.read_bytes()), modes=self._modes(path))

    def _modes(self, path: Path) -> list[str] | None:
        return modes_of(path) or None if self._has_modes else None


def modes_of(path: Path, *, folders: bool = False) -> list[str]:
    mode = path.lstat().st_mode
    marks = {"executable": mode & stat.S_IXUSR, "private": not mode & 0o077}
    has_modes = stat.S_ISREG(mode) or (folders and stat.S_ISDIR(mode))
    return [mark for mark, is_set in marks.items() if is_set and has_modes]


def _size(path: Path) -> int:
    status = path.lstat()
    return status.st_size if stat.S_ISREG(status.st_mode) else 0


def _masked(files: dict[str, Data]) -> dict[str, Data]:
    return {decode(SECRETS.in_bytes(os.fsencode(name))): data for name, data in files.items()}


def split_place(path: str) -> tuple[str, str]:
    """Its folder's placeholder, and the rest."""
    head, _, rest = path.partition("/")
    return (head, rest) if head in SANDBOX_FOLDERS else (_WORK, path.removeprefix("./"))


def matches(name: str, pattern: str) -> bool:
    """The same on every platform. A pattern that matches a folder matches all that is in it."""
    return _globs(name, [pattern, f"{pattern.rstrip('/')}/**"])


def _globs(name: str, patterns: list[str]) -> bool:
    from wcmatch import glob

    return glob.globmatch(name, patterns, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX)


def odd_folder_names(sandbox: Sandbox, words: Iterable[str]) -> list[str]:
    """Those that would seem to end a path, of the sandbox's folders and of any in these words."""
    names = {name for _, folders, _ in os.walk(sandbox.root) for name in folders}
    names.update(part for word in words for part in word.split("/")[:-1] if "<" not in part)
    odd = (SECRETS.in_text(name) for name in names if not re.fullmatch(NAME, name))
    return sorted(odd, key=lambda name: (-len(name), name))
