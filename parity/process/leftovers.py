"""Private folders, and ending the processes that ran in one and left their group."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from parity.base.errors import ParityError
from parity.base.files import remove_tree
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


@contextmanager
def private_folder(parent: str | None = None) -> Iterator[Path]:
    """Only the user can enter it. It goes, with all that runs in it, however the block ends."""
    try:
        folder = tempfile.mkdtemp(prefix="parity-", dir=parent)
    except OSError as error:
        raise ParityError(f"cannot make a sandbox folder: {error}.") from None
    try:
        yield Path(folder)
    finally:
        try:
            _clear(folder)
        except KeyboardInterrupt:  # a task is interrupted once at most
            _clear(folder)
            raise


def _clear(folder: str) -> None:
    try:
        end_strays(folder)
    finally:
        remove_tree(folder)
