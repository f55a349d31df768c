"""Where the CLI runs: this machine as it is, or Wine on it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from parity.base import platforms
from parity.base.errors import ParityError
from parity.hosts.native import Host
from parity.suite.model import Suite
from parity.targets.command import is_windows_program
from parity.targets.model import Target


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
        from parity.hosts.wine.host import open_wine

        with open_wine(target) as opened:
            yield opened
        return
    raise ParityError(
        f"--platform {platform!r} cannot be run from {here}. Leave the flag out; only Linux can "
        "run another platform, `windows`."
    )
