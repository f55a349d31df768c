"""opencode 2. `run --standalone` does not wait for MCP servers, so it gets a private service."""

import base64
import json
import os
import secrets
import socket
import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from parity.features.agents.adapter import Assignment, Streams
from parity.features.agents.adapters.opencode1 import Opencode1
from parity.features.agents.sandbox import AgentSandbox
from parity.features.agents.transcript import Transcript
from parity.process.launch import Finished

_HOST = "127.0.0.1"
_SETTLE_SECONDS = 0.5  # it refreshes its tools 0.1 s after a server connects


class Opencode2(Opencode1):
    name = "opencode2"
    commands = ("opencode", "opencode2")
    version_pattern = r"^opencode2? v(2\.\S+)"

    def logins(self, home: Path, env: Mapping[str, str]) -> dict[str, Path]:
        data = Path(env.get("XDG_DATA_HOME") or home / ".local/share")
        return {".local/share/opencode/opencode.db": data / "opencode/opencode.db"}

    def read_login(self, path: Path) -> bytes:
        """The database, with rows only in the tables of logins and of its own schema version."""
        # With no log to apply, `immutable` keeps SQLite from making files beside the user's.
        access = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        try:
            with (
                closing(sqlite3.connect(f"{path.absolute().as_uri()}?{access}", uri=True)) as full,
                closing(sqlite3.connect(":memory:", isolation_level=None)) as copy,
            ):
                copy.execute("PRAGMA page_size = 32768")  # so that no token is split over pages
                schema = "SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'"
                for name, sql in full.execute(schema).fetchall():
                    copy.execute(sql)
                    if name in ("credential", "migration"):
                        for row in full.execute(f"SELECT * FROM {name}"):
                            marks = ", ".join("?" * len(row))
                            copy.execute(f"INSERT INTO {name} VALUES ({marks})", row)
                return copy.serialize()
        except sqlite3.Error as error:
            raise OSError(str(error)) from None

    def run(self, assignment: Assignment, sandbox: AgentSandbox) -> None:
        name, timeout = assignment.server.name, {"startup": int(sandbox.seconds_left * 1000)}
        entry = self.entry(assignment) | {"codemode": False, "timeout": timeout}
        rules = [("*", "deny"), (f"{name}_*", "allow")]
        settings = {
            "update": "disable",
            "mcp": {"servers": {name: entry}},
            "permissions": [{"action": a, "resource": "*", "effect": e} for a, e in rules],
        }
        flags = self.configure(assignment, sandbox, settings)
        password = sandbox.env["OPENCODE_PASSWORD"] = secrets.token_hex(16)
        direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "localhost"
        sandbox.env["NO_PROXY"] = sandbox.env["no_proxy"] = f"{direct},{_HOST}"
        port = _free_port()
        with sandbox.serve(
            "serve", "--hostname", _HOST, "--port", str(port), name="serve"
        ) as service:
            status: dict[str, Any] = {}
            while service and status.get("status", "pending") == "pending":
                if service.ending is not None:
                    said = service.stderr.decode(errors="replace")
                    sandbox.streams["agent.stderr"] = said
                    sandbox.ending = Finished("not_started", problems=["`opencode serve` ended"])
                    return
                if sandbox.seconds_left < _SETTLE_SECONDS:
                    sandbox.ending = Finished("timed_out")
                    return
                service.pause()
                status = _server_status(port, password)
            sandbox.streams["status.json"] = json.dumps(status)
            if status.get("status") == "connected":
                time.sleep(_SETTLE_SECONDS)
                sandbox.run(
                    "run", "--server", f"http://{_HOST}:{port}", *flags, stdin=assignment.prompt
                )

    def read(self, streams: Streams, server: str) -> Transcript:
        told = super().read(streams, server)
        status = json.loads(streams.get("status.json", "{}"))
        if status.get("status", "connected") != "connected":
            told.server_error = status.get("error") or status["status"]
        return told


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((_HOST, 0))
        return int(probe.getsockname()[1])


def _server_status(port: int, password: str) -> dict[str, Any]:
    """Empty until the service is up and knows the server."""
    login = base64.b64encode(f"opencode:{password}".encode()).decode()
    connection = HTTPConnection(_HOST, port, timeout=2)
    try:
        connection.request("GET", "/api/mcp", headers={"Authorization": f"Basic {login}"})
        return dict(json.load(connection.getresponse())["data"][0]["status"])
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        return {}
    finally:
        connection.close()


AGENT = Opencode2()
