"""Process trees on Windows: a Job Object each, and threads for pipes, which cannot be polled."""

import contextlib
import os
import subprocess
import sys
import time
from threading import Event, Thread
from typing import IO

from parity.process import windows_api
from parity.process.launch import (
    LEFT_A_CHILD,
    LINGER_SECONDS,
    POLL_SECONDS,
    Finished,
    Launch,
    Stopped,
)
from parity.process.windows_batch import command_for
from parity.process.windows_status import exit_of

assert sys.platform == "win32"
_CHUNK = 1 << 16
_CREATE_SUSPENDED = 0x4
_DYING_SECONDS = 5


class ProcessTree:
    """A started command with pipes for its three streams, and all that it starts."""

    def __init__(self, launch: Launch) -> None:
        command = command_for(launch.argv)
        job = windows_api.JobObject()
        with contextlib.ExitStack() as undo:
            undo.callback(job.close)
            try:
                self.process = subprocess.Popen(
                    command,
                    cwd=launch.cwd,
                    env=launch.env,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    bufsize=0,
                    # Suspended, so that it starts no child outside the job. In a group of its
                    # own, so that Ctrl-C stops the run and is not recorded as the case's end.
                    creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP,
                )
            except OSError as error:  # CreateProcess does not say which path it means
                error.filename = launch.argv[0] if os.path.isdir(launch.cwd) else launch.cwd
                raise
            undo.enter_context(self.process)
            undo.callback(self.process.kill)
            job.adopt_and_resume(self.process._handle)  # type: ignore[attr-defined]
            undo.pop_all()
        self._job: windows_api.JobObject | None = job

    def ending(self) -> Finished:
        """How the command ended, once it has."""
        return exit_of(self.process.returncode)

    def end(self, *, thoroughly: bool = True) -> bool:
        """End every process, and say whether there was any. A job is always thorough."""
        job, self._job = self._job, None
        if job is None:
            return False
        try:
            others = [pid for pid in job.process_ids() if pid != self.process.pid]
            ended = self.process.poll() is None or any(map(_is_the_commands, others))
            job.terminate()
            self.process.wait()
            deadline = time.monotonic() + _DYING_SECONDS
            while job.process_ids() and time.monotonic() < deadline:
                time.sleep(0.005)  # until it is gone, a process keeps its folder from deletion
        finally:
            job.close()
        return ended


def _is_the_commands(pid: int) -> bool:
    """Windows adds a console host to a job whose parent has no console."""
    import psutil

    try:
        return psutil.Process(pid).name().lower() != "conhost.exe"
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


def capture(tree: ProcessTree, launch: Launch) -> Finished:
    """Feed and drain the command until it ends, then leave nothing of it running."""
    process = tree.process
    streams, flooded = (bytearray(), bytearray()), Event()
    readers = [
        Thread(target=_drain, args=(pipe, stream, launch.max_bytes, flooded), daemon=True)
        for pipe, stream in zip((process.stdout, process.stderr), streams, strict=True)
    ]
    try:
        for thread in *readers, Thread(target=_feed, args=(process.stdin, launch), daemon=True):
            thread.start()
        code = _wait(process, launch, flooded)
        if code is not None:
            _join(readers, LINGER_SECONDS)
    finally:
        ended_any = tree.end()
    drained = _join(readers, _DYING_SECONDS)
    if flooded.is_set():
        finished = Finished("output_limit")
    else:
        finished = Finished("timed_out") if code is None else tree.ending()
    if finished.outcome == "exited" and ended_any:
        finished.notes.append(LEFT_A_CHILD)
    if not drained:
        finished.problems.append("a process outside its job still holds its output open")
    finished.stdout, finished.stderr = map(bytes, streams)
    return finished


def _wait(process: "subprocess.Popen[bytes]", launch: Launch, flooded: Event) -> int | None:
    deadline = time.monotonic() + launch.timeout
    while not launch.stop.is_set():
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(POLL_SECONDS)
        if flooded.is_set() or time.monotonic() > deadline:
            return None
    raise Stopped


def _join(threads: list[Thread], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return not any(thread.is_alive() for thread in threads)


def _drain(pipe: IO[bytes], stream: bytearray, limit: int, flooded: Event) -> None:
    with pipe:
        while chunk := read_chunk(pipe):
            stream.extend(chunk)
            if len(stream) > limit:
                flooded.set()
                return


def read_chunk(pipe: IO[bytes]) -> bytes:
    """Empty only at the end, though an empty write by the command reads the same."""
    while not (chunk := pipe.read(_CHUNK)) and _is_open(pipe):
        pass
    return chunk


def _is_open(pipe: IO[bytes]) -> bool:
    import _winapi
    import msvcrt

    try:
        _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe.fileno()))
    except OSError:
        return False
    return True


def _feed(pipe: IO[bytes], launch: Launch) -> None:
    unsent = memoryview(launch.stdin)
    with contextlib.suppress(OSError), pipe:  # a command need not read its input
        while unsent:
            unsent = unsent[pipe.write(unsent[:_CHUNK]) :]
