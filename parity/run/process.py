"""The one seam between running a command and the operating system."""

import sys
import time

from parity.run.launch import Finished, Launch

if sys.platform == "win32":
    from parity.run.windows import ProcessTree, capture
    from parity.run.windows_status import exit_of
else:
    from parity.run.posix import ProcessTree, capture, exit_of

__all__ = ["ProcessTree", "execute", "exit_of", "not_started"]


def execute(launch: Launch) -> Finished:
    """Run the command to its end, within its time and output limits."""
    started = time.monotonic()
    try:
        tree = ProcessTree(launch)
    except (OSError, ValueError) as error:
        return not_started(launch, error)
    finished = capture(tree, launch)
    finished.seconds = time.monotonic() - started
    return finished


def not_started(launch: Launch, error: Exception) -> Finished:
    culprit = getattr(error, "filename", None) or launch.argv[0]
    reason = getattr(error, "strerror", None) or error
    return Finished("not_started", problems=[f"cannot start {culprit}: {reason}"])
