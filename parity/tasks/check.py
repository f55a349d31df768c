from typing import TYPE_CHECKING, Annotated

from parity.tasks.wiring import ParityTask

if TYPE_CHECKING:
    from parity.report.model import Report


@ParityTask
def check(
    commit: Annotated[list[str], "Check this commit, in place of the working tree."],
    pre_push: Annotated[bool, "Check the commits that git names to a pre-push hook."],
) -> "Report":
    """Run the gate: every offline check, then one table."""
    from parity.flows import check as flow

    return flow.check(commit, pre_push=pre_push)
