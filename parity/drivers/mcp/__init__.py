"""One MCP case from start to finish: start the server, ask, and end it."""

import time
from collections.abc import Callable
from importlib import import_module
from threading import Lock

from parity.base.errors import ParityError
from parity.model.case import McpRequest
from parity.process.background import Background
from parity.process.child import ProcessTree, not_started
from parity.process.launch import LEFT_A_CHILD, Finished, Launch

_STAYED = "has a server that stays when its input closes; it was ended"
_importing = Lock()  # the SDK's modules import each other, which two threads cannot do at once


def require_sdk() -> None:
    with _importing:
        try:
            import_module("parity.drivers.mcp.session")
        except ImportError as error:
            raise ParityError(
                f"speaking MCP needs version 2 of the `mcp` SDK ({error}). Run `pip install "
                "'cli-smoke-parity[mcp]'`."
            ) from None


def exchange(
    launch: Launch,
    request: McpRequest,
    mask: Callable[[str], str],
    start: Callable[[Launch], ProcessTree] = ProcessTree,
    *,
    strict_shutdown: bool = True,
) -> Finished:
    """The answer is on stdout. Where there is none, stdout is what the server wrote."""
    require_sdk()  # before the clock starts: it takes a second
    from parity.drivers.mcp.session import converse
    from parity.drivers.mcp.wire import Breakdown, Wire

    started = time.monotonic()
    try:
        tree = start(launch)
    except (OSError, ValueError) as error:
        return not_started(launch, error)
    with Background(tree, launch) as server:
        wire = Wire(server, launch.timeout, mask)
        try:
            answer = converse(wire, request)
            stayed = strict_shutdown and not wire.shut_down(request.shutdown_code)
            notes = [_STAYED] if stayed else []
            stdout = answer.printed(wire.crlf_count)
            finished = Finished("exited", answer.exit_code, stdout, notes=notes)
        except Breakdown as breakdown:
            finished = Finished(
                breakdown.outcome, signal=breakdown.signal, problems=[str(breakdown)]
            )
    if finished.outcome != "exited":
        finished.stdout = bytes(server.stdout)
    elif server.left_a_child:
        finished.notes.append(LEFT_A_CHILD)
    finished.stderr = bytes(server.stderr)
    finished.seconds = time.monotonic() - started
    return finished
