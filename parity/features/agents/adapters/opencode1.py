"""opencode 1."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parity.features.agents.adapter import Agent, Assignment, Streams
from parity.features.agents.sandbox import AgentSandbox
from parity.features.agents.transcript import UNFINISHED, Transcript, call_of, events


class Opencode1(Agent):
    name = "opencode1"
    commands: tuple[str, ...] = ("opencode",)
    version_pattern = r"^(1\.\d+\.\d+\S*)$"

    def logins(self, home: Path, env: Mapping[str, str]) -> dict[str, Path]:
        data = Path(env.get("XDG_DATA_HOME") or home / ".local/share")
        return {".local/share/opencode/auth.json": data / "opencode/auth.json"}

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


AGENT = Opencode1()
