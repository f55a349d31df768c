"""Running prompts through coding agents, to see whether they can use an MCP server."""
