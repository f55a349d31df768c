from typing import TYPE_CHECKING

from parity.options import SyncOptions
from parity.tasks.wiring import ParityTask

if TYPE_CHECKING:
    from parity.report.model import Report


@ParityTask
def sync_error_codes(options: SyncOptions) -> "Report":
    """Keep the error reference in step with the exported codes."""
    from parity.flows import sync_error_codes as flow

    return flow.sync_error_codes(options)
