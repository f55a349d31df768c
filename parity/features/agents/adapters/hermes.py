"""Hermes Agent."""

import json
import re
from pathlib import Path
from typing import Any

from parity.features.agents.adapter import Agent, Assignment, Streams
from parity.features.agents.sandbox import AgentSandbox
from parity.features.agents.transcript import Call, Transcript, call_of, events, text_of

_KEY_LINE = re.compile(rb"^(?:export +)?(?:\w+_API_KEY|ANTHROPIC_TOKEN)=.*\n?", re.MULTILINE)


class Hermes(Agent):
    name = "hermes"
    commands = ("hermes",)
    own_folder, login_files = ("HERMES_HOME", ".hermes"), ("auth.json", ".env")
    version_pattern = r"^Hermes Agent v(\S+)"

    def read_login(self, path: Path) -> bytes:
        content = path.read_bytes()
        return b"".join(_KEY_LINE.findall(content)) if path.name == ".env" else content

    def run(self, assignment: Assignment, sandbox: AgentSandbox) -> None:
        server = assignment.server
        entry = server.entry | {
            "connect_timeout": sandbox.seconds_left,
            "tools": {"resources": False, "prompts": False},
        }
        config: dict[str, Any] = {
            "mcp_servers": {server.name: entry},
            "mcp_discovery_timeout": sandbox.seconds_left,
            "tools": {"tool_search": {"enabled": "off"}},
            "model_catalog": {"enabled": False},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "auxiliary": {"title_generation": {"enabled": False}},
        } | ({"model": {"default": assignment.model}} if assignment.model else {})
        if endpoint := assignment.endpoint:
            url = f"{endpoint.url}/v1"
            config["model"] |= {"provider": "custom", "base_url": url, "api_key": endpoint.key}
        sandbox.write(".hermes/config.yaml", config)
        sandbox.env |= {
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "HERMES_SKIP_NODE_BOOTSTRAP": "1",
        }
        # `chat` waits for the server, as `-z` does not. It prints no calls, so they are exported.
        toolset = f"mcp-{server.name}"  # the bare name could be one of its own toolsets
        done = sandbox.run(
            "chat", "-Q", "--ignore-rules", "-t", toolset, f"--query={assignment.prompt}"
        )
        if done.outcome == "exited":
            exported = sandbox.run("sessions", "export", "-", name="export")
            if done.exit_code == 0 and exported.exit_code != 0:
                sandbox.ending = exported

    def read(self, streams: Streams, server: str) -> Transcript:
        told = Transcript()
        calls: dict[str, Call] = {}
        sessions = list(events(streams.get("export.stdout", "")))
        messages = [message for session in sessions for message in session["messages"]]
        for message in messages:
            for made in message.get("tool_calls") or ():
                name, arguments = made["function"]["name"], made["function"]["arguments"]
                parsed = next(events(arguments.replace("\n", " ")), arguments)
                calls[made["id"]] = call_of(name, f"mcp__{server}__", parsed)
            if message["role"] == "tool":
                calls[message["tool_call_id"]].error = _error(text_of(message["content"]))
        if messages and messages[-1]["role"] == "assistant":
            told.answer = text_of(messages[-1]["content"])
        elif sessions:  # the model was asked, and what is printed in its place is the error
            told.model_error = streams["agent.stdout"].strip().rpartition("\n")[2]
        told.calls = list(calls.values())
        return told


def _error(result: str) -> str | None:
    """A result is JSON within prose, with an `error` key if the call failed."""
    found = re.search(r'^\{"error": ("(?:[^"\\]|\\.)*")', result, re.MULTILINE)
    return json.loads(found[1]) if found else None
