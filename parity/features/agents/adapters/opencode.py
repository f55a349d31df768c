"""opencode 1 and 2."""

import base64
import json
import os
import secrets
import socket
import sqlite3
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from parity.features.agents.adapter import Agent, Assignment, Streams
from parity.features.agents.sandbox import AgentSandbox
from parity.features.agents.transcript import UNFINISHED, Transcript, call_of, events
from parity.process.launch import POLL_SECONDS, Finished, Problem

_HOST = "127.0.0.1"
_SETTLE_SECONDS = 0.5  # it refreshes its tools 0.1 s after a server connects


class Opencode1(Agent):
    name = "opencode1"
    commands: tuple[str, ...] = ("opencode",)
    own_folder, login_files = ("XDG_DATA_HOME", ".local/share"), ("opencode/auth.json",)
    version_pattern = r"^(1\.\d+\.\d+\S*)$"

    def run(self, assignment: Assignment, sandbox: AgentSandbox) -> None:
        name = assignment.server.name
        entry = self.entry(assignment) | {"timeout": int(sandbox.seconds_left * 1000)}
        settings = {
            "autoupdate": False,
            "mcp": {name: entry},
            "permission": {"*": "deny", f"{name}_*": "allow"},
        }
        flags = self.configure(assignment, sandbox, settings)
        sandbox.run("run", "--pure", *flags, stdin=assignment.prompt)

    def entry(self, assignment: Assignment) -> dict[str, Any]:
        command = [assignment.server.command, *assignment.server.args]
        return {"type": "local", "command": command, "environment": assignment.server.env}

    def configure(
        self, assignment: Assignment, sandbox: AgentSandbox, settings: dict[str, Any]
    ) -> list[str]:
        """Write the settings, with those that both versions share. Gives the flags of `run`."""
        switches, model = (
            ["AUTOUPDATE", "PROJECT_CONFIG", "CLAUDE_CODE", "LSP_DOWNLOAD"],
            assignment.model,
        )
        if endpoint := assignment.endpoint:
            switches += ["MODELS_FETCH", "DEFAULT_PLUGINS", "FREE_MODELS"]
            provider = {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{endpoint.url}/v1", "apiKey": endpoint.key},
                "models": {model: {}},
            }
            settings, model = settings | {"provider": {"parity": provider}}, f"parity/{model}"
        sandbox.write(".config/opencode/opencode.json", settings | {"share": "disabled"})
        sandbox.env |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}
        # With a title, no model is asked for one.
        return ["--format", "json", "--title=parity", *(["-m", model] if model else [])]

    def read(self, streams: Streams, server: str) -> Transcript:
        told = Transcript()
        for event in events(streams.get("agent.stdout", "")):
            kind, part = event.get("type"), event.get("part", {})
            if kind == "tool_use":
                state = part["state"]
                error = None if state["status"] == "completed" else state.get("error", UNFINISHED)
                told.calls.append(call_of(part["tool"], f"{server}_", state["input"], error))
            elif kind == "step_start":
                told.answer = ""  # what it said before a call is not its answer
            elif kind == "text":
                told.answer += part["text"]
            elif kind == "error":
                error = event["error"]
                told.model_error = error.get("data", error).get("message") or str(error)
        return told


class Opencode2(Opencode1):
    """`run --standalone` does not wait for MCP servers, so it gets a private service."""

    name = "opencode2"
    commands = ("opencode", "opencode2")
    login_files = ("opencode/opencode.db",)
    version_pattern = r"^opencode2? v(2\.\S+)"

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
                    problem = Problem("program", "`opencode serve` ended")
                    sandbox.ending = Finished("not_started", problems=(problem,))
                    return
                if sandbox.seconds_left < _SETTLE_SECONDS:
                    sandbox.ending = Finished("timed_out")
                    return
                time.sleep(POLL_SECONDS)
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
