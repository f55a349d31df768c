"""Check every case's exact output against its golden file."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from msgspec import structs

from parity.base import platforms
from parity.base.errors import ParityError
from parity.base.files import shown
from parity.checks.baseline import last_words, run_flaws
from parity.model.artifact import Artifact
from parity.model.case import Case
from parity.model.findings import Finding, differing
from parity.observe.observation import Observation
from parity.pipeline.judge import judge, settle
from parity.pipeline.plan import Plan, RunOptions, make_plan
from parity.pipeline.stored import run_or_read
from parity.report.model import Report, by_case
from parity.store.goldens import Goldens
from parity.suite.load import neighbours


def golden(
    options: RunOptions,
    update: Annotated[bool, "Write the goldens that changed, as UPDATE_GOLDEN=1 does."],
    from_artifact: Annotated[Path | None, "Use this artifact's results, and run nothing."],
    if_any: Annotated[bool, "Check nothing, and pass, if the suite has no golden file."],
) -> Report:
    update = update or os.environ.get("UPDATE_GOLDEN", "").lower() in ("1", "true", "yes")
    plan = make_plan("golden", options)
    if if_any and not update and not plan.suite.has_goldens:
        subject = f"{plan.suite.name} has no golden file"
        return Report("golden", subject, checked=False, unchecked_word="SKIPPED")
    plan = _with_goldens(plan)
    if options.dry_run:
        return plan.dry_run()
    artifact = run_or_read(plan, from_artifact)
    goldens, scope = Goldens(plan.suite, artifact.platform), artifact.label
    cases = {case.id: case for case in plan.cases}
    red = by_case(_baseline_to_pin(plan, goldens, artifact)) if update else {}
    findings: list[Finding] = []
    changes: list[str] = []
    for recorded, record in artifact.results():
        case, seen = cases[record.id], Observation(artifact, recorded, record)
        if problems := run_flaws(record):
            findings += [Finding("run", scope, case.id, "", text) for text in problems]
        elif record.outcome == "skipped" or case.golden == "none":
            continue
        elif update:
            findings += _pin(goldens, case, seen, red.get(case.id, []), changes)
        else:
            findings += _check(goldens, case, seen)
    orphans, notes = [] if plan.narrows_a_sweep else _orphans(plan, goldens), []
    for path in orphans:
        if not update:
            text = f"{shown(path)} belongs to no case"
            findings.append(Finding("golden", scope, "", "golden", text))
        elif plan.selection.filtered:
            notes.append(f"{shown(path)} belongs to no case; an unfiltered --update removes it.")
        else:
            path.unlink()
            changes.append(f"removed {shown(path)}")
    report = plan.report(artifact, findings)
    report.notes += notes + ((changes or ["No golden changed."]) if update else [])
    source = ["--from-artifact", str(from_artifact)] if from_artifact else []
    report.rerun = plan.rerun(report.failed_cases, *source, *["--update"] * update)
    if not update and any(finding.kind == "golden" for finding in findings):
        report.notes.append(f"Rerun: {report.rerun}")
        report.rerun = plan.rerun([] if orphans else report.failed_cases, *source, "--update")
        report.rerun_label = "If the change is intended"
    return report


def _baseline_to_pin(plan: Plan, goldens: Goldens, artifact: Artifact) -> list[Finding]:
    """What `collect` would find. Only a case's first golden may settle its exit code."""
    records = {record.id: record for record in artifact.records}
    cases = [
        structs.replace(case, exit_code=records[case.id].exit_code)
        if case.exit_code is None and not (goldens.exists(case) and goldens.pinned(case))
        else case
        for case in plan.cases
        if case.id in records
    ]
    settled = settle(plan.suite, cases, artifact.platform)
    return judge(artifact, plan.suite, settled, records).baseline or []


def _orphans(plan: Plan, goldens: Goldens) -> list[Path]:
    """Suites can share a folder, so a file is an orphan only if none of them has it."""
    orphans = goldens.orphans([plan.suite])
    try:
        return (
            goldens.orphans([plan.suite, *neighbours(plan.project, plan.suite)]) if orphans else []
        )
    except ParityError as error:
        plan.warnings.append(f"{shown(orphans[0])} may be another suite's, so it stays: {error}")
        return []


def _with_goldens(plan: Plan) -> Plan:
    """A case without a golden still runs where it is a step of a chain."""
    if all(case.golden == "none" for case in plan.cases):
        raise ParityError(f'every selected case of {plan.suite.path} has golden = "none".')
    return replace(plan, cases=[c for c in plan.cases if c.golden != "none" or c.chain])


def _check(goldens: Goldens, case: Case, seen: Observation) -> list[Finding]:
    scope, path = seen.side, shown(goldens.path(case))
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
    goldens: Goldens, case: Case, seen: Observation, red: list[Finding], changes: list[str]
) -> Iterator[Finding]:
    existed, code = goldens.exists(case), seen.record.exit_code
    here = platforms.family(platforms.current())

    def refusal(reason: str) -> Finding:
        return Finding("golden", seen.side, case.id, "", f"was not pinned: {reason}")

    if case.exit_code not in (None, code):
        yield refusal(
            f"it exited {code}, and exit_code is {case.exit_code}{last_words(seen.record)}"
        )
    elif existed and goldens.holds(goldens.pinned(case), seen):
        return
    elif any(finding.kind == "exit_code" for finding in red):
        yield refusal(
            f"it exited {code}, and its golden has {seen.case.exit_code}{last_words(seen.record)}. "
            f"If that is intended, set exit_code = {code} in the case"
        )
    elif red:
        yield from (*red, refusal("it fails its baseline. Mend the CLI, or the case's `expect`"))
    elif existed and case.golden == "shared" and goldens.family != here and case.runs_on(here):
        yield from _check(goldens, case, seen)
        yield refusal(
            f"every platform shares its golden, and this result is from {goldens.family}. Set "
            f'golden = "per-platform", or update it from a run on {here}'
        )
    else:
        goldens.write(case, goldens.actual(seen))
        failure = f", with exit {code}" * bool(code and case.exit_code is None and not existed)
        changes.append(
            f"{'updated' if existed else 'created'} {shown(goldens.path(case))}{failure}"
        )
