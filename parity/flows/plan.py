"""What a run will do, settled before anything starts."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from parity.artifact.model import Artifact, Selection, Shard
from parity.cache import digest
from parity.findings import Finding
from parity.options import RunOptions
from parity.project import Project, find_project
from parity.report import rerun
from parity.report.model import STAND_IN, Report, Row, Status, Table
from parity.run.secrets import Secrets
from parity.suite.load import load_suite
from parity.suite.locate import locate_suite
from parity.suite.model import Case, Suite
from parity.suite.select import choose, parse_shard, shard_positions
from parity.target.resolve import check_one_target
from parity.words import join


@dataclass(frozen=True)
class Plan:
    task: str
    options: RunOptions
    project: Project
    suite: Suite
    cases: list[Case]
    selection: Selection

    @property
    def narrows_a_sweep(self) -> bool:
        return _narrows_a_sweep(self.suite, self.options)

    def rerun(self, cases: Sequence[str], *extra: str) -> str:
        declared = [case for case in cases if case in self.suite.origins]
        line = rerun.for_cases(self.task, self.options, declared, *extra)
        return Secrets(self.suite.cases).in_text(line)

    def report(self, artifact: Artifact, findings: list[Finding]) -> Report:
        """The report of a check on one artifact."""
        failed = {finding.case for finding in findings}
        report = Report(self.task, subject_of(artifact), [artifact.label], findings=findings)
        for record in artifact.cases:
            status: Status = "skip" if record.outcome == "skipped" else "pass"
            origin = self.suite.origins.get(record.id)
            statuses: list[Status] = ["FAIL" if record.id in failed else status]
            line = origin.line if origin else 1
            report.rows.append(Row(record.id, statuses, record.duration_ms / 1000, line))
            report.warnings += [f"{record.id} {note}" for note in record.notes]
        target = artifact.target
        if target and target.version_source == "self-reported":
            report.notes.append(f"<VERSION> is {target.version}, as the CLI itself reports it.")
        report.source = self.suite.path
        report.rerun = self.rerun(report.failed_cases)
        return report

    def dry_run(self) -> Report:
        mask = Secrets(self.suite.cases).in_text
        rows = [
            [case.id, mask(join(case.args)), case.fixture, ", ".join(case.groups)]
            for case in self.cases
        ]
        table = Table(["case", "arguments", "fixture", "groups"], rows)
        return Report.of_dry_run(self.task, self.suite.name, table)


def make_plan(
    task: str, options: RunOptions, *, shard: str | None = None, live: bool = False
) -> Plan:
    check_one_target(options)
    project = find_project()
    suite = load_suite(locate_suite(project, options.suite), options.variables)
    cases, filtered = choose(suite, options.case, options.group, live=live)
    selection = Selection(filtered or _narrows_a_sweep(suite, options), options.case, options.group)
    if shard:
        index, count = parse_shard(shard)
        positions = shard_positions(cases, index, count)
        selection.shard = Shard(index, count, positions, digest([case.id for case in cases]))
        cases = [cases[position] for position in positions]
    if options.timeout:
        cases = [replace(case, timeout=options.timeout) for case in cases]
    return Plan(task, options, project, suite, cases, selection)


def _narrows_a_sweep(suite: Suite, options: RunOptions) -> bool:
    """`--var` on a sweep's variable runs that one value."""
    variables = options.variables
    return any(case.sweep and case.sweep.var in variables for case in suite.cases)


def subject_of(artifact: Artifact) -> str:
    remarks = [STAND_IN] * artifact.is_stand_in + ["under Wine"] * bool(artifact.emulator)
    on_platform = artifact.label == artifact.platform_name
    subject = f"{artifact.suite} on {artifact.platform_name}"
    remarks = [f"labelled {artifact.label}"] * (not on_platform) + remarks
    return f"{subject} ({'; '.join(remarks)})" if remarks else subject
