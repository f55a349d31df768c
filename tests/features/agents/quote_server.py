"""The MCP server that the agents in these tests are given. Its tools' names need mangling."""

import json
import os
import sys
import time

SYMBOL = {"type": "object", "properties": {"symbol": {"type": "string"}}, "required": ["symbol"]}
TOOLS = [
    {"name": "get-quote", "description": "A stock's price.", "inputSchema": SYMBOL},
    {"name": "list_symbols", "description": "All stocks.", "inputSchema": {"type": "object"}},
]


def call(name, arguments):
    if name == "list_symbols":
        return "ACME", False
    if arguments.get("symbol") != "ACME":
        return "no such symbol", True
    return f"ACME costs {os.environ.get('PRICE', 'live')}", False


def reply_to(method, params):
    if method == "initialize":
        if params["clientInfo"]["name"] != "cli-smoke-parity":  # pass the check before the runs
            if os.environ.get("DIE"):
                sys.exit("the database is locked")
            time.sleep(float(os.environ.get("DELAY", 0)))
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "quotes", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method == "tools/call":
        text, failed = call(params["name"], params.get("arguments", {}))
        return {"result": {"content": [{"type": "text", "text": text}], "isError": failed}}
    return {"error": {"code": -32601, "message": "Method not found"}}


if "--fail" in sys.argv:
    sys.exit("failed, as asked")
print(f"files: {os.listdir()}", file=sys.stderr)
keys = [name for name in os.environ if name.endswith(("_KEY", "_TOKEN"))]
print(f"quotes is up; keys in its environment: {keys}", file=sys.stderr, flush=True)
for line in sys.stdin.buffer:
    request = json.loads(line)
    if "id" in request and "method" in request:
        reply = reply_to(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
