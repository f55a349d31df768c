"""The one seam between running a command and the operating system."""

import sys
import time
from collections.abc import Callable

from parity.process.launch import Finished, Launch

if sys.platform == "win32":
    from parity.process.windows import ProcessTree, capture, read_chunk
else:
    from parity.process.posix import ProcessTree, capture, read_chunk

__all__ = ["ProcessTree", "execute", "not_started", "read_chunk"]


def execute(launch: Launch, start: Callable[[Launch], ProcessTree] = ProcessTree) -> Finished:
    """Run the command to its end, within its time and output limits."""
    started = time.monotonic()
    try:
        tree = start(launch)
    except (OSError, ValueError) as error:
        return not_started(launch, error)
    finished = capture(tree, launch)
    finished.seconds = time.monotonic() - started
    return finished


def not_started(launch: Launch, error: Exception) -> Finished:
    culprit = getattr(error, "filename", None) or launch.argv[0]
    reason = getattr(error, "strerror", None) or error
    return Finished("not_started", problems=[f"cannot start {culprit}: {reason}"])
