"""Seed faults into each case, and show which checks catch them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from parity.base.display import quote
from parity.base.errors import ParityError
from parity.base.files import shown
from parity.features.audit.faults import NAMES, RARER_NAMES, faults_for
from parity.features.audit.replay import MISSED, Detection, Replay, weakest
from parity.features.audit.source import first_match, matches_own_line, source_files
from parity.model.case import Case
from parity.model.findings import Finding
from parity.observe.observation import Observation
from parity.pipeline.plan import Plan, RunOptions, make_plan
from parity.pipeline.stored import run_or_read
from parity.report.model import Report, Table, by_case
from parity.store.goldens import Goldens
from parity.targets.resolve import resolve_target

SCOPE = "audit"


def audit(
    options: RunOptions,
    from_artifact: Annotated[Path | None, "Use this artifact's raw streams, and run nothing."],
) -> Report:
    plan = make_plan("audit", options)
    if options.dry_run:
        return plan.dry_run()
    artifact = run_or_read(plan, from_artifact)
    red = by_case(artifact.baseline or ())
    goldens, cases = Goldens(plan.suite, artifact.platform), {case.id: case for case in plan.cases}
    warnings: list[str] = []
    findings = list(_noise_findings(plan, warnings))
    detections: dict[str, dict[str, Detection]] = {}
    for recorded, record in artifact.results():
        if record.stands_aside:
            continue
        case = cases[record.id]
        if case.id in red:
            text = f"cannot be audited while its baseline is red: {red[case.id][0].message}"
            findings.append(Finding("audit", SCOPE, case.id, "", text))
            continue
        replay = Replay(artifact, goldens, case, Observation(artifact, recorded, record))
        faults = list(faults_for(replay.seen, plan.suite.policy, plan.suite.file.audit.own_lines))
        detections[case.id] = {
            name: weakest(replay.judge(f) for f in faults if f.name == name)
            for name in (*NAMES, *RARER_NAMES)
        }
        is_own = case.id not in plan.suite.shown  # a page may leave an output out
        findings += _case_findings(case, replay, detections[case.id], is_written_here=is_own)
    report = plan.report(artifact, findings)
    report.warnings += warnings
    report.tables = _tables(detections)
    counts = Counter(v.word for row in detections.values() for v in row.values() if v.word != "-")
    tally = ", ".join(f"{number:,} {word}" for word, number in counts.most_common())
    report.notes += [f"{counts.total():,} faults seeded: {tally or 'none'}."]
    source = ["--from-artifact", str(from_artifact)] if from_artifact else []
    report.rerun = plan.rerun(report.failed_cases, *source)
    return report


def _case_findings(
    case: Case, replay: Replay, detections: dict[str, Detection], *, is_written_here: bool
) -> Iterator[Finding]:
    if is_written_here and case.runs_the_cli and not replay.asserts_something():
        text = "asserts nothing about its output. Add an expect key, a schema or a golden"
        yield Finding("audit", SCOPE, case.id, "", text)
    hidden: dict[str, list[str]] = {}
    for name, detection in detections.items():
        if detection.word == "HIDDEN":
            hidden.setdefault(detection.remark, []).append(name)
    for rule, names in hidden.items():
        text = f"has an exact assertion, and {rule} hides a seeded {', '.join(names)} from it"
        yield Finding("audit", SCOPE, case.id, "", f"{text}. Narrow the rule")


def _noise_findings(plan: Plan, warnings: list[str]) -> Iterator[Finding]:
    if not (rules := plan.suite.file.noise):
        return
    try:
        files = source_files(resolve_target(plan.project, plan.suite, plan.options))
    except ParityError as error:
        files = []
        warnings.append(f"the noise rules were not held against the target's source: {error}")
    for rule in rules:
        own = [line for line in plan.suite.file.audit.own_lines if matches_own_line(rule, line)]
        found = ("audit.own_lines", own[0]) if own else None
        if not found and (match := first_match(rule, files)):
            found = shown(match[0]), match[1]
        if found:
            text = (
                f"rule {rule.pattern!r} matches the CLI's own text, in {found[0]}: "
                f"{quote(found[1])}. Assert that line or mend the CLI; do not strip it"
            )
            yield Finding("audit", SCOPE, "", "noise", text)


def _tables(detections: dict[str, dict[str, Detection]]) -> list[Table]:
    used = [n for n in RARER_NAMES if any(row[n].word != "-" for row in detections.values())]
    columns = [*NAMES, *used]
    grid = [[case, *(row[name].word for name in columns)] for case, row in detections.items()]
    misses: dict[tuple[str, str], list[str]] = {}
    for case, row in detections.items():
        for name, detection in row.items():
            if detection.word == MISSED:
                misses.setdefault((case, detection.remark), []).append(name)
    advice = [[case, ", ".join(names), key] for (case, key), names in misses.items()]
    return [Table(["case", *columns], grid), Table(["case", "missed", "key to add"], advice)]
