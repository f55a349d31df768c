"""Installing an npm package into a private, cached prefix."""

import hashlib
import json
import re
from pathlib import Path

from parity.base.cache import cache_root, digest, filled
from parity.base.errors import ParityError, suggestion
from parity.targets.model import Node
from parity.targets.runtimes.node.manifest import Manifest, read_manifest
from parity.targets.runtimes.node.provide import conda_node
from parity.targets.tools import find_executable, run_tool, search_path

_EXACT_VERSION = re.compile(r"(@[^/@]+/)?[^/@]+@\d+\.\d+\.\d+(-[\w.-]+)?")
_FROM_REGISTRY = re.compile(r"((?:@[\w.~-]+/)?\w[\w.~-]*)(@[^/:]*)?")


def npm_folders(node: Node) -> list[Path]:
    """Where Node and an npm are. Some distributions package Node without one."""
    folders = [node.path.parent]
    if find_executable("npm", path=search_path(folders)) is None:
        folders.append(conda_node([]).path.parent)
    return folders


def install_package(spec: str, node: Node) -> Manifest:
    """The installed package. A range, a tag or a folder is looked at anew each time."""
    if spec.startswith("-"):
        raise ParityError(f"{spec!r} is not an npm package.")
    path_first = npm_folders(node)
    spec, identity = _pinned(spec, path_first)

    def install(prefix: Path) -> None:
        (prefix / "package.json").write_text('{"private": true}\n')
        flags = ["--no-audit", "--no-fund", "--install-links", "--prefix", str(prefix)]
        run_tool(["npm", "install", *flags, spec], prefix, path_first=path_first)

    major = node.version.partition(".")[0]  # native add-ons are built for one line of Node
    prefix = filled(cache_root() / "packages" / digest(identity, major), install)
    holder = read_manifest(prefix)
    for name in holder.fields.get("dependencies", ()) if holder else ():
        if manifest := read_manifest(prefix / "node_modules" / name):
            return manifest
    raise ParityError(f"installing {spec} left no package in {prefix}. Delete that folder.")


def _pinned(spec: str, path_first: list[Path]) -> tuple[str, str]:
    """What to install, and a name for its content, so the cache never serves a stale copy."""
    path = Path(spec).absolute()
    if path.is_file():
        return str(path), hashlib.sha256(path.read_bytes()).hexdigest()
    registry = _FROM_REGISTRY.fullmatch(spec)
    if registry and _EXACT_VERSION.fullmatch(spec):
        return spec, spec
    cache_root().mkdir(parents=True, exist_ok=True)
    if not registry and path.is_dir():
        spec = str(path)
    query = ["npm", "pack", "--dry-run", "--json", "--ignore-scripts", spec]
    answer = run_tool(query, cache_root(), path_first=path_first, announce=False)
    try:
        listed = json.loads(answer)
        packed = next(iter(listed.values() if isinstance(listed, dict) else listed))
        exact, integrity = f"{packed['name']}@{packed['version']}", packed["integrity"]
    except (ValueError, LookupError, StopIteration, TypeError):
        raise ParityError(f"npm cannot say what {spec!r} is. Name an exact version.") from None
    return (exact, exact) if registry else (spec, integrity)


def choose_bin(manifest: Manifest, wanted: str) -> Path:
    bins, name = manifest.bins, manifest.text("name")
    if wanted in bins:
        return bins[wanted]
    if not wanted and len(set(bins.values())) == 1:
        return next(iter(bins.values()))
    if not wanted and (own := name.rpartition("/")[2]) in bins:
        return bins[own]
    problem = f"has no command {wanted!r}" if wanted else "has no single command"
    raise ParityError(f"the package {name} {problem}. Set target.bin. {suggestion(wanted, bins)}")
