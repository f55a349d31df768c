"""One command to run, and how it ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Literal

Outcome = Literal[
    "exited", "timed_out", "signaled", "output_limit", "aborted", "not_started", "skipped"
]
MARKER = "PARITY_SANDBOX"  # every process of a case inherits it
POLL_SECONDS = 0.05
# After the CLI exits, how long a child may hold its streams before it is ended.
LINGER_SECONDS = 0.3
LEFT_A_CHILD = "left a child process running, which was ended"


class Stopped(Exception):
    """The whole run was interrupted."""


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    cwd: str
    env: Mapping[str, str]
    timeout: float
    stdin: bytes = b""
    max_bytes: int = 2**26
    stop: Event = field(default_factory=Event)


@dataclass
class Finished:
    outcome: Outcome
    exit_code: int | None = None
    stdout: bytes = b""
    stderr: bytes = b""
    signal: str | None = None
    seconds: float = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def exit_or_outcome(outcome: Outcome, exit_code: int | None) -> str:
    """`exit 3`, or how a command ended that has no exit code."""
    return f"exit {exit_code}" if outcome == "exited" else outcome
