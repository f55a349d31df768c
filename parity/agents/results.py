"""Trials as pass rates and findings, and as kept files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

from parity import jsontext
from parity.agents.trial import Trial
from parity.files import write_atomic
from parity.findings import Finding
from parity.report.model import Report, Row, Status, Table


class Results:
    """With a folder, each trial is written as it ends, so an interrupt keeps those before it."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._lock = folder, Lock()
        self._trials: list[Trial] = []
        self._lines: list[bytes] = []

    def add(self, trial: Trial, version: str, model: str | None) -> None:
        line = {
            "agent": trial.agent,
            "version": version,
            "model": model,
            "case": trial.case,
            "run": trial.run,
            "verdict": trial.verdict.kind,
            "detail": trial.verdict.detail,
            "seconds": round(trial.seconds, 1),
        }
        with self._lock:
            self._trials.append(trial)
            if self._folder:
                for name, text in trial.streams.items():
                    path = self._folder / trial.agent / f"{trial.case}.{trial.run}.{name}"
                    write_atomic(path, text.encode())
                self._lines.append(jsontext.dump(line | trial.facts) + b"\n")
                write_atomic(self._folder / "results.jsonl", b"".join(self._lines))

    def report(self, subject: str, agents: Sequence[str], cases: Sequence[str]) -> Report:
        """A case fails on an agent only if every run did. Fewer failures are a warning."""
        report, rates = Report("agents", subject, agents), []
        for case in cases:
            statuses: list[Status] = []
            cells = []
            for agent in agents:
                runs = [t for t in self._trials if (t.agent, t.case) == (agent, case)]
                failed = [trial.verdict for trial in runs if trial.verdict.kind != "pass"]
                kinds = Counter(verdict.kind for verdict in failed)
                cells.append(f"{len(runs) - len(failed)}/{len(runs)} {', '.join(kinds)}".strip())
                statuses.append("FAIL" if len(failed) == len(runs) else "pass")
                for kind, times in kinds.items():
                    detail = next(verdict.detail for verdict in failed if verdict.kind == kind)
                    text = f"{kind} in {times} of {len(runs)} runs" if len(runs) > 1 else kind
                    finding = Finding(agent, case, "", f"{text}: {detail}", sides=(agent,))
                    if statuses[-1] == "FAIL":
                        report.findings.append(finding)
                    else:
                        report.warnings.append(finding.message)
            seconds = sum(trial.seconds for trial in self._trials if trial.case == case)
            report.rows.append(Row(case, statuses, seconds))
            rates.append([case, *cells])
        report.tables = [Table(["case", *agents], rates)]
        return report
