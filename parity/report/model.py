"""What a task found, before it is given a format, and the command that reruns it."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from parity.base.commandline import join
from parity.base.display import count
from parity.base.files import shown
from parity.base.secrets import SECRETS
from parity.model.artifact import Record
from parity.model.findings import Finding
from parity.suite.model import Suite

Status = Literal["pass", "FAIL", "skip", "xfail", "-", "unsteady"]  # "-": not tried
SESSION_VARIABLE = "PARITY_SESSION"  # a session's name, with TASK in place of the task's


class Row(NamedTuple):
    case: str
    statuses: Sequence[Status]  # one for each of the report's columns
    seconds: float = 0
    line: int = 1  # in the report's source
    source: Path | None = None  # in place of the report's

    @property
    def skipped(self) -> bool:
        return all(status in ("skip", "-") for status in self.statuses)


class Table(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass
class Report:
    task: str
    subject: str  # what was checked, such as "npm on linux"
    columns: Sequence[str] = ()
    rows: list[Row] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)  # shown in place of the grid on a terminal
    source: Path | None = None  # the file that annotations point into
    rerun: str = ""  # the command that reruns or mends what failed
    rerun_label: str = "Rerun"
    unit: str = "case"
    has_told_its_rows: bool = False  # on the terminal, as they came
    checked: bool = True  # False for a dry run, which must not read as a pass
    unchecked_word: str = "LISTED"  # the verdict, then

    @classmethod
    def of_dry_run(cls, task: str, suite: str, table: Table) -> "Report":
        subject = f"{suite}, a dry run: nothing was run or checked"
        return cls(task, subject, tables=[table], checked=False)

    def point_at(self, suite: Suite) -> None:
        """Each row gets its line, and a finding in an example says where that is."""
        self.source, origins = suite.path, suite.origins
        self.rows = [
            row._replace(line=o.line, source=o.path) if (o := origins.get(row.case)) else row
            for row in self.rows
        ]
        self.findings = [
            replace(found, text=f"{found.text}, at {shown(o.path)}:{o.line}")
            if (o := origins.get(found.case)) and o.path
            else found
            for found in self.findings
        ]

    @property
    def passed(self) -> bool:
        return not self.findings

    @property
    def failed_cases(self) -> list[str]:
        return list(dict.fromkeys(finding.case for finding in self.findings if finding.case))

    @property
    def summary(self) -> str:
        failed = set(self.failed_cases)
        rows = [row for row in self.rows if not row.skipped or row.case in failed]
        parts = []
        expected = sum("xfail" in row.statuses and row.case not in failed for row in rows)
        if self.rows:
            held = sum(row.case not in failed for row in rows) - expected
            parts.append(f"{held:,} of {count(len(rows), self.unit)} held")
        parts += [f"{expected:,} failed as expected"] if expected else []
        if skipped := len(self.rows) - len(rows):
            parts.append(f"{skipped:,} skipped")
        for items, noun in (self.findings, "finding"), (self.warnings, "warning"):
            parts += [count(len(items), noun)] if items else []
        word = "FAILED" if not self.passed else "PASSED" if self.checked else self.unchecked_word
        verdict = f"{word} {self.task}: {self.subject}"
        return f"{verdict}: {', '.join(parts)}" if parts else verdict

    def grid(self, most_rows: int | None = None) -> Table:
        """Case by column. Past `most_rows`, only the cases that failed."""
        rows = self.rows
        if most_rows is not None and len(rows) > most_rows:
            failed = set(self.failed_cases)
            rows = [row for row in rows if row.case in failed][:most_rows]
        return Table([self.unit, *self.columns], [[row.case, *row.statuses] for row in rows])


def status_of(record: Record) -> Status:
    """Of a case that has no finding."""
    return "skip" if record.outcome == "skipped" else "xfail" if record.stands_aside else "pass"


def by_case(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    grouped: dict[str, list[Finding]] = {}
    for finding in findings:
        grouped.setdefault(finding.case, []).append(finding)
    return grouped


def task_line(task: str, args: Sequence[str] = ()) -> str:
    """Spelled the way the user came in."""
    args = SECRETS.in_json(list(args))
    if session := os.environ.get(SESSION_VARIABLE):
        return join(["nox", "-s", session.replace("TASK", task), *(["--", *args] if args else [])])
    program = Path(sys.argv[0])
    by_invoke = program.stem in ("inv", "invoke") or program.parent.name == "invoke"
    return join(["invoke" if by_invoke else "parity", task, *args])
