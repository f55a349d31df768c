"""opencode 1."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parity.agents.adapter import Agent, Job, Streams
from parity.agents.room import Room
from parity.agents.transcript import UNFINISHED, Transcript, call_of, events


class Opencode1(Agent):
    name = "opencode1"
    commands: tuple[str, ...] = ("opencode",)
    version_pattern = r"^(1\.\d+\.\d+\S*)$"

    def logins(self, home: Path, env: Mapping[str, str]) -> dict[str, Path]:
        data = Path(env.get("XDG_DATA_HOME") or home / ".local/share")
        return {".local/share/opencode/auth.json": data / "opencode/auth.json"}

    def run(self, job: Job, room: Room) -> None:
        name = job.server.name
        entry = self.entry(job) | {"timeout": int(room.seconds_left * 1000)}
        settings = {
            "autoupdate": False,
            "mcp": {name: entry},
            "permission": {"*": "deny", f"{name}_*": "allow"},
        }
        flags = self.configure(job, room, settings)
        room.run("run", "--pure", *flags, stdin=job.prompt)

    def entry(self, job: Job) -> dict[str, Any]:
        command = [job.server.command, *job.server.args]
        return {"type": "local", "command": command, "environment": job.server.env}

    def configure(self, job: Job, room: Room, settings: dict[str, Any]) -> list[str]:
        """Write the settings, with those that both versions share. Gives the flags of `run`."""
        switches, model = ["AUTOUPDATE", "PROJECT_CONFIG", "CLAUDE_CODE", "LSP_DOWNLOAD"], job.model
        if endpoint := job.endpoint:
            switches += ["MODELS_FETCH", "DEFAULT_PLUGINS", "FREE_MODELS"]
            provider = {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{endpoint.url}/v1", "apiKey": endpoint.key},
                "models": {model: {}},
            }
            settings, model = settings | {"provider": {"parity": provider}}, f"parity/{model}"
        room.write(".config/opencode/opencode.json", settings | {"share": "disabled"})
        room.env |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}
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
