"""Replaying one case's faults through the real normalizer, baseline, golden and compare."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec.structs import replace

from parity.base.jsontext import JsonError
from parity.checks.agreement import check_records
from parity.checks.baseline import check_case
from parity.features.audit.faults import SEEDED_LINE, Fault, with_text
from parity.model.artifact import Artifact, Record, Step
from parity.model.case import Case
from parity.model.differ import same
from parity.model.policy import Policy
from parity.observe.observation import Observer
from parity.store.goldens import Goldens

MISSED = "missed"
_MOST_REPLAYS = 20  # of one fault in one case
_JSON_FAULTS = ("dropped value", "retyped value", "changed value")
_SHAPE_FAULTS = ("CRLF", "backslash")


class Detection(NamedTuple):
    word: str  # baseline, golden, parity, declared, HIDDEN, missed, or "-" where it cannot land
    remark: str = ""  # the key to add, or the rule that hides the fault


class Replay:
    def __init__(
        self, artifact: Artifact, goldens: Goldens, case: Case, step: Step, record: Record
    ) -> None:
        self._artifact, self._goldens, self._case, self._step = artifact, goldens, case, step
        self._observer = Observer.of(artifact)
        self.record = self._observer.observe(step, record)
        # Against this run's own snapshot, so the audit also holds for a build it was not pinned on.
        self._golden = goldens.actual(record) if goldens.exists(case) else None

    def asserts_something(self) -> bool:
        """Whether an expectation or a golden notices when all the output is something else."""
        if self._golden is not None:
            return True
        for text in f'"{SEEDED_LINE}"\n', "7\n":  # valid JSON, so an empty schema does not count
            seen = self._observer.observe(
                self._step, with_text(self.record, stdout=text, stderr=text)
            )
            findings = check_case(self._artifact, self._step, seen)
            if any(f.path and not f.path.startswith("shape") for f in findings):
                return True
        return False

    def judge(self, fault: Fault) -> Detection:
        """The weakest detection among the places that no declaration covers."""
        detections: list[Detection] = []
        hidden: Record | None = None
        projected_away = False
        for damaged in fault.places():
            if fault.stream and self._reads_alike(self._observer.policy, damaged, fault.stream):
                hidden = hidden or (damaged if self._culprits(damaged, fault.stream) else None)
            elif (detection := self._detection(damaged)).word != MISSED:
                detections.append(detection)
            elif fault.name in _JSON_FAULTS and self._projection_drops(damaged):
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

    def _detection(self, damaged: Record) -> Detection:
        seen = self._observer.observe(self._step, damaged)
        if any(check_case(self._artifact, self._step, seen)):
            return Detection("baseline")
        if self._golden is not None and not same(self._golden, self._goldens.actual(seen)):
            return Detection("golden")
        sides = dict.fromkeys(("recorded", "damaged"), self._artifact)
        steps = dict.fromkeys(sides, self._step)
        records = {"recorded": self.record, "damaged": seen}
        return Detection("parity" if any(check_records(sides, seen.id, steps, records)) else MISSED)

    def _reads_alike(self, policy: Policy, damaged: Record, stream: str) -> bool:
        observer = self._observer._replace(policy=policy)
        return (
            observer.output(damaged, stream).exact() == observer.output(self.record, stream).exact()
        )

    def _culprits(self, damaged: Record, stream: str) -> list[str]:
        """The suite's rules that hide the damage; none if it fell in a runtime warning."""
        policy = self._observer.policy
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
            before, after = map(self._observer.projected_json, (self.record, damaged))
        except JsonError:
            return False
        return bool(self._case.projection) and same(before, after)

    def _is_exact(self, stream: str) -> bool:
        exact = {f"{stream}Exact", f"{stream}Json"}
        return self._golden is not None or bool(exact & self._step["expected"].keys())

    def _explain_miss(self, fault: Fault) -> Detection:
        case, record = self._case, self.record
        compared: Any = record.view.comparable if record.view else []
        if fault.name in _SHAPE_FAULTS:
            native = fault.name == "CRLF" and self._observer.policy.shape.native_newlines
            if native or record.paths_printed:
                return Detection("declared")
            return Detection(MISSED, "shape_parity = true")
        if fault.name == "error code":
            return Detection(MISSED, "expect.stderr_code")
        in_contract = any(field.startswith(fault.stream) for field in compared)
        if not in_contract and (case.comparable is not None or "failure" in compared):
            return Detection("declared")  # a failure's detail is free to differ
        if fault.name in _JSON_FAULTS:
            return Detection(MISSED, "expect.stdout_json")
        return Detection(MISSED, f"expect.{fault.stream}_exact")


def weakest(detections: Iterable[Detection]) -> Detection:
    order = ("HIDDEN", MISSED, "declared", "parity", "golden", "baseline", "-")
    return min(
        detections, key=lambda detection: order.index(detection.word), default=Detection("-")
    )
