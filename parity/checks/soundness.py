"""Whether a record can be trusted at all. Every check asks this first."""

import re

from parity.base.display import quote
from parity.model.artifact import Record

_SHORT_STDERR = 120
_NAMES_AN_ERROR = re.compile(r"^[\w.]{0,80}(error|exception|fatal|panic)", re.I | re.MULTILINE)
_OUTCOMES = {
    "timed_out": "timed out",
    "signaled": "was killed",
    "output_limit": "wrote more than limits.stream_bytes",
    "aborted": "broke its MCP session",
    "not_started": "did not run",
}


def unfinished(record: Record) -> str | None:
    """How the run went wrong, if it did not end by exiting."""
    if (reason := _OUTCOMES.get(record.outcome)) is None:
        return None
    if record.outcome == "timed_out":
        reason += f" after {record.duration_ms / 1000:.1f} s"
    return f"{reason} by {record.signal}" if record.signal else reason


def flaws(record: Record) -> list[str]:
    """Every reason why the record proves nothing."""
    reason = unfinished(record)
    if reason is None:
        return record.problems
    if record.problems:
        return [f"{reason}: {problem}{last_words(record)}" for problem in record.problems]
    return [reason + last_words(record)]


def run_flaws(record: Record) -> list[str]:
    """The flaws of the run itself, whatever the case then makes of its output."""
    if record.outcome == "exited":
        return record.raw.problems if record.raw else []
    return flaws(record)


def last_words(record: Record) -> str:
    """Its stderr; of a stack trace, from the line that names the error."""
    text = record.stderr_normalized
    cause = _NAMES_AN_ERROR.search(text) if len(text) > _SHORT_STDERR else None
    return f"; stderr: {quote(text[cause.start() :] if cause else text)}" if text else ""
