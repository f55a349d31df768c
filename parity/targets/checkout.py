"""A source checkout: the state of its files, building it once for each state, and older ones."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from parity.base import git
from parity.base.cache import cache_root, digest, locked
from parity.base.errors import ParityError
from parity.base.files import read_text, remove_tree, write_atomic
from parity.targets.model import Node
from parity.targets.runtimes.node.manifest import Manifest
from parity.targets.runtimes.node.packages import install_package, npm_folders
from parity.targets.tools import find_executable, run_tool, search_path

_NEVER_SOURCE = {".git", ".nox", ".parity", ".venv", "__pycache__", "node_modules"}
PREPARE = "PARITY_PREPARE"  # set by the sessions and the gate
_LOCK_FILES = {
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
_NEEDS_INSTALL = ("dependencies", "devDependencies", "optionalDependencies", "workspaces")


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
    """A bare task leaves alone a Node checkout that its owner builds by hand."""
    return bool(os.environ.get(PREPARE)) or not entry.exists() or _stamp_path(folder).exists()


def build_if_stale(
    folder: Path, product: Path, recipe: object, build: Callable[[], object]
) -> TreeState:
    """Build unless this recipe has built these very files, and its outputs are still there."""
    path = _stamp_path(folder)

    def stamp(state: TreeState) -> str:
        made = product.stat().st_mtime_ns if product.exists() else None
        return digest(state.fingerprint, recipe, made)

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
                build()
                state = tree_state(folder)
                record = {"stamp": stamp(state), "outputs": state.outputs}
                write_atomic(path, json.dumps(record).encode())
    return state


def build_node_project(manifest: Manifest, node: Node) -> None:
    """Install from the lock file with the project's own package manager, then run `build`."""
    needs_install = any(manifest.fields.get(key) for key in _NEEDS_INSTALL)
    needs_install |= (manifest.folder / "pnpm-workspace.yaml").exists()
    builds = bool(manifest.text("scripts", "build"))
    if not (needs_install or builds):
        return
    manager, path_first = package_manager(manifest, node)
    env = {"CI": "true"}  # no prompts
    if needs_install:
        run_tool(
            install_command(manifest, manager), manifest.folder, path_first=path_first, env=env
        )
    if builds:
        run_tool([manager, "run", "build"], manifest.folder, path_first=path_first, env=env)


def _is_locked(manifest: Manifest, manager: str) -> bool:
    return any((manifest.folder / name).exists() for name in _LOCK_FILES[manager])


def _is_yarn_berry(manifest: Manifest) -> bool:
    if declared := manifest.text("packageManager"):
        return not declared.startswith("yarn@1.")
    lock = manifest.folder / "yarn.lock"
    return lock.exists() and "__metadata:" in read_text(lock, "lock file")


def package_manager(manifest: Manifest, node: Node) -> tuple[str, list[Path]]:
    """Its name, and the folders to put first on PATH so that the right version runs."""
    name, _, version = manifest.text("packageManager").partition("+")[0].partition("@")
    name = name or next((m for m in _LOCK_FILES if _is_locked(manifest, m)), "npm")
    if name not in _LOCK_FILES:
        raise ParityError(
            f"{manifest.folder / 'package.json'} names the package manager {name!r}, which is not "
            f"one of {', '.join(_LOCK_FILES)}. Set target.build in the suite."
        )
    folders = npm_folders(node)
    berry = name == "yarn" and _is_yarn_berry(manifest)
    if version or berry or find_executable(name, path=search_path(folders)) is None:
        package = "@yarnpkg/cli-dist" if berry else name
        installed = install_package(f"{package}@{version or 'latest'}", node)
        modules = next(
            folder for folder in installed.folder.parents if folder.name == "node_modules"
        )
        folders.insert(0, modules / ".bin")
    return name, folders


def install_command(manifest: Manifest, manager: str) -> list[str]:
    locked_down = _is_locked(manifest, manager)
    if manager == "npm":
        verb = ["ci"] if locked_down else ["install", "--no-package-lock"]
        return ["npm", *verb, "--no-audit", "--no-fund"]
    if manager == "yarn" and _is_yarn_berry(manifest):
        return ["yarn", "install", "--immutable" if locked_down else "--no-immutable"]
    unlocked = "--no-save" if manager == "bun" else "--no-lockfile"
    return [manager, "install", "--frozen-lockfile" if locked_down else unlocked]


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
