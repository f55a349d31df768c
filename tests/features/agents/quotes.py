"""A suite for the quote server. Its prompts are scripts, which only a scripted model obeys."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from tests.support.workspace import toml

SERVER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("quote_server.py"))]
QUOTE = {"tool": "get-quote", "arguments": {"symbol": "ACME"}}
UNKNOWN = {"tool": "get-quote", "arguments": {"symbol": "NOPE"}}
LIST = {"tool": "list_symbols", "arguments": {}}
LOGIN = "dummy-login-0123456789abcdef"
_FAR_OFF = 4102444800000
_OAUTH = {"type": "oauth", "access": LOGIN, "refresh": LOGIN, "expires": _FAR_OFF}
DATABASE = ".local/share/opencode/opencode.db"
LOGINS = {
    ".claude/.credentials.json": {
        "claudeAiOauth": {"accessToken": LOGIN, "expiresAt": _FAR_OFF, "scopes": ["user:inference"]}
    },
    ".codex/auth.json": {"OPENAI_API_KEY": LOGIN},
    ".pi/agent/auth.json": {"anthropic": _OAUTH},
    ".hermes/auth.json": {"version": 1, "providers": {"nous": {"access_token": LOGIN}}},
    ".local/share/opencode/auth.json": {"anthropic": {"type": "api", "key": LOGIN}},
}


def script(*calls, **further):
    return f"SCRIPT {json.dumps({'calls': calls, **further})} END"


def agent_case(case_id, prompt, **keys):
    table = {"id": case_id, "prompt": prompt} | keys
    return "[[agent_case]]\n" + "".join(f"{key} = {toml(value)}\n" for key, value in table.items())


def settings(**env):
    return f'[agents]\nserver = "quotes"\nenv = {toml({"PRICE": "42"} | env)}\nlive.env = {{}}\n'


# Each with the verdict that it must get. The recordings are of these.
CASES = {
    "right": (script(LIST, QUOTE), {"calls": [QUOTE, LIST], "answer": ["costs 42"]}, "pass"),
    "wrong": (script(LIST), {"calls": [QUOTE]}, "wrong tool"),
    "failing": (script(UNKNOWN), {"calls": [UNKNOWN]}, "failed call"),
    "refused": (script(status=400), {"calls": [QUOTE]}, "model error"),
}
TABLES = [agent_case(name, prompt, **keys) for name, (prompt, keys, _) in CASES.items()]


def log_in(home):
    for name, content in LOGINS.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(json.dumps(content))


def log_in_to_database(path):
    """Add a dummy login to an opencode 2 database."""
    columns = "id, integration_id, label, value, time_created, time_updated"
    row = "cred_1", "anthropic", "dummy", json.dumps({"type": "key", "key": LOGIN}), 1, 1
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE IF NOT EXISTS credential ({columns})")
        database.execute(f"INSERT INTO credential ({columns}) VALUES (?, ?, ?, ?, ?, ?)", row)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holding_a_login(*folders):
    files = (item for folder in folders for item in contents(folder).items())
    return [path for path, content in files if LOGIN.encode() in content]


def kept(space):
    """The newest kept folder, and its results."""
    folder = max((space.root / ".parity/agents").iterdir())
    lines = (folder / "results.jsonl").read_text(encoding="utf-8").splitlines()
    return folder, [json.loads(line) for line in lines]
