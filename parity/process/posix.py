"""Process trees on Linux and macOS: a session of their own, ended as a group."""

import os
import selectors
import signal
import subprocess
import sys
import time
from typing import IO

from parity.process.launch import (
    LEFT_A_CHILD,
    LINGER_SECONDS,
    MARKER,
    POLL_SECONDS,
    Finished,
    Launch,
    Stopped,
)
from parity.process.strays import end_strays

assert sys.platform != "win32"
_CHUNK = 1 << 16
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)  # cheapest to set up


class ProcessTree:
    """A started command with pipes for its three streams, and all that it starts."""

    def __init__(self, launch: Launch) -> None:
        self._marker = launch.env.get(MARKER)
        self.process = subprocess.Popen(
            launch.argv,
            cwd=launch.cwd,
            env=launch.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )

    def ending(self) -> Finished:
        """How the command ended, once it has."""
        return exit_of(self.process.returncode)

    def end(self, *, thoroughly: bool = True) -> bool:
        """End every process, and say whether there was any.

        `thoroughly` also looks for those that left the group, which is slow.
        """
        try:
            os.killpg(self.process.pid, signal.SIGKILL)
            ended = True
        except (ProcessLookupError, PermissionError):  # macOS: EPERM for a group of zombies
            ended = False
        self.process.wait()
        if thoroughly and self._marker:
            ended |= bool(end_strays(self._marker))
        return ended


def exit_of(code: int) -> Finished:
    if code >= 0:
        return Finished("exited", code)
    try:
        return Finished("signaled", signal=signal.Signals(-code).name)
    except ValueError:
        return Finished("signaled", signal=f"signal {-code}")


def read_chunk(pipe: IO[bytes]) -> bytes:
    """Empty only at the end."""
    return pipe.read(_CHUNK)


def capture(tree: ProcessTree, launch: Launch) -> Finished:
    """Feed and drain the command until it ends, then leave nothing of it running."""
    process = tree.process
    streams = bytearray(), bytearray()
    streams_held = True
    try:
        finished, streams_held = _pump(tree, launch, streams)
    finally:
        ended_any = tree.end(thoroughly=streams_held)
        for pipe in process.stdin, process.stdout, process.stderr:
            assert pipe is not None
            pipe.close()
    if finished.outcome == "exited" and (ended_any or streams_held):
        finished.notes.append(LEFT_A_CHILD)
    finished.stdout, finished.stderr = map(bytes, streams)
    return finished


def _pump(
    tree: ProcessTree, launch: Launch, streams: tuple[bytearray, bytearray]
) -> tuple[Finished, bool]:
    """How it ended, and whether something may still hold its streams."""
    process = tree.process
    assert process.stdin and process.stdout and process.stderr
    deadline = time.monotonic() + launch.timeout
    unsent = memoryview(launch.stdin)
    code = None
    with _Selector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, streams[0])
        selector.register(process.stderr, selectors.EVENT_READ, streams[1])
        if unsent:
            os.set_blocking(process.stdin.fileno(), False)
            selector.register(process.stdin, selectors.EVENT_WRITE)
        else:
            process.stdin.close()
        open_streams, pause = 2, 0.0001
        while True:
            if launch.stop.is_set():
                raise Stopped
            now = time.monotonic()  # before reading, so a stalled reader still drains first
            for key, _ in selector.select(POLL_SECONDS) if selector.get_map() else ():
                if key.data is None:
                    unsent = unsent[_send(key.fd, unsent) :]
                    if not unsent:
                        selector.unregister(process.stdin)
                        process.stdin.close()
                elif chunk := os.read(key.fd, _CHUNK):
                    key.data.extend(chunk)
                    if len(key.data) > launch.max_bytes:
                        return Finished("output_limit"), True
                else:
                    selector.unregister(key.fileobj)
                    open_streams -= 1
            if code is None and (code := process.poll()) is not None:
                deadline = time.monotonic() + LINGER_SECONDS
            if code is not None and not open_streams:
                return tree.ending(), False
            if now > deadline:
                return (Finished("timed_out") if code is None else tree.ending()), True
            if not selector.get_map():
                # With both streams closed the exit is usually microseconds away.
                time.sleep(pause)
                pause = min(pause * 2, POLL_SECONDS)


def _send(descriptor: int, data: memoryview) -> int:
    try:
        return os.write(descriptor, data[:_CHUNK])
    except BlockingIOError:
        return 0
    except BrokenPipeError:
        return len(data)
