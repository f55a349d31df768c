"""Asking an MCP server one thing over stdio, with the result of an ordinary command."""
