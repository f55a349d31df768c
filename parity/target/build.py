"""Preparing a checkout, once for each state of its files."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from parity.cache import cache_root, digest, locked
from parity.errors import ParityError
from parity.files import read_text, write_atomic
from parity.target.manifest import Manifest
from parity.target.model import Node
from parity.target.package import install_package, npm_folders
from parity.target.tools import find_executable, run_tool, search_path
from parity.target.worktree import TreeState, tree_state

PREPARE = "PARITY_PREPARE"  # set by the sessions and the gate
_LOCK_FILES = {
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
_NEEDS_INSTALL = ("dependencies", "devDependencies", "optionalDependencies", "workspaces")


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
