from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from parity.options import RunOptions
from parity.tasks.wiring import ParityTask

if TYPE_CHECKING:
    from parity.report.model import Report


@ParityTask
def golden(
    run: RunOptions,
    update: Annotated[bool, "Write the goldens that changed, as UPDATE_GOLDEN=1 does."],
    from_artifact: Annotated[Path | None, "Use this artifact's results, and run nothing."],
) -> "Report":
    """Check every case's exact output against its golden file."""
    from parity.flows import golden as flow

    return flow.golden(run, update, from_artifact)
