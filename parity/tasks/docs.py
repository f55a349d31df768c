from typing import TYPE_CHECKING, Annotated

from parity.tasks.wiring import ParityTask

if TYPE_CHECKING:
    from parity.report.model import Report


@ParityTask
def docs(check: Annotated[bool, "Write nothing, and fail if a table is out of date."]) -> "Report":
    """Regenerate the marked tables in the docs."""
    from parity.flows import docs as flow

    return flow.docs(check=check)
