"""Claude Code."""

from parity.features.agents.adapter import Agent, Assignment, Streams
from parity.features.agents.sandbox import AgentSandbox
from parity.features.agents.transcript import Call, Transcript, call_of, events, text_of


class Claude(Agent):
    name = "claude"
    commands = ("claude",)
    own_folder, login_files = ("CLAUDE_CONFIG_DIR", ".claude"), (".credentials.json",)
    version_pattern = r"^(\S+) \(Claude Code\)"
    key_variables = (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        "CLAUDE_CODE_OAUTH_TOKEN",
    )

    def run(self, assignment: Assignment, sandbox: AgentSandbox) -> None:
        server, milliseconds = assignment.server, str(int(sandbox.seconds_left * 1000))
        config = sandbox.write("mcp.json", {"mcpServers": {server.name: server.entry}})
        sandbox.env |= {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "MCP_TIMEOUT": milliseconds,
        }
        if endpoint := assignment.endpoint:
            sandbox.env |= {"ANTHROPIC_BASE_URL": endpoint.url, "ANTHROPIC_API_KEY": endpoint.key}
        sandbox.run(
            *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
            *("--mcp-config", str(config), "--strict-mcp-config", "--setting-sources", ""),
            *("--tools", "", "--permission-mode", "dontAsk"),
            f"--allowedTools=mcp__{server.name}__*",
            *([f"--model={assignment.model}"] if assignment.model else []),
            stdin=assignment.prompt,
        )

    def read(self, streams: Streams, server: str) -> Transcript:
        told = Transcript()
        calls: dict[str, Call] = {}
        for event in events(streams["agent.stdout"]):
            if event.get("subtype") == "init":
                if any(entry["status"] == "failed" for entry in event["mcp_servers"]):
                    told.server_error = "its status is failed"
            elif event.get("type") in ("assistant", "user"):
                content = event["message"]["content"]
                for block in content if isinstance(content, list) else ():
                    if block["type"] == "tool_use":
                        call = call_of(block["name"], f"mcp__{server}__", block["input"])
                        calls[block["id"]] = call
                    elif block["type"] == "tool_result":
                        error = text_of(block.get("content")) if block.get("is_error") else None
                        calls[block["tool_use_id"]].error = error
            elif event.get("type") == "result":
                if event["is_error"]:  # its subtype can still say "success"
                    told.model_error = event.get("result") or event["subtype"]
                else:
                    told.answer = event["result"]
        told.calls = list(calls.values())
        return told
