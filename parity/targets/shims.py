"""Keeping version managers' shims working in a sandbox, where HOME is private."""

import os
import sys
from pathlib import Path

from parity.base.errors import ParityError
from parity.targets.tools import find_executable, run_tool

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
