"""Bringing goldens and examples up to date with a run."""

from pathlib import Path

from parity.base.files import shown
from parity.features.pinning.changes import Change, proposed, second_run, steady_change
from parity.features.pinning.examples import Rewrite, stale_examples, steady_rewrite, write_rewrites
from parity.features.pinning.review import verdict_on, verdict_on_orphan
from parity.model.artifact import Artifact
from parity.model.findings import Finding
from parity.pipeline.pinned import orphan_finding
from parity.pipeline.plan import Plan
from parity.store.goldens import Goldens

_NOT_ACCEPTED = {
    "reject": "its change was rejected, so the CLI is to be mended",
    "skip": "its change is still to be reviewed",
}


def steady_changes(
    plan: Plan, goldens: Goldens, artifact: Artifact, findings: list[Finding], *, runs_again: bool
) -> list[Change | Rewrite]:
    """`findings` gets why the others cannot be written."""
    changes: list[Change | Rewrite] = [*proposed(plan, goldens, artifact, findings)]
    changes += stale_examples(plan.suite, artifact, findings)
    second, steady = second_run(plan, [c.seen for c in changes]) if runs_again else {}, []
    for change in changes:
        again = second.get(change.seen.case.id)
        found = (
            steady_change(goldens, change, again)
            if isinstance(change, Change)
            else steady_rewrite(change, again)
        )
        if isinstance(found, str):
            findings.append(change.refusal(found))
        else:
            steady.append(found)
    return steady


def apply(
    goldens: Goldens,
    scope: str,
    changes: list[Change | Rewrite],
    orphans: list[Path],
    findings: list[Finding],
    *,
    ask: bool,
) -> list[str]:
    """Gives what was done. What is not accepted stays a finding."""
    done: list[str] = []
    rewrites: list[Rewrite] = []
    total = len(changes) + len(orphans)
    positions = (f"({number} of {total})" for number in range(1, total + 1))
    for change in changes:
        verdict = verdict_on(goldens, change, next(positions)) if ask else "accept"
        if verdict != "accept":
            findings.append(change.refusal(_NOT_ACCEPTED[verdict]))
        elif isinstance(change, Rewrite):
            rewrites.append(change)
        else:
            done += change.write(goldens)
    done += write_rewrites(rewrites)
    for path in orphans:
        if not ask or verdict_on_orphan(path, next(positions)) == "accept":
            path.unlink()
            done.append(f"removed {shown(path)}")
        else:
            findings.append(orphan_finding(scope, path))
    return done
