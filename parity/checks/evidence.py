"""What helps to read a failed case: its output so far, and the logs of its services."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from parity.model.artifact import Artifact, Record
from parity.model.findings import Finding

_MOST_LINES, _MOST_COLUMNS = 24, 200


def with_evidence(findings: Sequence[Finding], sides: Mapping[str, Artifact]) -> list[Finding]:
    """On the last finding of each case."""
    given, last = list(findings), {finding.case: n for n, finding in enumerate(findings)}
    for side, artifact in sides.items() if last else ():
        for record in (record for record in artifact.records if record.id in last):
            if lines := tuple(_evidence(record, f" on {side}" * (len(sides) > 1))):
                finding = given[last[record.id]]
                given[last[record.id]] = replace(finding, advice=(*lines, *finding.advice))
    return given


def was_cut_short(record: Record) -> bool:
    return record.outcome == "timed_out" or record.cause == "dialog"


def _evidence(record: Record, where: str) -> Iterator[str]:
    texts = {f"The log of the service {name}{where}": log for name, log in record.logs.items()}
    if was_cut_short(record):
        streams = {"output": record.stdout_normalized, "stderr": record.stderr_normalized}
        texts = {f"Its {name} so far{where}": text for name, text in streams.items()} | texts
    for title, text in texts.items():
        if lines := text.rstrip().splitlines():
            yield f"{title}:"
            yield from ["| ..."] * (len(lines) > _MOST_LINES)
            yield from (f"| {line[-_MOST_COLUMNS:]}" for line in lines[-_MOST_LINES:])
