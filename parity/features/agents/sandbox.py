"""Where an agent runs once: a private home, an empty working folder, a short environment."""

import json
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from parity.features.agents import environment
from parity.process.child import Child, execute, not_started
from parity.process.launch import MARKER, Finished, Launch

NETWORK_VARIABLES = (
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "NIX_SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
)  # fmt: skip
_TO_START = (
    "PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "NIX_LD*", "PATHEXT",
    "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PROGRAMDATA", "PROGRAMFILES*",
)  # fmt: skip
_IN_HOME = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "APPDATA": ".config",
    "LOCALAPPDATA": ".cache",
}


class Program(NamedTuple):
    path: Path
    prefix: Sequence[str] = ()
    passed: Sequence[str] = ()  # globs of the caller's variables that it gets
    env: Mapping[str, str] = {}


class AgentSandbox:
    def __init__(self, root: Path, program: Program, timeout: float, stop: Event) -> None:
        self.root, self.home = root, root / "home"
        self.env: dict[str, str] = {}  # an adapter adds its own
        self.streams: dict[str, str] = {}
        self.ending = Finished("not_started")  # of the run that was named "agent"
        self._program, self._stop = program, stop
        self._deadline = time.monotonic() + timeout
        for name in "home", "work", "temp":
            (root / name).mkdir()

    @property
    def seconds_left(self) -> float:
        return max(0.001, self._deadline - time.monotonic())

    def write(self, name: str, content: Any) -> Path:
        """A file in the home that only the user can read: bytes, text, or else JSON."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content, ensure_ascii=False)
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, *args: str, stdin: str = "", name: str = "agent") -> Finished:
        """Run the agent's program, and keep its output as NAME.stdout and NAME.stderr."""
        finished = execute(self._launch(args), lambda child: child.run_to_end(stdin.encode()))
        self._keep(name, finished.stdout, finished.stderr)
        if name == "agent":
            self.ending = finished
        return finished

    @contextmanager
    def serve(self, *args: str, name: str) -> Iterator[Child | None]:
        """The agent's program in the background. None if it could not start."""
        launch = self._launch(args)
        try:
            service = Child(launch)
        except (OSError, ValueError) as error:
            self.ending = not_started(launch, error)
            yield None
            return
        with service, service.unattended():
            service.close_input()
            yield service
        self._keep(name, service.stdout, service.stderr)

    def _keep(self, name: str, stdout: bytes | bytearray, stderr: bytes | bytearray) -> None:
        for stream, data in ("stdout", stdout), ("stderr", stderr):
            self.streams[f"{name}.{stream}"] = data.decode(errors="backslashreplace")

    def _launch(self, args: Sequence[str]) -> Launch:
        program, work = self._program, str(self.root / "work")
        argv = [str(program.path), *args]
        passed = [*_TO_START, *NETWORK_VARIABLES, *program.passed]
        own = (
            dict(program.env)
            | {name: str(self.home / folder) for name, folder in _IN_HOME.items()}
            | dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
            | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.root / "temp"))
            | {MARKER: str(self.root), "PWD": work}
            | self.env
        )
        env = environment.passed_on(os.environ, passed, own)
        if program.prefix:
            plan = {"argv": argv, "passed": passed, "own": own}
            file = self.write(f".enter/{os.urandom(4).hex()}.json", plan)
            argv = [*program.prefix, sys.executable, "-I", "-S", environment.__file__, str(file)]
            env = {**os.environ, MARKER: str(self.root)}
        return Launch(argv, work, env, self.seconds_left, stop=self._stop)
