"""replay.py AGENT ARGS...: not an agent, but a replay of that agent's recorded output.

It starts the server from the configuration that the adapter wrote and makes the recorded case's
calls, so that the relay sees them. The prompt is the recording's name, then optional words.
"""

import json
import os
import shutil
import subprocess
import sys
import time
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

agent, *args = sys.argv[1:]
home = Path(os.environ["HOME"])
recording = json.loads(Path(__file__).with_name("recordings").joinpath(f"{agent}.json").read_text())
CONFIGS = {
    "claude": ("mcp.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "hermes": (".hermes/config.yaml", "mcp_servers"),
    "opencode1": (".config/opencode/opencode.json", "mcp"),
    "opencode2": (".config/opencode/opencode.json", "mcp", "servers"),
    "pi": (".pi/agent/mcp.json", "mcpServers"),
}
CALLS = {
    "right": [("list_symbols", {}), ("get-quote", {"symbol": "ACME"})],
    "wrong": [("list_symbols", {})],
    "failing": [("get-quote", {"symbol": "NOPE"})],
}


class Connected(BaseHTTPRequestHandler):
    def do_GET(self):
        (status,) = recording["runs"]["right"]["status.json"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": [{"status": status}]}).encode())


def server_command():
    name, *keys = CONFIGS[agent]
    config = (tomllib if name.endswith("toml") else json).loads((home / name).read_text("utf-8"))
    for key in keys:
        config = config[key]
    (entry,) = config.values()
    env = os.environ | (entry.get("env") or entry["environment"])
    first, *rest = entry["command"] if "args" not in entry else [entry["command"], *entry["args"]]
    return [shutil.which(first, path=env["PATH"]), *rest], env


def use_the_server(calls):
    argv, env = server_command()
    hello = {"protocolVersion": "2025-11-25", "clientInfo": {"name": "replay"}}
    requests = [("initialize", hello), ("tools/list", {})]
    requests += [("tools/call", {"name": name, "arguments": given}) for name, given in calls]
    frames = (
        json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"
        for number, (method, params) in enumerate(requests)
    )
    subprocess.run(argv, env=env, input="".join(frames).encode(), capture_output=True)


def play(run, name):
    for stream in "stdout", "stderr":
        for line in run.get(f"{name}.{stream}", ()):
            print(line if isinstance(line, str) else json.dumps(line), file=getattr(sys, stream))


def act_out(words, logins):
    if "hang" in words:
        Path(words[-1]).write_text(str(os.getpid()))
        time.sleep(600)
    if "tell" in words:
        told = {"args": args, "env": dict(os.environ), "cwd": os.listdir()}
        told["logins"] = {path.name: path.read_text("latin-1") for path in logins}
        told["modes"] = [oct(path.stat().st_mode)[-3:] for path in (home.parent, *logins)]
        with open(words[-1], "a") as file:
            print(json.dumps(told), file=file)
    if "refresh" in words:
        logins[0].write_text('{"token": "refreshed-0123456789"}')
    if "leak" in words:
        print(*(path.read_text("latin-1") for path in logins), file=sys.stderr)
        sys.exit(f"{'x' * 110}{os.environ.get('ANTHROPIC_API_KEY')}")
    if "garble" in words:
        print('{"type": "result"}')


if args == ["--version"]:
    print(recording["version"])
elif args[0] == "serve":
    HTTPServer(("127.0.0.1", int(args[-1])), Connected).serve_forever()
elif args[0] == "sessions":
    play(recording["runs"][(home / "case").read_text()], "export")
else:
    case, *words = (args[-1].partition("=")[2] if agent == "hermes" else sys.stdin.read()).split()
    if case == "alternate":
        turns = Path(words[-1])
        turns.write_text((turns.read_text() if turns.exists() else "") + ".")
        case = "right" if len(turns.read_text()) % 2 == 0 else "wrong"
    (home / "case").write_text(case)
    use_the_server(CALLS.get(case, []))
    names = ("auth.json", ".credentials.json", ".env", "opencode.db")
    act_out(words, [path for path in sorted(home.rglob("*")) if path.name in names])
    play(recording["runs"][case], "agent")
    sys.exit(recording["runs"][case]["exit_code"])
