"""From a command's words to a target."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from parity.base.errors import ParityError
from parity.process.windows_batch import is_batch
from parity.targets.model import Node, Target
from parity.targets.runtimes.node.manifest import Manifest, behind_batch_shim, owning_manifest
from parity.targets.runtimes.node.provide import node_on_path, provide_node
from parity.targets.shims import behind_shim, home_links, manager_variables
from parity.targets.tools import find_executable, search_path

_NODE_SUFFIXES = (".js", ".mjs", ".cjs")
_COMES_WITH_NODE = ("node", "npm", "npx")
_INTERPRETERS = ("node", "python", "python3", "py", "sh", "bash")


def is_node_script(path: Path) -> bool:
    if path.resolve().suffix in _NODE_SUFFIXES:
        return True
    try:
        with path.open("rb") as file:
            first_line = file.readline(200)
    except OSError:
        return False
    return first_line.startswith(b"#!") and first_line.rstrip().endswith((b"/node", b" node"))


def is_windows_program(path: Path) -> bool:
    """A batch file or a PE executable."""
    try:
        with path.open("rb") as file:
            header = file.read(64)
            file.seek(int.from_bytes(header[60:], "little"))
            is_executable = header.startswith(b"MZ") and file.read(4) == b"PE\0\0"
    except OSError:
        return False
    return is_executable or is_batch(path.name)


def command_target(words: Sequence[str], base: Path, root: Path, ranges: Sequence[str]) -> Target:
    """Relative paths start at `base`, because cases run somewhere else."""
    first, *rest = words
    rest = [str(base / word) if _names_a_file(word, base) else word for word in rest]
    node: Node | None = None
    if any(ranges) or first in _COMES_WITH_NODE:
        node = provide_node(ranges, root)
    program = _find_program(first, base, [node.path.parent] if node else [])
    program = node.path if node and first == "node" else behind_shim(program, root)
    program = behind_batch_shim(program)
    scripts = [program, *(Path(word) for word in rest[:1] if os.path.isabs(word))]
    manifest = next(filter(None, map(owning_manifest, scripts)), None)
    if is_node_script(program):
        node = provide_node([*ranges, _engines(manifest)], root) if manifest or not node else node
        argv = [str(node.path), str(program), *rest]
    elif program.suffix == ".py" and (sys.platform == "win32" or not os.access(program, os.X_OK)):
        argv = [sys.executable, str(program), *rest]
    elif is_windows_program(program) or (sys.platform != "win32" and os.access(program, os.X_OK)):
        argv = [str(program), *rest]
    elif sys.platform == "win32":
        raise ParityError(
            f"Windows cannot start the target {program}. Put its interpreter in front of it."
        )
    else:
        raise ParityError(f"the target {program} is not executable. Run `chmod +x` on it.")
    # A wrapper script may start Node, and the one on PATH may be a shim.
    helper = node or (node_on_path(root) if _node_is_a_shim() else None)
    names = [Path(first).stem, *(s.stem for s in scripts), *(manifest.bins if manifest else ())]
    return Target(
        "command",
        tuple(argv),
        root,
        node=node,
        node_ranges=tuple(filter(None, [*ranges, _engines(manifest)])),
        package=manifest.folder if manifest else None,
        names=tuple(sorted(set(names) - (set(_INTERPRETERS) if len(scripts) > 1 else set()))),
        path_first=(str(helper.path.parent),) if helper else (),
        env=manager_variables(),
        home_links=home_links(program),
    )


def _engines(manifest: Manifest | None) -> str:
    return manifest.text("engines", "node") if manifest else ""


def _node_is_a_shim() -> bool:
    found = find_executable("node")
    return found is not None and Path(found).parent.name == "shims"


def _names_a_file(word: str, base: Path) -> bool:
    """`cli.js` and `bin/tool` are files; `build`, though a file may have that name, is a word."""
    looks_like_one = "." in word or "/" in word or os.sep in word
    return looks_like_one and os.path.isfile(base / word)


def _find_program(word: str, base: Path, path_first: Sequence[Path]) -> Path:
    local = Path(os.path.abspath(base / os.path.expanduser(word)))
    if not os.path.dirname(word) and (found := find_executable(word, search_path(path_first))):
        return Path(found).absolute()
    if found := find_executable(str(local)) or (str(local) if os.path.isfile(local) else None):
        return Path(found)
    place = f"there is no file {local}" if os.path.dirname(word) else "it is not on PATH"
    raise ParityError(
        f"cannot find the target {word!r}: {place}. Build or install it, or name it with "
        "--cli-command."
    )
