"""OpenAI's Codex CLI."""

from typing import Any

from parity.features.agents.adapter import Agent, Assignment, Streams
from parity.features.agents.sandbox import AgentSandbox
from parity.features.agents.transcript import Call, Transcript, events, text_of

_FEATURES_OFF = (
    "shell_tool", "view_image", "image_generation", "browser_use", "computer_use", "goals",
    "plugins", "apps",
)  # fmt: skip


class Codex(Agent):
    name = "codex"
    commands = ("codex",)
    own_folder, login_files = ("CODEX_HOME", ".codex"), ("auth.json",)
    version_pattern = r"^codex-cli (\S+)"
    key_variables = ("CODEX_API_KEY", "OPENAI_API_KEY")

    def run(self, assignment: Assignment, sandbox: AgentSandbox) -> None:
        import tomlkit

        server = assignment.server
        entry = server.entry | {
            "default_tools_approval_mode": "approve",
            "required": True,  # else it asks the model before a slow server is up
            "startup_timeout_sec": sandbox.seconds_left,
        }
        config: dict[str, Any] = {
            "approval_policy": "never",
            "check_for_update_on_startup": False,
            "web_search": "disabled",
            "features": dict.fromkeys(_FEATURES_OFF, False),
            **{table: {"enabled": False} for table in ("agents", "analytics", "feedback")},
            "mcp_servers": {server.name: entry},
        } | ({"model": assignment.model} if assignment.model else {})
        if endpoint := assignment.endpoint:
            sandbox.env["PARITY_MODEL_KEY"] = endpoint.key
            provider = {"base_url": f"{endpoint.url}/v1", "env_key": "PARITY_MODEL_KEY"}
            config["model_provider"] = "parity"
            config["model_providers"] = {"parity": {"name": "parity", **provider}}
        sandbox.write(".codex/config.toml", tomlkit.dumps(config))
        # Some models get `apply_patch` whatever the features say. The sandbox refuses it.
        flags = "--json", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"
        sandbox.run("exec", *flags, "-", stdin=assignment.prompt)

    def read(self, streams: Streams, server: str) -> Transcript:
        told = Transcript()
        for line in streams["agent.stderr"].split("\n"):
            if "required MCP servers failed" in line:
                told.server_error = line[line.index("required MCP") :]
        for event in events(streams["agent.stdout"]):
            item = event["item"] if event.get("type") == "item.completed" else {}
            if item.get("type") == "mcp_tool_call":
                error = None
                if item["status"] != "completed":
                    content = (item.get("result") or {}).get("content")
                    error = (item.get("error") or {}).get("message") or text_of(content)
                arguments = item["arguments"] or {}
                told.calls.append(Call(item["tool"], arguments, error, item["server"] == server))
            elif item.get("type") == "agent_message":
                told.answer = item["text"]
            elif event.get("type") == "turn.failed":
                told.model_error = event["error"]["message"]
        return told
