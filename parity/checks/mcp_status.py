"""What an MCP case's exit code means, for the finding that says it was another."""

import json

from parity.base.display import quote
from parity.drivers.mcp.answer import PROTOCOL_ERROR, TOOL_ERROR
from parity.model.artifact import Record


def mcp_status(record: Record) -> str:
    if record.exit_code not in (TOOL_ERROR, PROTOCOL_ERROR):
        return ": the server reported no error"
    kind = "a tool error" if record.exit_code == TOOL_ERROR else "a protocol error"
    try:
        answer = record.comparable.get("stdoutJson") or json.loads(record.stdout_normalized)
        if record.exit_code == PROTOCOL_ERROR:
            return f": {kind}, {answer['error']['code']} {quote(answer['error']['message'])}"
        return f": {kind}, {quote(' '.join(part.get('text', '') for part in answer['content']))}"
    except (ValueError, LookupError, TypeError, AttributeError):  # projected away, or redacted
        return f": {kind}, {quote(record.stdout_normalized)}"
