"""A command that keeps running while this process talks to it."""

import contextlib
import time
from collections.abc import Callable
from queue import SimpleQueue
from threading import Event, Thread
from typing import IO, Self

from parity.process.child import ProcessTree, read_chunk
from parity.process.launch import LINGER_SECONDS, POLL_SECONDS, Finished, Launch, Stopped

_CHUNK = 1 << 16
_DRAIN_SECONDS = 5


class Background:
    """Use it in a `with`, which ends the whole tree. Threads, as Windows cannot select on pipes."""

    def __init__(self, tree: ProcessTree, launch: Launch) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.flooded = False
        self.left_a_child = False
        self._tree, self._launch = tree, launch
        self._changed, self._stdout_closed, self._stderr_closed = Event(), Event(), Event()
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()
        self._exited_at: float | None = None
        process = tree.process
        assert process.stdin and process.stdout and process.stderr
        _start(self._feed, process.stdin)
        _start(self._drain, process.stdout, self.stdout, self._stdout_closed)
        _start(self._drain, process.stderr, self.stderr, self._stderr_closed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        exited = self.ending is not None
        held = not (self._stdout_closed.is_set() and self._stderr_closed.is_set())
        ended_any = self._tree.end(thoroughly=held)
        self.left_a_child = exited and (held or ended_any)
        self.close_input()
        for closed in self._stdout_closed, self._stderr_closed:
            closed.wait(_DRAIN_SECONDS)

    def send(self, data: bytes) -> None:
        """Never blocks, even where the command does not read."""
        self._unsent.put(data)

    def close_input(self) -> None:
        self._unsent.put(None)

    def pause(self) -> None:
        """Until there is more output, or for a moment."""
        if self._launch.stop.is_set():
            raise Stopped
        # With stdout closed the exit is usually microseconds away, and nothing announces it.
        self._changed.wait(0.002 if self._stdout_closed.is_set() else POLL_SECONDS)
        self._changed.clear()

    @property
    def ending(self) -> Finished | None:
        return None if self._tree.process.poll() is None else self._tree.ending()

    @property
    def stdout_closed(self) -> bool:
        return self._stdout_closed.is_set()

    @property
    def is_over(self) -> bool:
        """It has exited, and its output has been read or is being held open by a child."""
        if self.ending is None:
            return False
        self._exited_at = self._exited_at or time.monotonic()
        drained = self._stdout_closed.is_set() and self._stderr_closed.is_set()
        return drained or time.monotonic() > self._exited_at + LINGER_SECONDS

    def _feed(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError, ValueError), pipe:  # it may have stopped reading
            while (data := self._unsent.get()) is not None:
                unsent = memoryview(data)
                while unsent:
                    unsent = unsent[pipe.write(unsent[:_CHUNK]) :]

    def _drain(self, pipe: IO[bytes], stream: bytearray, closed: Event) -> None:
        with contextlib.suppress(OSError, ValueError), pipe:
            while chunk := read_chunk(pipe):
                if len(stream) <= self._launch.max_bytes:
                    stream.extend(chunk)
                if len(stream) > self._launch.max_bytes:
                    self.flooded = True
                self._changed.set()
        closed.set()
        self._changed.set()


def _start(work: Callable[..., None], *arguments: object) -> None:
    Thread(target=work, args=arguments, daemon=True).start()
