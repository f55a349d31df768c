"""Replaying a seeded fault through the real checks."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from parity.base.jsontext import JsonError
from parity.checks.agreement import check_records
from parity.checks.baseline import check_case
from parity.expectations import stated
from parity.features.audit.faults import SEEDED_LINE, Fault, with_text
from parity.model.artifact import STREAMS, Artifact, Record
from parity.model.case import Case
from parity.model.findings import same
from parity.model.policy import Policy
from parity.model.wildcards import IN_GOLDENS
from parity.observe.observation import Observation
from parity.store.goldens import Goldens, Snapshot

MISSED = "missed"
_MOST_REPLAYS = 20  # of one fault in one case
_JSON_FAULTS = ("dropped value", "retyped value", "changed value")
_SHAPE_FAULTS = ("CRLF", "backslash")
_KEYS_TO_ADD = {
    "error code": "expect.stderr_code",
    "call": "expect.calls",
    "changed file": "`exact` in expect.files",
    "missing file": "its own name in expect.files",
}
_NOT_ON_A_WHOLE_STREAM = ("stdout_excludes", "stderr_excludes", "files", "calls")


class Detection(NamedTuple):
    word: str  # baseline, golden, parity, declared, HIDDEN, missed, or "-" where it cannot land
    remark: str = ""  # the key to add, or the rule that hides the fault


class Replay:
    def __init__(
        self, artifact: Artifact, goldens: Goldens, declared: Case, seen: Observation
    ) -> None:
        self._artifact, self._goldens, self._declared, self.seen = artifact, goldens, declared, seen
        self._policy = artifact.policy or Policy()
        # Against this run's own snapshot, so the audit also holds for a build it was not pinned on.
        self._golden = goldens.updated(declared, seen) if goldens.exists(declared) else None

    def _observe(self, record: Record, policy: Policy | None = None) -> Observation:
        artifact = replace(self._artifact, policy=policy or self._policy)
        return Observation(artifact, self.seen.case, record)

    def asserts_something(self) -> bool:
        """Whether an expectation or a golden notices when all the output is something else."""
        if self._golden and (self._golden["files"] or _fixes_text(self._golden)):
            return True
        if any(self.seen.case.expect.get(key) for key in _NOT_ON_A_WHOLE_STREAM):
            return True
        for text in f'"{SEEDED_LINE}"\n', "7\n":  # valid JSON, so an empty schema does not count
            seen = self._observe(with_text(self.seen.record, stdout=text, stderr=text))
            if any(f.kind == "expectation" for f in check_case(self._artifact, seen)):
                return True
        return False

    def judge(self, fault: Fault) -> Detection:
        """The weakest detection among the places that no declaration covers."""
        if self._is_native(fault):
            return Detection("declared")
        detections: list[Detection] = []
        hidden: Record | None = None
        projected_away = False
        for damaged in fault.places():
            if fault.stream and self._reads_alike(self._policy, damaged, fault.stream):
                hidden = hidden or (damaged if self._culprits(damaged, fault.stream) else None)
            elif (detection := self._detection(damaged)).word != MISSED:
                detections.append(detection)
            elif self._is_under_a_wildcard(fault) or (
                fault.name in _JSON_FAULTS and self._projection_drops(damaged)
            ):
                projected_away = True
            else:
                detections.append(self._explain_miss(fault))
            if len(detections) == _MOST_REPLAYS:
                break
        if detections:
            return weakest(detections)
        if hidden and self._is_exact(fault.stream):
            return Detection("HIDDEN", " and ".join(self._culprits(hidden, fault.stream)))
        return Detection("declared" if hidden or projected_away else "-")

    def _is_native(self, fault: Fault) -> bool:
        """Caught here, perhaps, but accepted on the platform where it would really occur."""
        accepted = {
            "CRLF": self._policy.shape.native_newlines,
            "backslash": self.seen.case.native_paths,
        }
        return self._policy.strict and accepted.get(fault.name, False)

    def _is_under_a_wildcard(self, fault: Fault) -> bool:
        """Of a fault that nothing caught. A suite that folds can miss these two anywhere."""
        may_be_folded = fault.name in _SHAPE_FAULTS and not self._policy.strict
        return bool(fault.stream) and self.seen.has_wildcards(fault.stream) and not may_be_folded

    def _detection(self, damaged: Record) -> Detection:
        seen = self._observe(damaged)
        if any(check_case(self._artifact, seen)):
            return Detection("baseline")
        if self._golden is not None and not self._goldens.holds(self._golden, seen):
            return Detection("golden")
        records = {"recorded": self.seen.record, "damaged": seen.record}
        sides, cases = dict.fromkeys(records, self._artifact), dict.fromkeys(records, seen.case)
        differs = any(check_records(sides, seen.case.id, cases, records))
        return Detection("parity" if differs else MISSED)

    def _reads_alike(self, policy: Policy, damaged: Record, stream: str) -> bool:
        before, after = (self._observe(record, policy) for record in (self.seen.record, damaged))
        return before.output(stream).exact() == after.output(stream).exact()

    def _culprits(self, damaged: Record, stream: str) -> list[str]:
        """The suite's rules that hide the damage; none if it fell in a runtime warning."""
        policy = self._policy
        bare = replace(policy, noise=[], redact=[])
        if self._reads_alike(bare, damaged, stream):
            return []
        alone = [(f"the noise rule {r.pattern!r}", replace(bare, noise=[r])) for r in policy.noise]
        alone += [
            (f"the redaction {r.pattern or r.json_path!r}", replace(bare, redact=[r]))
            for r in policy.redact
        ]
        names = [name for name, one in alone if self._reads_alike(one, damaged, stream)]
        return names or ["the noise rules and redactions together"]

    def _projection_drops(self, damaged: Record) -> bool:
        try:
            before, after = self.seen.projected_json, self._observe(damaged).projected_json
        except JsonError:
            return False
        return bool(self._declared.projection) and same(before, after)

    def _is_exact(self, stream: str) -> bool:
        pinned = any(e.is_whole and e.subject == stream for e, _ in stated(self.seen.case))
        return pinned or self._golden is not None

    def _explain_miss(self, fault: Fault) -> Detection:
        case, record = self._declared, self.seen.record
        compared = self.seen.case.compared
        if fault.name in _SHAPE_FAULTS:
            native = fault.name == "CRLF" and self._policy.shape.native_newlines
            if native or record.paths_printed:
                return Detection("declared")
            return Detection(MISSED, "shape_parity = true")
        if key := _KEYS_TO_ADD.get(fault.name):
            return Detection(MISSED, key)
        in_contract = any(field.startswith(fault.stream) for field in compared)
        if not in_contract and (case.comparable is not None or "failure" in compared):
            return Detection("declared")  # a failure's detail is free to differ
        if fault.name in _JSON_FAULTS:
            return Detection(MISSED, "expect.stdout_json")
        return Detection(MISSED, f"expect.{fault.stream}_exact")


def _fixes_text(golden: Snapshot) -> bool:
    """An empty stream beside one that may hold anything says too little."""
    texts = [golden[stream] for stream in STREAMS]
    return not IN_GOLDENS.fix_nothing("".join(texts).replace("⟦NO-EOL⟧", ""))


def weakest(detections: Iterable[Detection]) -> Detection:
    order = ("HIDDEN", MISSED, "declared", "parity", "golden", "baseline", "-")
    return min(
        detections, key=lambda detection: order.index(detection.word), default=Detection("-")
    )
