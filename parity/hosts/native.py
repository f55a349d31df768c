"""This machine as a host, and the names that it has for one folder."""

import os
import sys
import tempfile
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from parity.base.errors import ParityError
from parity.process.child import LocalTree
from parity.process.launch import Launch, Tree
from parity.targets.model import Target
from parity.targets.runtimes.native import is_windows_program


class Host:
    """Paths given to a host are this machine's; paths it returns are as the CLI sees them."""

    platform: str = sys.platform
    emulator: str | None = None

    def scratch_parent(self) -> str:
        """The folder in which sandboxes are made."""
        return tempfile.gettempdir()

    def spellings(self, path: str) -> list[str]:
        """Every way the CLI might print the path. The first is the one it is given."""
        return spellings(path)

    def caller_environment(self) -> Mapping[str, str]:
        """What the allow-list and `pass_env` draw from."""
        return os.environ

    def adapt(self, target: Target) -> Target:
        """The target as this host starts it."""
        if self.platform != "win32" and is_windows_program(Path(target.argv[0])):
            raise ParityError(f"{target.argv[0]} is a Windows program. Pass --platform windows.")
        return target

    def start(self, launch: Launch) -> Tree:
        """Start a command. Its `cwd` is this machine's path; the rest is in the CLI's terms."""
        return LocalTree(launch)


def spellings(path: str) -> list[str]:
    """As given, with links resolved, and as the file system may rewrite either."""
    known = [path, os.path.realpath(path)]
    if sys.platform == "win32":
        from parity.process.windows_api import long_and_short

        known += [other for spelling in known for other in long_and_short(spelling)]
    elif sys.platform == "darwin":
        known.append(as_stored(known[-1]))
    return list(dict.fromkeys(known))


def as_stored(path: str) -> str:
    """macOS opens a name in any case and Unicode form, but `getcwd` reports the stored one."""
    stored = Path(Path(path).anchor)
    for part in Path(path).parts[1:]:
        try:
            names = os.listdir(stored)
        except OSError:
            names = []
        alike = (name for name in names if _folded(name) == _folded(part))
        stored /= part if part in names else next(alike, part)
    return str(stored)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
