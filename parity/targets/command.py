"""From a command's words to a target, seeing through version managers' shims."""

import dataclasses
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from parity.base.errors import ParityError
from parity.suite.model import TargetSpec
from parity.targets.model import Target
from parity.targets.runtimes import RUNTIMES
from parity.targets.tools import find_executable, run_tool, search_path

_NO_SPEC = TargetSpec()
_INTERPRETERS = ("node", "python", "python3", "py", "sh", "bash")
# Each manager's root variable, and where the root is when the variable is unset.
_ROOTS = {
    "asdf": ("ASDF_DATA_DIR", ".asdf"),
    "mise": ("MISE_DATA_DIR", ".local/share/mise"),
    "nodenv": ("NODENV_ROOT", ".nodenv"),
    "pyenv": ("PYENV_ROOT", ".pyenv"),
    "rbenv": ("RBENV_ROOT", ".rbenv"),
    "rustup": ("RUSTUP_HOME", ".rustup"),
    "volta": ("VOLTA_HOME", ".volta"),
}


def command_target(target: Target, base: Path, spec: TargetSpec = _NO_SPEC) -> Target:
    """The target with its program found. Relative paths start at `base`: cases run elsewhere."""
    first, *rest = target.argv
    rest = [str(base / word) if _names_a_file(word, base) else word for word in rest]
    target = dataclasses.replace(target, argv=(first, *rest))
    for runtime in RUNTIMES:
        target = runtime.provide(target, spec)
    program = behind_shim(_find_program(target.argv[0], base, target.path_first), target.root)
    scripts = {Path(word).stem for word in rest[:1] if os.path.isabs(word)}
    names = {Path(first).stem, program.stem, *scripts} - set(_INTERPRETERS if scripts else ())
    target = dataclasses.replace(
        target,
        argv=(str(program), *rest),
        names=tuple(sorted(names)),
        env=manager_variables() | dict(target.env),
        home_links=home_links(program),
    )
    for runtime in RUNTIMES:
        target = runtime.adopt(target, spec)
    return target


def _names_a_file(word: str, base: Path) -> bool:
    """`cli.js` and `bin/tool` are files; `build`, though a file may have that name, is a word."""
    looks_like_one = "." in word or "/" in word or os.sep in word
    return looks_like_one and os.path.isfile(base / word)


def _find_program(word: str, base: Path, path_first: Sequence[str]) -> Path:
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


def manager_variables() -> dict[str, str]:
    """Where each installed manager keeps its versions."""
    home = Path(os.path.expanduser("~"))
    return {
        variable: os.environ.get(variable) or str(home / default)
        for variable, default in _ROOTS.values()
        if os.environ.get(variable) or (home / default).is_dir()
    }


def behind_shim(program: Path, folder: Path) -> Path:
    """The program that a shim would start from `folder`, if its manager can say."""
    home = program.parent.parent
    name = home.name.lstrip(".").lower()
    if program.parent.name == "shims" or name == "volta":
        manager = find_executable(name) or find_executable(name, str(home / "bin"))
        if name in _ROOTS and manager:
            try:
                command = program.stem if sys.platform == "win32" else program.name
                answer = run_tool([manager, "which", command], folder, announce=False).strip()
            except ParityError:
                return program
            if Path(answer).is_file():
                return Path(answer)
    return program


def home_links(program: Path) -> tuple[str, ...]:
    """For a shim of an unknown manager: its folder in the real home, to link into the sandbox's."""
    home = Path(os.path.expanduser("~"))
    root = program.parent.parent
    if program.parent.name == "shims" and root != home and root.is_relative_to(home):
        return (str(root.relative_to(home)),)
    return ()
