"""What passed between an agent and the server, read from the relay's logs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from parity.agents.transcript import UNFINISHED, Call, events, text_of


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
