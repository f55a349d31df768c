"""What a run will do, settled before anything starts."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from parity.base.cache import digest
from parity.base.commandline import join
from parity.base.errors import ParityError
from parity.base.flags import as_words
from parity.model.artifact import Artifact, Selection, Shard
from parity.model.case import Case
from parity.model.finding import Finding
from parity.report import rerun
from parity.report.model import Report, Row, Status, Table
from parity.run.secrets import Secrets
from parity.suite.load import load_suite
from parity.suite.model import Suite
from parity.suite.project import Project, SuiteName, find_project, locate_suite
from parity.suite.select import choose, parse_shard, shard_positions
from parity.targets.resolve import NamedTarget

_MOST_RERUN = 20


@dataclass(frozen=True)
class RunOptions:
    suite: SuiteName = None
    cli_command: Annotated[str | None, "The CLI to run: a path, or a command line."] = None
    checkout: Annotated[Path | None, "A source checkout to run."] = None
    package: Annotated[str | None, "An npm package to install privately and run."] = None
    cli_version: Annotated[str | None, "The value of <VERSION>."] = None
    platform: Annotated[str | None, "`windows` runs the CLI under Wine, on Linux."] = None
    case: Annotated[list[str], "Run this case."] = field(default_factory=list)
    group: Annotated[list[str], "Run this group."] = field(default_factory=list)
    var: Annotated[list[str], "KEY=VALUE, for <var:KEY>."] = field(default_factory=list)
    jobs: Annotated[int | None, "Cases at once; one per core by default."] = None
    timeout: Annotated[float | None, "Seconds for each case, in place of the suite's."] = None
    dry_run: Annotated[bool, "List what would run, and run nothing."] = False
    keep: Annotated[bool, "Keep the sandboxes, under .parity/kept/."] = False


@dataclass(frozen=True)
class Plan:
    task: str
    options: RunOptions
    named: NamedTarget
    project: Project
    suite: Suite
    cases: list[Case]
    selection: Selection

    @property
    def narrows_a_sweep(self) -> bool:
        return _narrows_a_sweep(self.suite, self.options)

    def rerun(self, cases: Sequence[str], *extra: str) -> str:
        """The same run, of just these cases where they are few."""
        options, declared = self.options, [case for case in cases if case in self.suite.origins]
        if 0 < len(declared) <= _MOST_RERUN:
            options = dataclasses.replace(options, case=declared, group=[])
        line = rerun.command(self.task, [*as_words(options), *extra])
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
    named = NamedTarget(options.cli_command, options.checkout, options.package)
    project = find_project()
    suite = load_suite(locate_suite(project, options.suite), variables_of(options.var))
    cases, filtered = choose(suite, options.case, options.group, live=live)
    selection = Selection(filtered or _narrows_a_sweep(suite, options), options.case, options.group)
    if shard:
        index, count = parse_shard(shard)
        positions = shard_positions(cases, index, count)
        selection.shard = Shard(index, count, positions, digest([case.id for case in cases]))
        cases = [cases[position] for position in positions]
    if options.timeout:
        cases = [replace(case, timeout=options.timeout) for case in cases]
    return Plan(task, options, named, project, suite, cases, selection)


def _narrows_a_sweep(suite: Suite, options: RunOptions) -> bool:
    """`--var` on a sweep's variable runs that one value."""
    variables = variables_of(options.var)
    return any(case.sweep and case.sweep.var in variables for case in suite.cases)


def subject_of(artifact: Artifact) -> str:
    remarks = [artifact.caveat] * bool(artifact.caveat) + ["under Wine"] * bool(artifact.emulator)
    on_platform = artifact.label == artifact.platform_name
    subject = f"{artifact.suite} on {artifact.platform_name}"
    remarks = [f"labelled {artifact.label}"] * (not on_platform) + remarks
    return f"{subject} ({'; '.join(remarks)})" if remarks else subject


def variables_of(flags: Sequence[str]) -> dict[str, str]:
    pairs = [flag.partition("=") for flag in flags]
    for key, equals, value in pairs:
        if not (key and equals):
            raise ParityError(f"--var {key + equals + value!r} is not KEY=VALUE.")
    return {key: value for key, _, value in pairs}
