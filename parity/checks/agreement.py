"""Holding artifacts against each other. The baseline is never checked again here."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import to_builtins

from parity.base import platforms
from parity.checks.soundness import flaws
from parity.model.artifact import STREAMS, Artifact, Record, Step
from parity.model.differ import MISSING, Difference, describe, differing
from parity.model.finding import Finding

SCOPE = "parity"
_NODE_COLLECTOR_KEYS = ("id", "fixture", "args", "expectedExitCode", "shapeParity", "expected")


def check_agreement(sides: Mapping[str, Artifact]) -> list[Finding]:
    steps = {side: {s["id"]: s for s in artifact.sequence} for side, artifact in sides.items()}
    records = {side: {r.id: r for r in artifact.cases} for side, artifact in sides.items()}
    findings = [*_policy_findings(sides), *_order_findings(steps)]
    for case in case_ids(sides):
        case_steps = {side: by_id[case] for side, by_id in steps.items() if case in by_id}
        case_records = {side: by_id[case] for side, by_id in records.items() if case in by_id}
        if absent := tuple(s for s in sides if s not in case_steps or s not in case_records):
            text = f"is missing from {', '.join(absent)}"
            findings.append(Finding(SCOPE, case, "", text, sides=absent))
        if len(case_steps) > 1:
            findings += differing(SCOPE, case, "sequence", _shared_keys(sides, case_steps))
        findings += check_records(sides, case, case_steps, case_records)
    return findings


def case_ids(sides: Mapping[str, Artifact]) -> list[str]:
    ids = [step["id"] for artifact in sides.values() for step in artifact.sequence]
    return list(dict.fromkeys(ids + [r.id for artifact in sides.values() for r in artifact.cases]))


def _policy_findings(sides: Mapping[str, Artifact]) -> list[Finding]:
    """Sides that read their output by different rules can agree by accident."""
    policies = {side: to_builtins(a.policy) for side, a in sides.items() if a.policy is not None}
    for policy in policies.values():
        policy.pop("json_depth", None)
    return differing(SCOPE, "", "policy", policies) if len(policies) > 1 else []


def _order_findings(steps: Mapping[str, Mapping[str, Step]]) -> list[Finding]:
    shared = set.intersection(*map(set, steps.values()))
    orders = {side: [case for case in by_id if case in shared] for side, by_id in steps.items()}
    return differing(SCOPE, "", "sequence.order", orders)[:1]


def _shared_keys(sides: Mapping[str, Artifact], steps: dict[str, Step]) -> dict[str, Step]:
    """The Node collector writes six keys at most, and its older files lack shapeParity."""
    foreign = [step for side, step in steps.items() if sides[side].format_version is None]
    if not foreign:
        return steps
    unknown = [s for s in steps if sides[s].format_version is None and not knows_shape(sides[s])]
    keys = [key for key in _NODE_COLLECTOR_KEYS if not (unknown and key == "shapeParity")]
    return {
        side: {key: step.get(key, False if key == "shapeParity" else None) for key in keys}
        for side, step in steps.items()
    }


def knows_shape(artifact: Artifact) -> bool:
    return artifact.format_version is not None or any("shapeParity" in s for s in artifact.sequence)


def check_records(
    sides: Mapping[str, Artifact], case: str, steps: Mapping[str, Step], records: dict[str, Record]
) -> Iterator[Finding]:
    """One case's findings. A broken side is one by itself, even if every side is broken alike."""
    ran = {}
    for side, record in records.items():
        problems = flaws(record) or _gaps(sides[side], steps.get(side, {}), record)
        for problem in problems:
            yield Finding(SCOPE, case, "", f"on {side}: {problem}", sides=(side,))
        if record.outcome not in ("skipped", "not_started"):
            ran[side] = record
    if len(ran) < 2:
        return
    yield from _fixture_findings(case, ran)
    exited = {side: record for side, record in ran.items() if record.outcome == "exited"}
    yield from differing(SCOPE, case, "outcome", {side: r.outcome for side, r in ran.items()})
    if len(exited) > 1:
        yield from differing(SCOPE, case, "exitCode", {s: r.exit_code for s, r in exited.items()})
        yield from code_findings(SCOPE, case, exited)
        yield from _comparable_findings(case, exited)
    yield from _shape_findings(sides, case, ran)


def _gaps(artifact: Artifact, step: Step, record: Record) -> list[str]:
    """What the record should hold and does not."""
    if record.outcome == "skipped":
        wanted = step.get("platforms")
        declared = wanted and platforms.family(artifact.platform) not in wanted
        return [] if declared else ["was skipped, though the sequence runs it there"]
    gaps = []
    if record.exit_code is None:
        gaps.append("has no exit code")
    if record.view is None and not record.comparable:
        gaps.append("has nothing comparable")
    for field in record.view.comparable if record.view else ():
        if field not in record.comparable:
            gaps.append(f"comparable.{field} is missing")
    if step.get("shapeParity") and record.shape is None and artifact.format_version is not None:
        gaps.append("shape is missing")
    return gaps


def _fixture_findings(case: str, records: Mapping[str, Record]) -> Iterator[Finding]:
    digests = {side: r.fixture_digest for side, r in records.items() if r.fixture_digest}
    if len(set(digests.values())) > 1:
        # The digest's first half ignores line endings.
        endings_only = len({digest.partition("-")[0] for digest in digests.values()}) == 1
        cause = (
            "only in its line endings, as git's autocrlf makes it; add `* -text` to a "
            ".gitattributes beside the fixtures"
            if endings_only
            else "in its content"
        )
        text = (
            f"differs between {', '.join(digests)} {cause}. That is the suite's input, not the CLI"
        )
        yield Finding(SCOPE, case, "fixture", text)


def failure_code(record: Record) -> Any:
    declared = record.comparable.get("failure")
    if isinstance(declared, dict):
        return declared.get("code", MISSING)
    return record.failure.code if record.failure and record.exit_code else MISSING


def code_findings(scope: str, case: str, records: Mapping[str, Record]) -> Iterator[Finding]:
    codes = {side: failure_code(record) for side, record in records.items()}
    if any(code != next(iter(codes.values())) for code in codes.values()):
        yield describe(scope, case, Difference("", codes), "normalized error code mismatch")


def _comparable_findings(case: str, records: Mapping[str, Record]) -> Iterator[Finding]:
    for field in dict.fromkeys(key for record in records.values() for key in record.comparable):
        # A side that could not make the field has had its finding.
        values = {
            side: record.comparable.get(field, MISSING)
            for side, record in records.items()
            if field in record.comparable or not record.problems
        }
        if field != "failure" and len(values) > 1:
            yield from differing(SCOPE, case, f"comparable.{field}", values)


def _shape_findings(
    sides: Mapping[str, Artifact], case: str, records: Mapping[str, Record]
) -> Iterator[Finding]:
    shapes = {side: record.shape for side, record in records.items() if record.shape}
    native = any((policy := sides[side].policy) and policy.shape.native_newlines for side in shapes)
    for stream in STREAMS if len(shapes) > 1 else ():
        counts = {side: getattr(shape, stream) for side, shape in shapes.items()}
        crlf = {side: count.crlf_count for side, count in counts.items()}
        camps = [crlf]
        if native:  # Windows may print CRLF, so its sides are held only against each other
            windows = {side: n for side, n in crlf.items() if sides[side].platform == "win32"}
            camps = [windows, {side: n for side, n in crlf.items() if side not in windows}]
        for camp in filter(None, camps):
            yield from differing(SCOPE, case, f"shape.{stream}.crlfCount", camp)
        backslashes = {side: count.backslash_count for side, count in counts.items()}
        yield from differing(SCOPE, case, f"shape.{stream}.backslashCount", backslashes)
