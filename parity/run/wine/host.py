"""The host behind `--platform windows`."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from parity.run import process
from parity.run.host import Host
from parity.run.launch import LEFT_A_CHILD, LINGER_SECONDS, MARKER, Finished, Launch
from parity.run.windows_status import exit_of
from parity.run.wine.drives import Drives
from parity.run.wine.prefix import Prefix
from parity.run.wine.target import check_runs_on_windows, for_windows, windows_node
from parity.target.model import Target

_RELAY = Path(__file__).resolve().with_name("relay.js")
_SYSTEM = {
    "PATH": r"C:\windows\system32;C:\windows;C:\windows\system32\wbem",
    "PATHEXT": ".COM;.EXE;.BAT;.CMD;.VBS;.VBE;.JS;.JSE;.WSF;.WSH;.MSC",
    "SYSTEMROOT": r"C:\windows",
    "SYSTEMDRIVE": "C:",
    "WINDIR": r"C:\windows",
    "COMSPEC": r"C:\windows\system32\cmd.exe",
    "OS": "Windows_NT",
    "PROCESSOR_ARCHITECTURE": "AMD64",
    "NUMBER_OF_PROCESSORS": str(os.cpu_count() or 1),
    "PROGRAMDATA": r"C:\ProgramData",
    "PROGRAMFILES": r"C:\Program Files",
    "PROGRAMFILES(X86)": r"C:\Program Files (x86)",
}


class WineHost(Host):
    """Each command runs under relay.js, which this machine runs like any other command."""

    platform = "win32"
    emulator = "wine"

    def __init__(self, prefix: Prefix, drives: Drives, node: str) -> None:
        self._prefix, self._drives = prefix, drives
        self._relay = [prefix.wine, node, drives.to_windows(str(_RELAY))]
        self._temp = prefix.drive_c / "Temp"
        self._temp.mkdir(exist_ok=True)

    def scratch_parent(self) -> str:
        return str(self._temp)

    def spellings(self, path: str) -> list[str]:
        known = os.path.realpath(path), os.path.abspath(path)
        return list(dict.fromkeys(map(self._drives.to_windows, known)))

    def caller_environment(self) -> Mapping[str, str]:
        return {n: value for n, value in os.environ.items() if n.upper() not in _SYSTEM} | _SYSTEM

    def execute(
        self, launch: Launch, run: Callable[[Launch], Finished] = process.execute
    ) -> Finished:
        if any("\0" in word for word in (*launch.argv, *launch.env.values())):
            return process.not_started(launch, ValueError("embedded null byte"))
        if not os.path.isdir(launch.cwd):
            return process.not_started(launch, OSError(0, "there is no such folder", launch.cwd))
        order = {
            "argv": list(launch.argv),
            "cwd": self.spellings(launch.cwd)[0],
            "env": dict(launch.env),
            "lingerSeconds": LINGER_SECONDS,
        }
        with tempfile.TemporaryDirectory(prefix="order-", dir=self._temp) as folder:
            file = Path(folder, "order")
            file.write_text(json.dumps(order))
            # Every Windows descendant inherits the relay's Unix variables, so the marker finds it.
            marker = self._drives.to_unix(launch.env.get(MARKER, "")) or folder
            argv = [*self._relay, self._drives.to_windows(str(file))]
            env = self._prefix.env | {MARKER: marker}
            finished = run(replace(launch, argv=argv, cwd=folder, env=env))
            return _as_windows_saw_it(finished, Path(folder, "ending"), launch)


def _as_windows_saw_it(relay: Finished, report: Path, launch: Launch) -> Finished:
    """The relay's own exit code is never the command's."""
    if relay.outcome != "exited":
        return relay
    try:
        ending = json.loads(report.read_bytes())
    except (OSError, ValueError):
        said = relay.stderr.decode(errors="replace").strip()[-300:] or "no message"
        ending = {"error": f"Wine ended without its exit status (exit {relay.exit_code}: {said})"}
    if "error" in ending:
        return process.not_started(launch, ValueError(ending["error"]))
    if ending["status"] is None:
        return replace(relay, outcome="signaled", exit_code=None, signal=ending["signal"])
    seen = exit_of(ending["status"])
    # On the Unix side every Windows process outlives its exit for a moment, so only the relay knows.
    relay.notes = [note for note in relay.notes if note != LEFT_A_CHILD]
    relay.notes += [LEFT_A_CHILD] * ending["held"]
    return replace(relay, outcome=seen.outcome, exit_code=seen.exit_code, signal=seen.signal)


@contextmanager
def open_wine(target: Target) -> Iterator[tuple[Host, Target]]:
    prefix = Prefix()
    check_runs_on_windows(target)
    node = windows_node(target, prefix.major)
    with prefix.running():
        drives = Drives(str(prefix.drive_c))
        hosted = for_windows(target, node, prefix.drive_c, drives)
        yield WineHost(prefix, drives, hosted.path_first[0] + r"\node.exe"), hosted
