"""A drift run's files for each case: its two streams, and its verdict."""

from collections.abc import Sequence
from pathlib import Path

from parity.artifact.model import STREAMS, Artifact, exit_or_outcome
from parity.findings import Finding
from parity.report.model import by_case
from parity.report.terminal import finding_lines


def write_logs(folder: Path, artifact: Artifact, findings: Sequence[Finding]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    failures = by_case(findings)
    for record in artifact.cases:
        assert record.raw is not None
        for stream in STREAMS:
            (folder / f"{record.id}.{stream}").write_bytes(getattr(record.raw, stream).to_bytes())
        ending = exit_or_outcome(record.outcome, record.exit_code)
        lines = [line for finding in failures.get(record.id, ()) for line in finding_lines(finding)]
        text = "\n".join([f"{'FAIL' if lines else 'ok'}: {ending}", *lines, ""])
        (folder / f"{record.id}.validation").write_bytes(text.encode())
