"""The Windows builds of native packages, which an install on Linux leaves out."""

import json
import re
from pathlib import Path

from parity.cache import cache_root, digest, filled
from parity.errors import ParityError
from parity.run.wine.layout import MODULES
from parity.target.manifest import read_manifest
from parity.target.model import Node
from parity.target.package import npm_folders
from parity.target.tools import run_tool

_FOR_WINDOWS = re.compile(r"\bwin(32|dows)-(x64|64|x86_64|amd64)\b")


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
