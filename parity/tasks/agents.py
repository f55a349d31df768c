from typing import TYPE_CHECKING

from parity.agents.options import AgentOptions
from parity.tasks.wiring import ParityTask

if TYPE_CHECKING:
    from parity.report.model import Report


@ParityTask
def agents(options: AgentOptions) -> "Report":
    """Run agent cases through real coding agents. It spends their model credits."""
    from parity.flows import agents as flow

    return flow.agents(options)
