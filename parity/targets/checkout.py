"""A source checkout: the state of its files, building it once for each state, and older ones."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from parity.base import git
from parity.base.cache import cache_root, digest, locked
from parity.base.errors import ParityError
from parity.base.files import remove_tree, write_atomic
from parity.targets.model import Build

_NEVER_SOURCE = {".git", ".nox", ".parity", ".venv", "__pycache__", "node_modules"}
PREPARE = "PARITY_PREPARE"  # set by the sessions and the gate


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


def _stamp_path(folder: Path) -> Path:
    return cache_root() / "builds" / f"{digest(str(folder.resolve()))}.json"


def preparing_is_wanted(folder: Path, entry: Path) -> bool:
    """A bare task leaves alone a checkout that its owner builds by hand."""
    return bool(os.environ.get(PREPARE)) or not entry.exists() or _stamp_path(folder).exists()


def build_if_stale(folder: Path, product: Path, build: Build) -> TreeState:
    """Build unless this recipe has built these very files, and its outputs are still there."""
    path = _stamp_path(folder)

    def stamp(state: TreeState) -> str:
        made = product.stat().st_mtime_ns if product.exists() else None
        return digest(state.fingerprint, build.recipe, made)

    def is_fresh(state: TreeState) -> bool:
        try:
            last = json.loads(path.read_bytes())
            return last["stamp"] == stamp(state) and set(last["outputs"]) <= set(state.outputs)
        except (OSError, ValueError, KeyError):
            return False

    if not is_fresh(state := tree_state(folder)):
        with locked(path):
            if not is_fresh(state := tree_state(folder)):
                write_atomic(path, b"{}")  # a build that fails half way must not look fresh
                build.run()
                state = tree_state(folder)
                record = {"stamp": stamp(state), "outputs": state.outputs}
                write_atomic(path, json.dumps(record).encode())
    return state


@contextmanager
def checkout_of(ref: str, folder: Path) -> Iterator[Path]:
    """What `folder` is at `ref`."""
    inside = git.ask(folder, "rev-parse", "--show-prefix")
    if inside is None:
        raise ParityError(f"--compare-ref needs a git repository, and {folder} is not in one.")
    commit = git.commit_of(folder, ref)
    if commit is None:
        raise ParityError(f"--compare-ref {ref!r} is not a commit in {folder}. Fetch it first.")
    parent = Path(os.path.realpath(tempfile.mkdtemp(prefix="parity-ref-")))
    tree = parent / "tree"
    try:
        no_hooks = f"core.hooksPath={parent / 'no-hooks'}"
        git.run(folder, "-c", no_hooks, "worktree", "add", "--detach", str(tree), commit)
        if (tree / ".gitmodules").exists():
            git.run(tree, "submodule", "update", "--init", "--recursive")
        yield tree / inside
    finally:
        remove_tree(parent)
        git.ask(folder, "worktree", "remove", "--force", str(tree))
