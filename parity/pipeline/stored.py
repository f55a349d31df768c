"""A plan's artifact: run now, or read from `--from-artifact`."""

from pathlib import Path

from msgspec.structs import replace

from parity.base.errors import ParityError
from parity.model.artifact import Artifact
from parity.pipeline.gather import gather
from parity.pipeline.plan import Plan
from parity.run.secrets import Secrets
from parity.store.artifacts import read_artifact


def run_or_read(plan: Plan, path: Path | None) -> tuple[Artifact, list[str]]:
    """The artifact, with only the plan's cases, and notes for the report."""
    if path is None:
        (artifact,), notes = gather(plan)
        return artifact, notes
    artifact = read_artifact(path)
    if artifact.format_version is None:
        raise ParityError(
            f"{path} is the Node collector's, which keeps no raw streams. Use `collect`."
        )
    if artifact.suite != plan.suite.name:
        raise ParityError(
            f"{path} is of the suite {artifact.suite!r}, not {plan.suite.name!r}. Pass --suite."
        )
    steps = {step["id"]: step for step in artifact.sequence}
    records = {record.id: record for record in artifact.cases if record.id in steps}
    partial = artifact.is_filtered or artifact.shard
    cases = [case for case in plan.cases if case.id in records or not partial]
    if not cases:
        raise ParityError(f"{path} holds none of the selected cases.")
    mask = Secrets(plan.suite.cases).in_json
    for case in cases:
        record = records.get(case.id)
        if (
            record is None
            or (record.args != mask(case.args) and "<SECRET:" not in repr(record.args))
            or steps[case.id].get("fixture") != case.fixture
            or (record.view and "files" in record.view.comparable) != case.pin_files
        ):
            raise ParityError(
                f"{path} does not hold the case {case.id!r} as {plan.suite.path} has it now. "
                "Collect it again, or choose cases with --case."
            )
    sequence, chosen = [steps[c.id] for c in cases], [records[c.id] for c in cases]
    note = f"Read from {path}, which has {len(cases):,} of the {len(plan.cases):,} selected cases."
    return replace(artifact, sequence=sequence, cases=chosen), [note]
