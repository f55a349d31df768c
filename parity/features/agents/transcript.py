"""What happened in one run, by the agent's account and by the tap's logs."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

UNFINISHED = "it got no result"


@dataclass
class Call:
    tool: str
    arguments: Any
    error: str | None = None  # why it was denied or failed
    ours: bool = True  # False for one of the agent's own tools
    exact_name: bool = False  # the server's own spelling, and not an agent's

    def is_of(self, listed: str) -> bool:
        """Some agents show `get-sum` as `get_sum`."""
        mangled = re.sub(r"[^\w-]", "_", listed), re.sub(r"\W", "_", listed)
        return self.ours and (self.tool == listed or (not self.exact_name and self.tool in mangled))


@dataclass
class Transcript:
    calls: list[Call] = field(default_factory=list)
    answer: str = ""
    model_error: str = ""
    server_error: str = ""


def call_of(name: str, prefix: str, arguments: Any, error: str | None = UNFINISHED) -> Call:
    """A call by the name that the agent shows, which for the server's tools has a prefix."""
    return Call(name.removeprefix(prefix), arguments, error, name.startswith(prefix))


def events(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects among the lines. Wrappers and warnings add other lines."""
    for line in output.split("\n"):
        try:
            event = json.loads(line)
        except ValueError:
            continue
        if isinstance(event, dict):
            yield event


def text_of(content: Any) -> str:
    """The text of a string, or of a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")


@dataclass
class Traffic:
    started: bool = False
    listed_after: float | None = None  # seconds from the server's start to its list of tools
    calls: list[Call] = field(default_factory=list)
    stderr: str = ""


def read_traffic(folder: Path) -> Traffic:
    traffic = Traffic()
    for log in sorted(folder.glob("*.stderr")):  # an agent may start its server more than once
        traffic.started = True
        traffic.stderr += log.read_bytes().decode(errors="backslashreplace")
        received = _frames(log.with_suffix(".received"))
        replies = {str(f.get("id")): (at, f) for at, f in received if "method" not in f}
        for _, request in _frames(log.with_suffix(".sent")):
            at, reply = replies.get(str(request.get("id")), (0, {}))
            if request.get("method") == "tools/list" and "result" in reply:
                traffic.listed_after = traffic.listed_after or at
            elif request.get("method") == "tools/call":
                params = request["params"]
                arguments = params.get("arguments") or {}
                traffic.calls.append(
                    Call(params["name"], arguments, _error(reply), exact_name=True)
                )
    return traffic


def _frames(log: Path) -> Iterator[tuple[float, dict[str, Any]]]:
    for line in log.read_bytes().split(b"\n") if log.exists() else ():
        seconds, _, frame = line.decode(errors="replace").partition(" ")
        yield from ((float(seconds), event) for event in events(frame))


def _error(reply: dict[str, Any]) -> str | None:
    result = reply.get("result")
    if not isinstance(result, dict):
        error = reply.get("error")
        return str(error.get("message", error)) if isinstance(error, dict) else UNFINISHED
    if result.get("resultType") == "input_required":
        return "the server asked for more input"
    if not result.get("isError"):
        return None
    try:
        return text_of(result.get("content")) or "a tool error"
    except (AttributeError, LookupError, TypeError):
        return "a tool error"
