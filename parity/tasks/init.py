from typing import TYPE_CHECKING, Annotated

from parity.tasks.wiring import ParityTask

if TYPE_CHECKING:
    from parity.report.model import Report


@ParityTask
def init(
    cli_command: Annotated[str | None, "The CLI to start a suite for: a path, or a command line."],
    name: Annotated[str | None, "The new suite's name; the CLI's by default."],
) -> "Report":
    """Start a suite, a noxfile and a workflow in this repository."""
    from parity.flows import init as flow

    return flow.init(cli_command, name)
