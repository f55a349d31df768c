"""Programs that stand in for those a CLI starts: each notes its arguments and gives set answers."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from parity.base.files import remove_tree
from parity.hosts.native import Host
from parity.model.case import Stub

FOLDER = "stubs"  # in the sandbox
_ON_UNIX = """\
#!/bin/sh
printf '%s\\0' "$#" "$@" >> {log}
{read}printf {stdout}
printf {stderr} >&2
exit {code}
"""
# A file for each call, because on Windows two appends at once can overwrite each other.
_ON_WINDOWS = """\
import os, sys, time
words = [str(len(sys.argv) - 1), *sys.argv[1:], ""]
with open({log!a} + f".{{time.time_ns():020d}}.{{os.getpid()}}", "wb") as log:
    log.write("\\0".join(words).encode(errors="replace"))
if {read}:
    sys.stdin.buffer.read()
sys.stdout.buffer.write({stdout!r})
sys.stdout.flush()
sys.stderr.buffer.write({stderr!r})
sys.exit({code})
"""


class Stubs:
    def __init__(self, host: Host, folder: Path, spelled: str) -> None:
        """`spelled` is the folder as the CLI's platform names it."""
        self._host, self._folder, self._spelled = host, folder, spelled

    def provide(self, stubs: Mapping[str, Stub]) -> None:
        """These and no others."""
        remove_tree(self._folder)
        (self._folder / "calls").mkdir(parents=True)
        for name, stub in stubs.items():
            if self._host.platform == "win32":
                file = self._folder / f"{name.removesuffix('.exe')}.exe"
                file.write_bytes(self._for_windows(name, stub))
            else:
                (file := self._folder / name).write_bytes(os.fsencode(self._for_unix(name, stub)))
                file.chmod(0o755)

    def _for_unix(self, name: str, stub: Stub) -> str:
        stdout, stderr = (
            "'" + "".join(f"\\{byte:03o}" for byte in text.encode()) + "'"
            for text in (stub.stdout, stub.stderr)
        )
        read = "while read -r _; do :; done\n" * stub.reads_stdin
        log = shlex.quote(f"{self._spelled}/calls/{name}@")
        return _ON_UNIX.format(
            log=log, read=read, stdout=stdout, stderr=stderr, code=stub.exit_code
        )

    def _for_windows(self, name: str, stub: Stub) -> bytes:
        from parity.base.launchers import windows_launcher

        script = _ON_WINDOWS.format(
            log=f"{self._spelled}\\calls\\{name}@",
            read=stub.reads_stdin,
            stdout=stub.stdout.encode(),
            stderr=stub.stderr.encode(),
            code=stub.exit_code,
        )
        return windows_launcher(self._host.own_python, script, "-ISB")

    def take_calls(self, stubs: Mapping[str, Stub]) -> dict[str, list[list[str]]]:
        """Those since this was last asked."""
        calls: dict[str, list[list[str]]] = {name: [] for name in stubs}
        for log in sorted(self._folder.glob("calls/*@*")) if stubs else ():
            words = iter(log.read_bytes().decode(errors="replace").split("\0")[:-1])
            own = calls.setdefault(log.name.partition("@")[0], [])
            own += ([next(words, "") for _ in range(int(n))] for n in words if n.isdecimal())
            log.unlink()
        return calls
