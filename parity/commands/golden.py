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
from parity.model.findings import Finding
from parity.observe.observation import Observation
from parity.pipeline.judge import judge, settle
from parity.pipeline.pinned import check_golden, orphan_finding, orphans_of, with_a_golden
from parity.pipeline.plan import Plan, RunOptions, make_plan
from parity.pipeline.stored import run_or_read
from parity.report.model import Report, by_case
from parity.store.goldens import Goldens
from parity.suite.variants import variants_of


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
    red = by_case(_baseline_to_pin(plan, goldens, artifact)) if update else {}
    findings = [
        Finding("run", scope, record.id, "", text)
        for record in artifact.records
        for text in run_flaws(record)
    ]
    changes: list[str] = []
    for case, seen in with_a_golden(plan, goldens, artifact):
        if update:
            findings += _pin(goldens, case, seen, red.get(case.id, []), changes)
        else:
            findings += check_golden(goldens, case, seen)
    orphans, notes = orphans_of(plan, goldens), []
    for path in orphans:
        if not update:
            findings.append(orphan_finding(scope, path))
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


def _with_goldens(plan: Plan) -> Plan:
    """A case without a golden still runs where it is a step of a chain."""
    pinned = {c.id for c in plan.cases if any(v.golden != "none" for v in variants_of(c))}
    if not pinned:
        raise ParityError(f'every selected case of {plan.suite.path} has golden = "none".')
    return replace(plan, cases=[c for c in plan.cases if c.id in pinned or c.chain])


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
        yield from check_golden(goldens, case, seen)
        yield refusal(
            f"every platform shares its golden, and this result is from {goldens.family}. Set "
            f'golden = "per-platform", or update it from a run on {here}'
        )
    else:
        goldens.write(case, goldens.updated(case, seen))
        failure = f", with exit {code}" * bool(code and case.exit_code is None and not existed)
        changes.append(
            f"{'updated' if existed else 'created'} {shown(goldens.path(case))}{failure}"
        )
