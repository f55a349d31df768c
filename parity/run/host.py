"""Where the CLI runs: this machine as it is, or Wine on it."""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from parity import platforms
from parity.errors import ParityError
from parity.run import process
from parity.run.launch import Finished, Launch
from parity.run.spellings import spellings
from parity.suite.model import Suite
from parity.target.command import is_windows_program
from parity.target.model import Target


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

    def start(self, launch: Launch) -> process.ProcessTree:
        """Start a command. Its `cwd` is this machine's path; the rest is in the CLI's terms."""
        return process.ProcessTree(launch)

    def execute(self, launch: Launch) -> Finished:
        return process.execute(launch, self.start)


@contextmanager
def open_host(platform: str | None, suite: Suite, target: Target) -> Iterator[tuple[Host, Target]]:
    """The host for `--platform`, and the target as that host runs it."""
    here = platforms.family(platforms.current())
    if platform in (None, here):
        if here != "windows" and is_windows_program(Path(target.argv[0])):
            raise ParityError(f"{target.argv[0]} is a Windows program. Pass --platform windows.")
        yield Host(), target
        return
    if sys.platform == "linux" and platform in ("windows", platforms.WINE):
        from parity.run.wine.host import open_wine

        with open_wine(target) as opened:
            yield opened
        return
    raise ParityError(
        f"--platform {platform!r} cannot be run from {here}. Leave the flag out; only Linux can "
        "run another platform, `windows`."
    )
