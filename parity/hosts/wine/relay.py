"""One command under Wine: relay.js is its Windows parent, and an ordinary process tree here."""

import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from parity.base.files import remove_tree
from parity.hosts.wine.drives import Drives
from parity.process.child import ProcessTree
from parity.process.launch import LINGER_SECONDS, MARKER, Finished, Launch
from parity.process.windows_status import exit_of

_SCRIPT = Path(__file__).resolve().with_name("relay.js")


class Relay(NamedTuple):
    wine: str
    node: str  # as Windows names it
    env: Mapping[str, str]
    drives: Drives
    temp: Path


class RelayedTree(ProcessTree):
    def __init__(self, relay: Relay, launch: Launch) -> None:
        if any("\0" in word for word in (*launch.argv, *launch.env.values())):
            raise ValueError("embedded null byte")
        if not os.path.isdir(launch.cwd):
            raise OSError(0, "there is no such folder", launch.cwd)
        order = {
            "argv": list(launch.argv),
            "cwd": relay.drives.to_windows(os.path.realpath(launch.cwd)),
            "env": dict(launch.env),
            "lingerSeconds": LINGER_SECONDS,
        }
        self._program = launch.argv[0]
        self._folder = folder = tempfile.mkdtemp(prefix="order-", dir=relay.temp)
        try:
            Path(folder, "order").write_text(json.dumps(order))
            files = map(relay.drives.to_windows, (str(_SCRIPT), f"{folder}/order"))
            # Every Windows descendant inherits the relay's Unix variables, so the marker finds it.
            marker = relay.drives.to_unix(launch.env.get(MARKER, "")) or folder
            argv, env = [relay.wine, relay.node, *files], {**relay.env, MARKER: marker}
            super().__init__(replace(launch, argv=argv, cwd=folder, env=env))
        except BaseException:
            remove_tree(folder)
            raise

    @cached_property
    def _report(self) -> Any:
        """What the relay wrote as it ended."""
        try:
            return json.loads(Path(self._folder, "ending").read_bytes())
        except (OSError, ValueError):
            return {}

    def ending(self) -> Finished:
        """The relay's own exit code is never the command's."""
        report = self._report
        if "error" in report:
            problem = f"cannot start {self._program}: Wine reports {report['error']}"
            return Finished("not_started", problems=[problem])
        if "status" not in report:
            problem = f"Wine ended (exit {self.process.returncode}) without the command's status"
            return Finished("aborted", problems=[problem])
        if report["status"] is None:
            return Finished("signaled", signal=report["signal"])
        return exit_of(report["status"])

    def end(self, *, thoroughly: bool = True) -> bool:
        """Here every Windows process outlives its exit for a moment, so only the relay can say."""
        super().end(thoroughly=thoroughly)
        held = self._report.get("held", True)
        remove_tree(self._folder)
        return bool(held)
