from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from parity.options import RunOptions
from parity.tasks.wiring import ParityTask

if TYPE_CHECKING:
    from parity.report.model import Report


@ParityTask
def audit(
    run: RunOptions,
    from_artifact: Annotated[Path | None, "Use this artifact's raw streams, and run nothing."],
) -> "Report":
    """Seed faults into each case, and show which checks catch them."""
    from parity.flows import audit as flow

    return flow.audit(run, from_artifact)
