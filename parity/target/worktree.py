"""What state a source folder is in, so that a build is skipped only when nothing changed."""

import os
from pathlib import Path
from typing import NamedTuple

from parity import git
from parity.cache import digest

_NEVER_SOURCE = {".git", ".nox", ".parity", ".venv", "__pycache__", "node_modules"}


class TreeState(NamedTuple):
    fingerprint: str
    outputs: list[str]  # ignored files and folders, which a build probably made
    commit: str | None = None
    dirty: bool = False


def tree_state(folder: Path) -> TreeState:
    # HEAD:./ fails for a folder that some enclosing repository does not track.
    heads = git.ask(folder, "rev-parse", "HEAD", "HEAD:./", "--show-toplevel")
    if heads is None:
        modules = ["node_modules"] if (folder / "node_modules").is_dir() else []
        return TreeState(digest(_stats(folder)), modules)
    commit, tree, top = heads.split("\n", 2)
    flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
    entries = [e for e in git.run(folder, "status", *flags, "--", ".").split("\0") if e]
    changed = [e for e in entries if e[0] != "!" and _NEVER_SOURCE.isdisjoint(e[3:].split("/"))]
    ignored = [os.path.relpath(Path(top, e[3:]), folder.resolve()) for e in entries if e[0] == "!"]
    outputs = [name for name in ignored if not name.startswith(".parity")]
    fingerprint = digest(tree, [(entry[3:], _stats(Path(top, entry[3:]))) for entry in changed])
    return TreeState(fingerprint, outputs, commit, any(entry[0] != "?" for entry in changed))


def _stats(path: Path) -> object:
    try:
        if path.is_dir() and not path.is_symlink():
            names = sorted(set(os.listdir(path)) - _NEVER_SOURCE)
            return [(name, _stats(path / name)) for name in names]
        status = path.lstat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
