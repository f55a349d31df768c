from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from parity.options import RunOptions
from parity.tasks.wiring import ParityTask

if TYPE_CHECKING:
    from parity.report.model import Report


@ParityTask
def collect(
    run: RunOptions,
    output: Annotated[Path | None, "The artifact; .parity/artifacts/SUITE/LABEL.json by default."],
    label: Annotated[str | None, "This side's name; its platform by default."],
    shard: Annotated[str | None, "I/N: run the I-th of N parts of the suite."],
    repeat: Annotated[int | None, "Run N times, and report the fields that vary."],
) -> "Report":
    """Run a suite, write its artifact, and assert its baseline."""
    from parity.flows import collect as flow

    return flow.collect(run, output, label, shard, repeat or 1)
