from typing import TYPE_CHECKING

from parity.options import CompareOptions
from parity.tasks.wiring import ParityTask

if TYPE_CHECKING:
    from parity.report.model import Report


@ParityTask
def compare(options: CompareOptions) -> "Report":
    """Check that two or more artifacts agree."""
    from parity.flows import compare as flow

    return flow.compare(options)
