"""collect: run the suite, write the artifact, then report its baseline."""

from pathlib import Path

from parity.artifact.model import Artifact
from parity.artifact.store import PARTIAL_SUFFIX, read_artifact, write_artifact
from parity.errors import ParityError
from parity.files import shown
from parity.flows.gather import gather
from parity.flows.plan import Plan, make_plan
from parity.options import RunOptions
from parity.report.model import Report
from parity.suite.names import check_name


def collect(
    options: RunOptions, output: Path | None, label: str | None, shard: str | None
) -> Report:
    plan = make_plan("collect", options, shard=shard)
    if label:
        check_name(label, "--label")
    if output:
        _check_output(plan, output)
    if options.dry_run:
        return plan.dry_run()
    (artifact, *_), notes = gather(plan, label=label)
    path = plan.project.writable(output or _default_path(plan, artifact))
    write_artifact(path, artifact)
    report = plan.report(artifact, list(artifact.baseline or ()))
    report.notes += [*notes, f"Artifact: {shown(path)}"]
    return report


def _default_path(plan: Plan, artifact: Artifact) -> Path:
    shard = f".shard-{artifact.shard.index}-of-{artifact.shard.count}" if artifact.shard else ""
    suffix = PARTIAL_SUFFIX if artifact.is_filtered else ".json"
    return plan.project.artifacts(plan.suite.name) / f"{artifact.label}{shard}{suffix}"


def _check_output(plan: Plan, output: Path) -> None:
    if output.is_dir():
        raise ParityError(f"--output {output} is a folder. Name a file.")
    if output.is_file() and (plan.selection.filtered or plan.selection.shard):
        try:
            earlier = read_artifact(output)
        except ParityError:
            return
        if not (earlier.is_filtered or earlier.shard):
            raise ParityError(
                f"--output {output} holds a full run, and this run is only a part. Name another "
                "file, or delete that one."
            )
