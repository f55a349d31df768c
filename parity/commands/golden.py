"""Check every case's exact output against its golden file."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from parity.base import platforms
from parity.base.errors import ParityError
from parity.base.files import shown
from parity.checks.baseline import run_flaws
from parity.model.case import Case
from parity.model.findings import Finding, differing
from parity.observe.observation import Observation
from parity.pipeline.gather import run_or_read
from parity.pipeline.plan import Plan, RunOptions, make_plan
from parity.report.model import Report
from parity.store.goldens import Goldens


def golden(
    options: RunOptions,
    update: Annotated[bool, "Write the goldens that changed, as UPDATE_GOLDEN=1 does."],
    from_artifact: Annotated[Path | None, "Use this artifact's results, and run nothing."],
) -> Report:
    update = update or os.environ.get("UPDATE_GOLDEN", "").lower() in ("1", "true", "yes")
    plan = _with_goldens(make_plan("golden", options))
    if options.dry_run:
        return plan.dry_run()
    artifact, notes = run_or_read(plan, from_artifact), []
    goldens, scope = Goldens(plan.suite, artifact.platform), artifact.label
    cases = {case.id: case for case in plan.cases}
    findings: list[Finding] = []
    changes: list[str] = []
    for recorded, record in artifact.results():
        case, seen = cases[record.id], Observation(artifact, recorded, record)
        if problems := run_flaws(record):
            findings += [Finding("run", scope, case.id, "", text) for text in problems]
        elif record.outcome == "skipped" or case.golden == "none":
            continue
        elif update:
            findings += _pin(scope, goldens, case, seen, changes)
        else:
            findings += _check(scope, goldens, case, seen)
    orphans = [] if plan.narrows_a_sweep else goldens.orphans()
    for path in orphans:
        if not update:
            findings.append(
                Finding("golden", scope, "", "golden", f"{shown(path)} belongs to no case")
            )
        elif plan.selection.filtered:
            notes.append(f"{shown(path)} belongs to no case; an unfiltered --update removes it.")
        else:
            path.unlink()
            changes.append(f"removed {shown(path)}")
    report = plan.report(artifact, findings)
    report.notes += notes + ((changes or ["No golden changed."]) if update else [])
    source = ["--from-artifact", str(from_artifact)] if from_artifact else []
    report.rerun = plan.rerun(report.failed_cases, *source)
    if not update and any(finding.kind == "golden" for finding in findings):
        report.notes.append(f"Rerun: {report.rerun}")
        report.rerun = plan.rerun([] if orphans else report.failed_cases, *source, "--update")
        report.rerun_label = "If the change is intended"
    return report


def _with_goldens(plan: Plan) -> Plan:
    """A case without a golden still runs where it is a step of a chain."""
    if all(case.golden == "none" for case in plan.cases):
        raise ParityError(f'every selected case of {plan.suite.path} has golden = "none".')
    return replace(plan, cases=[c for c in plan.cases if c.golden != "none" or c.chain])


def _check(scope: str, goldens: Goldens, case: Case, seen: Observation) -> list[Finding]:
    path = shown(goldens.path(case))
    if not goldens.exists(case):
        return [Finding("golden", scope, case.id, "golden", f"is missing: there is no {path}")]
    if (pinned := goldens.pinned(case)) is None:
        text = f"is damaged: {path} lacks the layout `exit: N`, `--- stdout`, `--- stderr`"
        return [Finding("golden", scope, case.id, "golden", text)]
    if goldens.holds(pinned, seen):
        return []
    return differing(
        "golden", scope, case.id, "golden", {"golden": pinned, "actual": goldens.actual(seen)}
    )


def _pin(
    scope: str, goldens: Goldens, case: Case, seen: Observation, changes: list[str]
) -> Iterator[Finding]:
    actual, existed = goldens.actual(seen), goldens.exists(case)
    here, record = platforms.family(platforms.current()), seen.record
    if case.exit_code not in (None, record.exit_code):
        text = f"was not pinned: it exited {record.exit_code}, and exit_code is {case.exit_code}"
        yield Finding("exit_code", scope, case.id, "", text)
    elif existed and goldens.holds(goldens.pinned(case), seen):
        return
    elif existed and case.golden == "shared" and goldens.family != here and case.runs_on(here):
        yield from _check(scope, goldens, case, seen)
        text = (
            f"was not pinned: every platform shares its golden, and this result is from "
            f'{goldens.family}. Set golden = "per-platform", or update it from a run on {here}'
        )
        yield Finding("golden", scope, case.id, "", text)
    else:
        goldens.write(case, actual)
        changes.append(f"{'updated' if existed else 'created'} {shown(goldens.path(case))}")
