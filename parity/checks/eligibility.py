"""Whether artifacts can be compared at all, and what weakens their agreement."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from parity.base import platforms
from parity.base.display import count
from parity.base.errors import ParityError, suggestion
from parity.base.trees import CLEAN
from parity.checks.accepted import SCOPE
from parity.checks.agreement import failure_code
from parity.model.artifact import Artifact, refuse_mixed_targets
from parity.model.findings import Difference, Finding, describe
from parity.model.policy import Policy

Sides = Mapping[str, Artifact]


def require_platforms(sides: Sides, required: Sequence[str]) -> None:
    present = {artifact.platform_name for artifact in sides.values()}
    if missing := [name for name in required if name not in present]:
        wine = " Wine counts only as windows-wine." * (
            "windows" in missing and platforms.WINE in present
        )
        raise ParityError(
            f"--require: there is no artifact from {', '.join(missing)} "
            f"(found: {', '.join(sorted(present)) or 'none'}).{wine} Collect there first."
        )


def require_comparable(sides: Sides, *, allow_partial: bool) -> None:
    if len(sides) < 2:
        raise ParityError(
            f"compare needs two or more artifacts, and has only {', '.join(sides)}. Collect on "
            "another platform, or from another build with --label."
        )
    if len(suites := {a.suite for a in sides.values() if a.suite}) > 1:
        raise ParityError(
            f"these artifacts are of different suites: {', '.join(sorted(suites))}. Pass --suite."
        )
    refuse_mixed_targets({side: a.target.kind if a.target else None for side, a in sides.items()})
    if not allow_partial and (partial := [side for side, a in sides.items() if a.is_filtered]):
        raise ParityError(
            f"{', '.join(partial)} ran only some of the cases. Collect the whole suite, or pass "
            "--allow-partial."
        )


def build_findings(sides: Sides) -> list[Finding]:
    """The first way in which the sides were not made from the same source."""
    for field in "target.commit", "project.commit", "target.changes", "project.changes":
        known = {side: a.origin[field] for side, a in sides.items() if field in a.origin}
        if len(set(known.values())) > 1:
            found = describe("input", SCOPE, "", Difference(field, known))
            advice = (
                "Collect every side again, or pass --allow-different-builds if that is intended"
            )
            return [replace(found, text=f"{found.text}. {advice}")]
    return []


def cautions(sides: Sides, policies: Sequence[Policy]) -> Iterator[str]:
    by_platform: dict[str, list[str]] = {}
    for side, artifact in sides.items():
        by_platform.setdefault(artifact.platform_name, []).append(side)
        if side in platforms.NAMES and side != artifact.platform_name:
            yield f"the side named {side} was recorded on {artifact.platform_name}"
        if artifact.baseline:
            red = count(len({finding.case for finding in artifact.baseline}), "case")
            yield f"{side} failed its own baseline in {red}; compare checks agreement only"
        for record in artifact.records:
            if record.varies:
                yield (
                    f"{record.id}.{record.varies[0]} varies between runs on {side} alone, so a "
                    "difference there is not the platform's"
                )
        if artifact.is_filtered:
            yield f"{side} ran only some of the cases"
        if (artifact.target and artifact.target.dirty) or artifact.origin.get(
            "project.changes", CLEAN
        ) != CLEAN:
            yield f"{side} was collected with uncommitted changes"
        if not artifact.writer.fingerprints:
            yield f"{side} has no shape fingerprints, so its CRLFs and backslashes went unchecked"
    for platform, names in by_platform.items():
        if len(names) > 1:
            yield f"{' and '.join(names)} are from the same platform, {platform}"
    if len({a.project.untracked for a in sides.values() if a.project}) > 1:
        yield "the sides were collected with different untracked files in the project"
    versions = {
        side: a.target.version for side, a in sides.items() if a.target and a.target.version
    }
    if len(set(versions.values())) > 1:
        yield "the versions differ: " + ", ".join(f"{s} ran {v}" for s, v in versions.items())
    fallbacks = [p.errors.fallback for p in policies if p.errors and p.errors.fallback]
    codes = ((r.id, failure_code(r)) for a in sides.values() for r in a.records if fallbacks)
    for (case, code), uses in Counter(pair for pair in codes if pair[1] in fallbacks).items():
        if uses > 1:
            yield f"{case} agrees only on the fallback code {code}, which any failure has"


def required_platforms(listed: str | None) -> list[str]:
    names = [name.strip() for name in listed.split(",")] if listed else []
    for name in names:
        if name not in platforms.NAMES:
            raise ParityError(
                f"--require: {name!r} is not a platform. {suggestion(name, platforms.NAMES)}"
            )
    return names


def shared_cases(sides: dict[str, Artifact]) -> dict[str, Artifact]:
    """Without the cases that a filtered side left out on purpose."""
    chosen = [{case.id for case in a.sequence} for a in sides.values() if a.is_filtered]
    if not chosen:
        return sides
    shared = set.intersection(*chosen)
    return {
        side: replace(
            artifact,
            sequence=[case for case in artifact.sequence if case.id in shared],
            records=[record for record in artifact.records if record.id in shared],
        )
        for side, artifact in sides.items()
    }
