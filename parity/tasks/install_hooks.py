from parity.tasks.wiring import ParityTask


@ParityTask
def install_hooks() -> None:
    """Make the gate the pre-push hook."""
    from parity.flows import install_hooks as flow

    flow.install_hooks()
