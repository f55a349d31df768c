"""Run live cases, or hold two builds against each other."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from parity.base import platforms
from parity.base.commandline import join
from parity.base.errors import ParityError
from parity.base.files import shown
from parity.base.flags import as_words
from parity.checks.drift import check_builds, undeclared_json_findings, unread_json
from parity.model.artifact import STREAMS, Artifact, refuse_mixed_targets
from parity.model.findings import Finding
from parity.pipeline.gather import Side, gather
from parity.pipeline.plan import Plan, RunOptions, make_plan
from parity.process.launch import exit_or_outcome
from parity.report.model import Report, Table, by_case
from parity.report.text import finding_lines
from parity.store.artifacts import write_artifact
from parity.suite.model import Suite
from parity.targets import resolve
from parity.targets.checkout import checkout_of
from parity.targets.model import Target

_MOST_ROWS = 60
_EXAMPLES = 3


@dataclass(frozen=True)
class OldTarget:
    compare: Annotated[str | None, "The old build: a path, or a command line."] = None
    compare_ref: Annotated[str | None, "Build the old side from this git ref."] = None
    compare_package: Annotated[str | None, "Install the old side from this package."] = None


def drift(options: RunOptions, old_build: OldTarget) -> Report:
    old_flags = as_words(old_build)
    if len(old_flags) > 2:
        raise ParityError(f"{' and '.join(old_flags[::2])} each name the old build. Pass one.")
    plan = make_plan("drift", options, live=True)
    shared = [case for case in plan.cases if not case.new_only]
    if old_flags and not shared and not plan.selection.filtered:
        raise ParityError("every case is new_only, so there is nothing to compare.")
    if options.dry_run:
        return plan.dry_run()
    target = resolve.resolve_target(plan.project, plan.suite, options, options.platform)
    with _old_target(plan, old_build) as old_target:
        if old_target:
            refuse_mixed_targets({"old": old_target.kind, "new": target.kind})
        folder, platform = plan.project.new_folder("drift"), options.platform
        label = "new" if old_target else None
        sides = [
            Side(target, plan.cases, platform, label, options.cli_version, folder / "sandboxes")
        ]
        if old_target:  # --cli-version is not the old build's
            sides.insert(
                0, Side(old_target, shared, platform, "old", None, folder / "old/sandboxes")
            )
        *olds, new = gather(plan, *sides)
    findings = [*(new.baseline or ()), *undeclared_json_findings(new)]
    for old in olds:
        findings += check_builds(old, new, {case.id for case in plan.cases if case.stable})
    report = plan.report(new, findings)
    report.warnings += unread_json(new)
    for old in olds:
        _write_logs(folder / "old", old, old.baseline or ())
        write_artifact(folder / "old" / "artifact.json", old)
        _describe_builds(report, old, new)
    _write_logs(folder, new, findings)
    write_artifact(folder / "artifact.json", new)
    if (summary := _sweep_summary(plan.suite, new, set(report.failed_cases))).rows:
        report.tables = [report.grid(_MOST_ROWS), summary]
    report.notes.append(f"Logs: {shown(folder)}")
    report.rerun = plan.rerun(report.failed_cases, *old_flags)
    return report


@contextmanager
def _old_target(plan: Plan, old: OldTarget) -> Iterator[Target | None]:
    project, suite = plan.project, plan.suite
    if old.compare_ref:
        source = plan.options.checkout or resolve.default_checkout(project, suite) or project.root
        with checkout_of(old.compare_ref, source) as folder:
            if platforms.needs_wine(plan.options.platform):
                yield resolve.for_wine(project, suite, folder)
            else:
                yield resolve.from_checkout(project, suite, folder, prepare=True)
    elif old.compare_package:
        yield resolve.from_package(project, suite, old.compare_package)
    elif old.compare:
        target = resolve.from_command_line(project, suite, old.compare, elsewhere=True)
        # `python -m` would look in the working folder first, which may be the project's.
        safe = {"PYTHONSAFEPATH": "1"} if target.argv[1:2] == ("-m",) else {}
        yield dataclasses.replace(target, env={**target.env, **safe})
        if names := resolve.borrows_the_source(suite):
            plan.notes.append(f"The old build ran without <ROOT> in {', '.join(names)}.")
    else:
        yield None


def _describe_builds(report: Report, old: Artifact, new: Artifact) -> None:
    assert old.target and new.target
    for label, target in ("Old", old.target), ("New", new.target):
        identity = target.commit or target.version
        report.notes.append(f"{label}: {join(target.command)}" + f" ({identity})" * bool(identity))
    if old.target.command == new.target.command:
        report.warnings.append("the old and the new build are the same command")
    if alone := len(new.records) - len(old.records):
        report.notes.append(f"new_only: {alone:,} of the cases did not run on the old build.")


def _write_logs(folder: Path, artifact: Artifact, findings: Sequence[Finding]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    failures = by_case(findings)
    for record in artifact.records:
        assert record.raw is not None
        for stream in STREAMS:
            (folder / f"{record.id}.{stream}").write_bytes(getattr(record.raw, stream).to_bytes())
        ending = exit_or_outcome(record.outcome, record.exit_code)
        lines = [line for finding in failures.get(record.id, ()) for line in finding_lines(finding)]
        text = "\n".join([f"{'FAIL' if lines else 'ok'}: {ending}", *lines, ""])
        (folder / f"{record.id}.validation").write_bytes(text.encode())


def _sweep_summary(suite: Suite, artifact: Artifact, failed: set[str]) -> Table:
    swept = {case.id for case in suite.cases if case.sweep}
    groups: dict[tuple[str, str, str, str], list[str]] = {}
    for record in artifact.records:
        if record.id in swept:
            sweep = suite.origins[record.id].id
            outcome = exit_or_outcome(record.outcome, record.exit_code)
            code = record.failure.code if record.failure else ""
            key = sweep, outcome.replace("_", " "), code, "FAIL" if record.id in failed else "pass"
            groups.setdefault(key, []).append(record.id.removeprefix(f"{sweep}."))
    ordered = sorted(groups.items(), key=lambda group: (group[0][0], -len(group[1])))
    return Table(
        ["sweep", "outcome", "error code", "result", "runs", "for example"],
        [[*key, f"{len(values):,}", ", ".join(values[:_EXAMPLES])] for key, values in ordered],
    )
