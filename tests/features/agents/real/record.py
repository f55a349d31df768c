"""`python -m tests.features.agents.real.record` renews the recordings that other tests replay.

They are the real agents' output against the scripted model, cut down to the events and keys that
tell of calls, answers and errors.
"""

import json
import re
import tempfile
from pathlib import Path

from parity.features.agents.transcript import events
from tests.features.agents import quotes
from tests.features.agents.real.install import NAMES, installed
from tests.features.agents.real.lab import Lab

RECORDINGS = Path(__file__).parents[1] / "recordings"
WHOLE = {"input", "args", "arguments"}
KEYS = WHOLE | {
    "type", "subtype", "mcp_servers", "name", "status", "message", "messages", "content", "id",
    "tool_use_id", "is_error", "result", "text", "item", "server", "tool", "error", "data", "part",
    "state", "output", "role", "toolCallId", "toolName", "isError", "stopReason", "errorMessage",
    "tool_calls", "tool_call_id", "function",
}  # fmt: skip
SKIPPED_EVENTS = ("message_start", "message_update", "turn_end", "agent_end")


def is_prose(value):
    """A prompt, or a warning about the scripted model's name."""
    if not isinstance(value, dict):
        return False
    message, item = value.get("message"), value.get("item", {})
    inner = value.get("type") == "message_end" and message["role"] in ("system", "user")
    prompt = value.get("role") in ("system", "user") and "type" not in value and "id" in value
    return inner or prompt or item.get("type") == "error" or value.get("type") in SKIPPED_EVENTS


def trimmed(value):
    if isinstance(value, dict):
        return {k: v if k in WHOLE else trimmed(v) for k, v in value.items() if k in KEYS}
    if isinstance(value, list):
        return [trimmed(item) for item in value if not is_prose(item)]
    if isinstance(value, str) and value.startswith("<untrusted_tool_result"):
        return "\n".join(re.findall(r"^[<{].*", value, re.MULTILINE))
    return value


def stream_of(name, text):
    """A list of events, or of plain lines."""
    if name.endswith("stderr"):
        return re.findall("required MCP servers failed to initialize: quotes", text)[:1]
    return trimmed(list(events(text))) or text.strip().split("\n")[-1:]


def record(agent, folder):
    lab, runs = Lab(folder, agent), {}
    dead = quotes.agent_case("dead", quotes.script(quotes.QUOTE), calls=[quotes.QUOTE])
    for tables in [quotes.settings(), *quotes.TABLES], [quotes.settings(DIE="1"), dead]:
        lab.suite(*tables, command=quotes.SERVER)
        lab.agents("--keep").expect(1)
        kept, results = quotes.kept(lab)
        for result in results:
            files = sorted((kept / agent).glob(f"{result['case']}.1.*"))
            streams = {file.name.partition(".1.")[2]: file.read_text() for file in files}
            runs[result["case"]] = {"exit_code": result["exit_code"]} | {
                name: lines
                for name, text in streams.items()
                if not name.startswith(("serve", "mcp-")) and any(lines := stream_of(name, text))
            }
    version = lab.run(*lab.offline(installed(agent), "--version")).expect(0).out.split("\n")[0]
    return {"version": version, "runs": runs}


def as_text(recording):
    """JSON, with one event on each line."""

    def stream(value):
        if not isinstance(value, list):
            return json.dumps(value)
        return "[\n" + ",\n".join(f"    {json.dumps(line)}" for line in value) + "\n  ]"

    runs = (
        f' "{case}": {{\n' + ",\n".join(f'  "{k}": {stream(v)}' for k, v in run.items()) + "\n }"
        for case, run in recording["runs"].items()
    )
    head = f'{{"version": {json.dumps(recording["version"])}, "runs": {{\n'
    return head + ",\n".join(runs) + "\n}}\n"


if __name__ == "__main__":
    RECORDINGS.mkdir(exist_ok=True)
    for name in NAMES:
        with tempfile.TemporaryDirectory() as scratch:
            text = as_text(record(name, Path(scratch)))
        assert scratch not in text, f"the recording of {name} holds a path"
        (RECORDINGS / f"{name}.json").write_text(text)
