"""The host behind `--platform windows`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from parity.hosts.native import Host
from parity.hosts.wine.drives import Drives
from parity.hosts.wine.prefix import Prefix
from parity.hosts.wine.relay import Relay, RelayedTree
from parity.process.child import ProcessTree
from parity.process.launch import Launch
from parity.targets.model import Target
from parity.targets.runtimes.node.windows import check_runs_on_windows, for_windows, windows_node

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
    platform = "win32"
    emulator = "wine"

    def __init__(self, relay: Relay) -> None:
        self._relay = relay

    def scratch_parent(self) -> str:
        return str(self._relay.temp)

    def spellings(self, path: str) -> list[str]:
        known = os.path.realpath(path), os.path.abspath(path)
        return list(dict.fromkeys(map(self._relay.drives.to_windows, known)))

    def caller_environment(self) -> Mapping[str, str]:
        return {n: value for n, value in os.environ.items() if n.upper() not in _SYSTEM} | _SYSTEM

    def start(self, launch: Launch) -> ProcessTree:
        return RelayedTree(self._relay, launch)


@contextmanager
def open_wine(target: Target) -> Iterator[tuple[Host, Target]]:
    prefix = Prefix()
    check_runs_on_windows(target)
    node = windows_node(target, prefix.major)
    with prefix.running():
        drives = Drives(str(prefix.drive_c))
        hosted = for_windows(target, node, prefix.drive_c, drives)
        node_exe = hosted.path_first[0] + r"\node.exe"
        yield WineHost(Relay(prefix.wine, node_exe, prefix.env, drives, prefix.temp)), hosted
