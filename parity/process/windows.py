"""Process trees on Windows: a Job Object each, and threads for pipes, which cannot be polled."""

import _winapi
import msvcrt
import os
import signal as signals
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO

from parity.process import windows_api
from parity.process.launch import CHUNK_BYTES, Chunk, Ending, Launch, QueuedTree, Signal, open_piped
from parity.process.windows_rules import command_for, exit_of

assert sys.platform == "win32"
# Suspended, so that it starts no child outside the job. In a group of its own, so that Ctrl-C
# stops the run and is not recorded as the case's end.
_FLAGS = 0x4 | subprocess.CREATE_NEW_PROCESS_GROUP
_DYING_SECONDS = 5


class WindowsTree(QueuedTree):
    def __init__(
        self, launch: Launch, deliver: Callable[[Chunk | Ending], None] | None = None
    ) -> None:
        """With `deliver`, what happens goes there and cannot be read here."""
        super().__init__()
        self._deliver = deliver or self.arrivals.put
        command = command_for(launch.argv)
        self._job = job = windows_api.JobObject()
        with ExitStack() as undo:
            undo.callback(job.close)
            try:
                self._process = process = open_piped(command, launch, creationflags=_FLAGS)
            except OSError as error:  # CreateProcess does not say which path it means
                error.filename = launch.argv[0] if os.path.isdir(launch.cwd) else launch.cwd
                raise
            undo.enter_context(process)
            undo.callback(process.kill)
            job.adopt_and_resume(process._handle)  # type: ignore[attr-defined]
            undo.pop_all()
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()
        self._closing = Lock()
        if process.stdin:
            _in_thread(self._feed, process.stdin)
        pipes = enumerate(filter(None, (process.stdout, process.stderr)))
        _in_thread(self._watch, [_in_thread(self._drain, *p, launch.max_bytes) for p in pipes])

    def send(self, data: bytes | None) -> None:
        self._unsent.put(data)

    def signal(self, signal: Signal) -> None:
        if signal == "interrupt":
            self._process.send_signal(signals.CTRL_BREAK_EVENT)  # Ctrl-C cannot reach one group
        else:
            self._process.terminate()

    def is_busy(self) -> bool:
        with self._closing:
            return bool(self._job.running())

    def end(self) -> bool:
        self.send(None)
        with self._closing, closing(self._job):
            ended = bool(self._job.running())
            self._job.terminate()
            self._process.wait()
            deadline = time.monotonic() + _DYING_SECONDS
            while self._job.running(with_console=True) and time.monotonic() < deadline:
                time.sleep(0.005)  # until it is gone, a process keeps its folder from deletion
        return ended

    def _watch(self, readers: list[Thread]) -> None:
        code = self._process.wait()
        for reader in () if self.is_busy() else readers:
            reader.join(_DYING_SECONDS)  # nothing else can write, so none of the output is late
        self._deliver(exit_of(code))

    def _feed(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # a command need not read its input
            while (data := self._unsent.get()) is not None:
                unsent = memoryview(data)
                while unsent:
                    unsent = unsent[pipe.write(unsent[:CHUNK_BYTES]) :]

    def _drain(self, stream: int, pipe: IO[bytes], room: int) -> None:
        with suppress(OSError), pipe:
            while True:
                if not (chunk := pipe.read(CHUNK_BYTES)):
                    # An empty write reads like the end, but this fails only at the end.
                    _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe.fileno()))
                elif room >= 0:
                    self._deliver((stream, chunk))
                    room -= len(chunk)
        self._deliver((stream, b""))


def _in_thread(work: Callable[..., None], *arguments: object) -> Thread:
    thread = Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
