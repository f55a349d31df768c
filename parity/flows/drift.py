"""drift: run live cases, and optionally hold the build against an older one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from parity.artifact.model import Artifact
from parity.artifact.store import write_artifact
from parity.checks.builds import check_builds, undeclared_json_findings
from parity.errors import ParityError
from parity.files import shown
from parity.flows.gather import open_build, run_builds
from parity.flows.plan import Plan, make_plan
from parity.options import OldBuild, RunOptions, as_words
from parity.report.logs import write_logs
from parity.report.model import Report
from parity.report.sweeps import sweep_summary
from parity.target.model import Target
from parity.target.ref import checkout_of
from parity.target.resolve import (
    default_checkout,
    from_checkout,
    from_command_line,
    from_package,
    resolve_target,
)
from parity.words import join

_MOST_ROWS = 60


def drift(options: RunOptions, old_build: OldBuild) -> Report:
    old_flags = as_words(old_build)
    if len(old_flags) > 2:
        raise ParityError(f"{' and '.join(old_flags[::2])} each name the old build. Pass one.")
    plan = make_plan("drift", options, live=True)
    shared = [case for case in plan.cases if not case.new_only]
    if old_flags and not shared and not plan.selection.filtered:
        raise ParityError("every case is new_only, so there is nothing to compare.")
    if options.dry_run:
        return plan.dry_run()
    with ExitStack() as stack:
        target = resolve_target(plan.project, plan.suite, options)
        old_target = stack.enter_context(_old_target(plan, old_build))
        if old_target and (old_target.kind == "stand-in") != (target.kind == "stand-in"):
            raise ParityError(
                "one build is the stand-in and the other is real. Name a real target."
            )
        folder = plan.project.new_folder("drift")
        builds = []
        if old_target:
            kept = folder / "old" / "sandboxes"
            builds.append(stack.enter_context(open_build(plan, old_target, old=True, keep_in=kept)))
            builds[0].cases = shared
        label = "new" if old_target else None
        kept = folder / "sandboxes"
        builds.append(stack.enter_context(open_build(plan, target, label=label, keep_in=kept)))
        *olds, new = run_builds(plan, builds)
    findings = [*(new.baseline or ()), *undeclared_json_findings(new)]
    for old in olds:
        findings += check_builds(old, new, {case.id for case in plan.cases if case.stable})
    report = plan.report(new, findings)
    for old in olds:
        write_logs(folder / "old", old, old.baseline or ())
        write_artifact(folder / "old" / "artifact.json", old)
        _describe_builds(report, old, new)
    write_logs(folder, new, findings)
    write_artifact(folder / "artifact.json", new)
    if (summary := sweep_summary(plan.suite, new, set(report.failed_cases))).rows:
        report.tables = [report.grid(_MOST_ROWS), summary]
    report.notes.append(f"Logs: {shown(folder)}")
    report.rerun = plan.rerun(report.failed_cases, *old_flags)
    return report


@contextmanager
def _old_target(plan: Plan, old: OldBuild) -> Iterator[Target | None]:
    project, suite = plan.project, plan.suite
    if old.compare_ref:
        source = plan.options.checkout or default_checkout(project, suite) or project.root
        with checkout_of(old.compare_ref, source) as folder:
            yield from_checkout(project, suite, folder, prepare=True)
    elif old.compare_package:
        yield from_package(project, suite, old.compare_package)
    else:
        yield from_command_line(project, suite, old.compare) if old.compare else None


def _describe_builds(report: Report, old: Artifact, new: Artifact) -> None:
    assert old.target and new.target
    for label, target in ("Old", old.target), ("New", new.target):
        identity = target.commit or target.version
        report.notes.append(f"{label}: {join(target.command)}" + f" ({identity})" * bool(identity))
    if old.target.command == new.target.command:
        report.warnings.append("the old and the new build are the same command")
    if alone := len(new.cases) - len(old.cases):
        report.notes.append(f"new_only: {alone:,} of the cases did not run on the old build.")
