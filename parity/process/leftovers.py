"""Private folders, and ending whatever was started in one, even after a run was killed."""

import os
import random
import signal
import string
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import Lock
from zlib import crc32

from parity.base.console import tidying
from parity.base.errors import ParityError
from parity.base.files import is_real_folder, remove_tree, try_lock
from parity.process.launch import MARKER

if sys.platform == "linux":
    import resource

# A daemon can leave its session, clear its environment and rename itself, but keeps its limits.
# Linux has not enforced RLIMIT_LOCKS since 2.4, so that limit can carry a folder's number.
_RLIMIT_LOCKS = 10
_OWNER = ".parity-owner"  # held for as long as the folder's run lives
_MOST_PROBES = 64
_DYING_SECONDS = 5
_REAPING_SECONDS = 2
_tagging = Lock()
_killed: set[int] = set()


def _tag(folder: str) -> int:
    parent, name = os.path.split(os.fsencode(folder))
    return crc32(parent) << 31 | crc32(name) >> 1


@cache
def _own_limit() -> tuple[int, int] | None:
    """None where processes cannot be tagged."""
    if sys.platform == "linux":
        with suppress(OSError):
            limit = resource.prlimit(os.getpid(), _RLIMIT_LOCKS)
            return limit if limit[1] == resource.RLIM_INFINITY else None
    return None


@contextmanager
def started_in(folder: str | None) -> Iterator[None]:
    """Tag what is started meanwhile, so that `end_strays` finds all its descendants."""
    if sys.platform == "linux" and folder and (limit := _own_limit()):
        with _tagging:
            resource.setrlimit(_RLIMIT_LOCKS, (_tag(folder), limit[1]))
            try:
                yield
            finally:
                resource.setrlimit(_RLIMIT_LOCKS, limit)
    else:
        yield


def newest_pid() -> int:
    """0 where that is not known."""
    with suppress(OSError, ValueError, IndexError), open("/proc/loadavg", "rb", 0) as file:
        return int(file.read(200).split()[4])
    return 0


def end_strays(folder: str, after_pid: int = 0) -> bool:
    """End what was started in this folder or in one just inside it, and say if there was any.

    `after_pid` is `newest_pid()` from before any of that started, and spares a full search.
    """
    if sys.platform == "win32":
        return False  # nothing leaves a Job Object
    found, deadline = False, time.monotonic() + _DYING_SECONDS
    with tidying("look for processes that were left running"):
        while pids := running_in(folder, after_pid):
            found = True
            _killed.update(pids)
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            if time.monotonic() > deadline:
                raise TimeoutError(f"process {pids[0]} does not end")
            time.sleep(0.002)  # it may have forked meanwhile, and holds its files until it is gone
    return found


def running_in(folder: str, after_pid: int = 0) -> list[int]:
    return _tagged(folder, after_pid) if _own_limit() else _marked(folder)


def _tagged(folder: str, after_pid: int) -> list[int]:
    pids: Iterable[int] = range(after_pid + 1, (newest := newest_pid()) + 1)
    if not 0 < after_pid < newest <= after_pid + _MOST_PROBES:
        pids = map(int, filter(str.isdecimal, os.listdir("/proc")))
    own, inside, found = _tag(folder), crc32(os.fsencode(folder)), []
    for pid in pids:
        with suppress(OSError):
            tag = 0
            if sys.platform == "linux":
                tag = resource.prlimit(pid, _RLIMIT_LOCKS)[0]
            if (tag == own or tag >> 31 == inside) and not os.path.exists(f"/proc/self/task/{pid}"):
                state = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2]
                found += [pid] * (not state.startswith(b"Z"))
    return found


def _marked(folder: str) -> list[int]:
    """By the variable that they inherited, which a daemon can lose."""
    import psutil

    found = []
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error, OSError, SystemError):  # macOS raises the last for some
            marker = psutil.Process(pid).environ().get(MARKER, "")
            found += [pid] * (folder in (marker, os.path.dirname(marker)))
    return found


@contextmanager
def private_folder(parent: str | None = None, name_length: int = 15) -> Iterator[Path]:
    """Only the user can enter it. It goes, with all that runs in it, however the block ends."""
    try:
        place = Path(parent or tempfile.gettempdir())
        _clear_abandoned(place)
        folder = _new_folder(place, name_length)
    except OSError as error:
        raise ParityError(f"cannot make a sandbox folder: {error}.") from None
    try:
        with (folder / _OWNER).open("wb", 0) as owner:
            with suppress(OSError):  # a file system without locks gets no clearing by a later run
                if sys.platform == "win32" or try_lock(owner):
                    owner.write(b"locked\n")
            yield folder
    finally:
        try:
            _clear(folder)
        except KeyboardInterrupt:  # a task is interrupted once at most
            _clear(folder)
            raise


def _new_folder(parent: Path, length: int) -> Path:
    prefix = "parity-" if length >= 12 else "p-"
    while True:
        letters = random.SystemRandom().choices(string.ascii_lowercase + string.digits, k=length)
        with suppress(FileExistsError):
            (folder := parent / (prefix + "".join(letters))[:length]).mkdir(0o700)
            return folder


def _clear_abandoned(parent: Path) -> None:
    names = []
    with suppress(OSError):
        names = [name for name in os.listdir(parent) if name.startswith(("parity-", "p-"))]
    for folder in (parent / name for name in names):
        with suppress(OSError):
            if not is_real_folder(folder):
                continue
            if sys.platform == "win32":
                (folder / _OWNER).unlink()  # which fails while its run has it open
                _clear(folder)
            elif folder.stat().st_uid == os.getuid():
                with (folder / _OWNER).open("rb") as owner:
                    if owner.read() and try_lock(owner):
                        _clear(folder)


def _clear(folder: Path) -> None:
    end_strays(str(folder))
    # Until init reaps a daemon, a check of its pid finds it alive. Some containers never do.
    deadline = time.monotonic() + _REAPING_SECONDS
    for pid in list(_killed):
        while os.path.exists(f"/proc/{pid}") and time.monotonic() < deadline:
            time.sleep(0.02)
        _killed.discard(pid)
    with tidying(f"remove {folder}"):
        remove_tree(folder)
