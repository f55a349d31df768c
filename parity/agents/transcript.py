"""What an agent did in one run, in terms that no agent owns."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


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


UNFINISHED = "it got no result"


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
