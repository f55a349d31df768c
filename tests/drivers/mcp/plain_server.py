"""An MCP server without an SDK. Its argument is Python that may replace its hooks."""

import json
import os
import subprocess
import sys
import time

ENDING = b"\n"
PAGES = [[{"name": "echo", "inputSchema": {"type": "object"}}]]


def out(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def err(text):
    sys.stderr.buffer.write(text.encode() + b"\n")
    sys.stderr.buffer.flush()


def send(**frame):
    out(json.dumps({"jsonrpc": "2.0", **frame}).encode() + ENDING)


def text(content, **further):
    return {"result": {"content": [{"type": "text", "text": content}], **further}}


def raw_result(request, body):
    out(b'{"jsonrpc":"2.0","id":%d,"result":%b}\n' % (request["id"], body))


def child(code):
    return subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.DEVNULL)


def hang(*_):
    time.sleep(600)


def initialize(request):
    about = {"name": "plain", "version": "1"}
    version = request["params"]["protocolVersion"]
    return {"result": {"protocolVersion": version, "capabilities": {}, "serverInfo": about}}


def tools_list(request):
    page = int(request.get("params", {}).get("cursor", 0))
    more = {"nextCursor": str(page + 1)} if page + 1 < len(PAGES) else {}
    return {"result": {"tools": PAGES[page], **more}}


def tools_call(request):
    return text(request["params"]["arguments"].get("say", "hello"))


def closing():
    pass


def unknown(request):
    return {"error": {"code": -32601, "message": "Method not found"}}


exec(sys.argv[1] if sys.argv[1:] else "")
for line in sys.stdin.buffer:
    message = json.loads(line)
    if "id" in message and "method" in message:
        handler = globals().get(message["method"].replace("/", "_"), unknown)
        if reply := handler(message):
            send(id=message["id"], **reply)
closing()
os._exit(0)
