"""What helps to read a failed case: its output so far, and the logs of its services."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from parity.model.artifact import Artifact, Record
from parity.model.case import Case
from parity.model.findings import Finding

_MOST_LINES, _MOST_COLUMNS, _MOST_SKIPS = 24, 200, 5


def with_evidence(findings: Sequence[Finding], sides: Mapping[str, Artifact]) -> list[Finding]:
    """On the last finding of each case."""
    given, last = (
        [_with_its_line(finding, sides) for finding in findings],
        {finding.case: n for n, finding in enumerate(findings)},
    )
    for side, artifact in sides.items() if last else ():
        for record in (record for record in artifact.records if record.id in last):
            finding = given[last[record.id]]
            lines = tuple(_evidence(record, f" on {side}" * (len(sides) > 1)))
            lines += tuple(n for n in _skipped_before(artifact, record) if n not in finding.advice)
            if lines:
                given[last[record.id]] = replace(finding, advice=(*lines, *finding.advice))
    return given


def _with_its_line(finding: Finding, sides: Mapping[str, Artifact]) -> Finding:
    """Of a count: where the first of them is. A side that has none is not the one at fault."""
    if finding.kind != "fingerprint":
        return finding
    lines = {
        side: record.counted[finding.path]
        for side, artifact in sides.items()
        for record in artifact.records
        if record.id == finding.case and finding.path in record.counted
    }
    where = (f"On {side}, {line}" for side, line in lines.items())
    blamed = finding.sides or (tuple(lines) if len(lines) < len(sides) else ())
    return replace(finding, sides=blamed, advice=(*where, *finding.advice))


def _skipped_before(artifact: Artifact, record: Record) -> Iterator[str]:
    skipped: dict[str, list[Case]] = {}
    for case in artifact.sequence:
        if case.id == record.id:
            for earlier in skipped.get(case.chain, [])[-_MOST_SKIPS:] if case.chain else ():
                yield f"Skipped before it: {' '.join([*earlier.command, *earlier.args])}"
            return
        if case.skip:
            skipped.setdefault(case.chain, []).append(case)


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
