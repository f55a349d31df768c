from typing import TYPE_CHECKING

from parity.options import OldBuild, RunOptions
from parity.tasks.wiring import ParityTask

if TYPE_CHECKING:
    from parity.report.model import Report


@ParityTask
def drift(run: RunOptions, old: OldBuild) -> "Report":
    """Run live cases, or hold two builds against each other."""
    from parity.flows import drift as flow

    return flow.drift(run, old)
