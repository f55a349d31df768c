"""The goldens that a run would change, each steady over two runs."""

import dataclasses
import re
import time
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from msgspec import structs

from parity.base import platforms
from parity.base.display import listed
from parity.base.files import shown
from parity.base.jsontext import strings_in
from parity.checks.baseline import last_words, run_flaws
from parity.features.pinning.unsteady import is_reordered, loosened
from parity.model.artifact import STREAMS, Artifact
from parity.model.case import Case, sandbox_groups
from parity.model.findings import Finding
from parity.observe.observation import Observation
from parity.pipeline.gather import gather, own_side
from parity.pipeline.judge import judge, settle
from parity.pipeline.pinned import check_golden, with_a_golden
from parity.pipeline.plan import Plan
from parity.report.model import by_case
from parity.store.goldens import Goldens, Snapshot, render, sections

_MAY_BE_A_CLOCK = re.compile(r"\d:\d\d|\d{6}(?![/\\])|\d-\d\d-\d")


class Change(NamedTuple):
    case: Case
    seen: Observation
    snapshot: Snapshot
    wildcards: Sequence[str] = ()  # what each new one stands for

    def refusal(self, reason: str) -> Finding:
        return Finding("golden", self.seen.side, self.case.id, "", f"was not pinned: {reason}")

    def write(self, goldens: Goldens) -> Iterator[str]:
        """Gives the notes for the report."""
        existed, path = goldens.exists(self.case), shown(goldens.path(self.case))
        goldens.write(self.case, self.snapshot)
        code = self.snapshot["exit"]
        failure = f", with exit {code}" * bool(code and self.case.exit_code is None and not existed)
        yield f"{'updated' if existed else 'created'} {path}{failure}"
        if self.wildcards:
            yield f"  Two runs differed, so it has {listed(self.wildcards)}"
        if date.today().isoformat() in render(self.snapshot):
            yield "  It holds today's date. Put ⟦..⟧ there if that will change."


def proposed(
    plan: Plan, goldens: Goldens, artifact: Artifact, findings: list[Finding]
) -> list[Change]:
    """`findings` gets why a result cannot be pinned."""
    red, changes = by_case(_baseline_to_pin(plan, goldens, artifact)), []
    for case, seen in with_a_golden(plan, goldens, artifact):
        change = Change(case, seen, goldens.updated(case, seen))
        is_as_declared = case.exit_code is None or case.accepts_exit(seen.record.exit_code)
        if not (
            is_as_declared and goldens.exists(case) and goldens.pinned(case) == change.snapshot
        ):
            findings += (refusals := list(_refusals(goldens, change, red.get(case.id, []))))
            changes += [] if refusals else [change]
    return changes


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


def _refusals(goldens: Goldens, change: Change, red: list[Finding]) -> Iterator[Finding]:
    case, seen, here = change.case, change.seen, platforms.family(platforms.current())
    code, said = seen.record.exit_code, last_words(seen.record, seen.case)
    is_shared = goldens.exists(case) and case.golden == "shared" and case.runs_on(here)
    if case.exit_code is not None and not case.accepts_exit(code):
        yield change.refusal(f"it exited {code}, and exit_code is {case.exit_code}{said}")
    elif any(finding.kind == "exit_code" for finding in red):
        yield change.refusal(
            f"it exited {code}, and its golden has {seen.case.exit_code}{said}. "
            f"If that is intended, set exit_code = {code} in the case"
        )
    elif red:
        yield from red
        yield change.refusal("it fails its baseline. Mend the CLI, or the case's `expect`")
    elif is_shared and goldens.family != here:
        yield from check_golden(goldens, case, seen)
        yield change.refusal(
            f"every platform shares its golden, and this result is from {goldens.family}. Set "
            f'golden = "per-platform", or update it from a run on {here}'
        )


def second_run(plan: Plan, first: Sequence[Observation]) -> dict[str, Observation]:
    """Of those cases, with the rest of their chains."""
    if not (ids := {seen.case.id for seen in first}):
        return {}
    groups = (group for group in sandbox_groups(plan.cases) if any(c.id in ids for c in group))
    cases = [case for group in groups for case in group]
    options = dataclasses.replace(plan.options, keep=False)
    again = dataclasses.replace(plan, options=options, cases=cases, notes=[], warnings=[])
    texts = strings_in([[seen.raw.stdout, seen.raw.stderr, seen.raw.files] for seen in first])
    if any(map(_MAY_BE_A_CLOCK.search, texts)):
        time.sleep(1)  # so that a time in whole seconds differs too
    (artifact,) = gather(again, own_side(again))
    return {case.id: Observation(artifact, case, record) for case, record in artifact.results()}


def steady_change(goldens: Goldens, change: Change, again: Observation | None) -> Change | str:
    """Or why no golden can hold for both runs."""
    if again is None:
        return change
    first, wildcards = change.snapshot, list[str]()
    for flaw in run_flaws(again.record) or ["was not judged"] * again.record.stands_aside:
        return f"its second run {flaw}"
    second = goldens.actual(again, first)
    if first["exit"] != second["exit"]:
        said = last_words(again.record, again.case)
        return f"it exited {first['exit']}, and then {second['exit']}{said}"
    if odd := sorted(first["files"].keys() ^ second["files"].keys()):
        return f"only one of two runs left {listed(odd)}. Leave that out of pin_files"
    texts, others = sections(first), sections(second)
    for name, text in texts.items():
        if text != others[name] and is_reordered(text, others[name]):
            return f"the order of its {name} varies. Say so with `unordered`, or sort it in the CLI"
        texts[name] = loosened(text, others[name], wildcards)
    files = {name: texts[f"file {name}"] for name in first["files"]}
    both = first | {stream: texts[stream] for stream in STREAMS} | {"files": files}
    if not (goldens.holds(both, change.seen) and goldens.holds(both, again)):
        return "its two runs differ in more than words and lines. See `collect --repeat 2`"
    return change._replace(snapshot=both, wildcards=wildcards)
