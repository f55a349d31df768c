"""Ending processes that left their process group, as daemons do."""

import contextlib
import os
import sys

from parity.process.launch import MARKER


def end_strays(folder: str) -> list[str]:
    """End what inherited the marker of this sandbox, or of one inside this folder.

    Only processes younger than this one are looked at. Returns the markers that were found.
    """
    if sys.platform == "win32":
        return []  # nothing leaves a Job Object
    import psutil

    born = psutil.Process().create_time()
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if pid == os.getpid() or process.create_time() < born:
                continue
            marker = process.environ().get(MARKER, "")
            if marker == folder or marker.startswith(folder + os.sep):
                process.kill()
                found.append(marker)
    return found
