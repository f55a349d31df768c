"""The official SDK's client, over a wire that knows every way in which frames stop being MCP."""

import json
import logging
import time
from collections.abc import Callable
from typing import Any

import anyio
import anyio.to_thread
import mcp.client.session
from mcp import ClientSession, MCPError, types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from parity import __version__
from parity.base import jsontext
from parity.base.display import quote
from parity.drivers.mcp import answer
from parity.drivers.mcp.answer import Answer
from parity.model.case import McpRequest
from parity.process.child import Child
from parity.process.launch import Ending, ProblemKind

_SHUTDOWN_SECONDS = 2  # as the SDK's own client allows
_ABORTED = Ending("aborted")

# What the SDK would log is a finding here, and must not reach the terminal unescaped.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
# The case's timeout is the only one: a server may take more than the SDK's 10 s to start.
mcp.client.session.DISCOVER_TIMEOUT_SECONDS = float("inf")


class Breakdown(Exception):
    """The session cannot give a trustworthy answer. The message says why."""

    def __init__(self, problem: str, ending: Ending = _ABORTED, kind: ProblemKind = "protocol"):
        super().__init__(problem)
        self.ending, self.kind = ending, kind


class Wire:
    def __init__(self, server: Child, mask: Callable[[str], str]) -> None:
        self.method = ""  # of the latest request
        self.response: dict[str, Any] = {}  # to that request, exactly as it was sent
        self._server, self._mask = server, mask
        self._awaited: set[str] = set()
        self._parsed = self._searched = 0
        self._crlf_responses, self._any_crlf = 0, False

    @property
    def crlf_count(self) -> int:
        """Notifications come and go with timing, so together they count at most once."""
        return self._crlf_responses or int(self._any_crlf)

    def quote(self, value: Any) -> str:
        """Masked before it is cut, as a cut could leave half a secret."""
        return quote(jsontext.map_strings(value, self._mask))

    def send(self, message: types.JSONRPCMessage) -> None:
        if isinstance(message, types.JSONRPCRequest):
            self.method = message.method
            self._awaited.add(str(message.id))
        frame = message.model_dump_json(by_alias=True, exclude_unset=True)
        self._server.send(frame.encode() + b"\n")

    def receive(self) -> types.JSONRPCMessage | None:
        """The next message, or None after a moment without one."""
        self._check_flood()
        if self._server.timed_out:
            rest = self._server.stdout[self._parsed :]
            unended = b"\n" not in rest and rest.decode(errors="replace")
            pending = f"; its stdout ends in {self.quote(unended)}, with no newline"
            problem = f"the server did not answer {self.method}{pending if unended else ''}"
            raise Breakdown(problem, Ending("timed_out"))
        if message := self._next_message():
            return message
        if not (self._server.is_over or self._server.stdout_closed):
            self._server.read()
        elif self._awaited:
            self._wait_for_exit()
            raise self._ending(f"before it answered {self.method}")
        else:
            time.sleep(0.002)  # the client may yet have all that it needs
        return None

    def shut_down(self, wanted_code: int) -> bool:
        """Close the server's input and hear it out. False if it stays."""
        self._server.close_input()
        left = self._wait_for_exit()
        self._check_flood()
        while self._next_message():
            pass
        rest = bytes(self._server.stdout[self._parsed :])
        # A server that stays may be in the middle of a notification.
        if rest and (left or not rest.startswith(b"{")):
            self._parse(rest)
        if left and (ending := self._server.ending) and ending.exit_code != wanted_code:
            raise self._ending("after its answer (mcp.shutdown_code)")
        return left

    def _wait_for_exit(self) -> bool:
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        while not self._server.is_over and time.monotonic() < deadline:
            self._server.read()
        return self._server.ending is not None

    def _check_flood(self) -> None:
        if self._server.flooded:
            raise Breakdown(f"the server was answering {self.method}", Ending("output_limit"))

    def _ending(self, when: str) -> Breakdown:
        if (ending := self._server.ending) is None:
            return Breakdown(f"the server closed its stdout {when}")
        if ending.outcome != "exited":
            return Breakdown(f"the server died {when}", ending)
        rest = self._server.stdout[self._parsed :].decode(errors="replace")
        last = f"; its stdout ends in {self.quote(rest)}, with no newline" if rest else ""
        return Breakdown(f"the server exited with code {ending.exit_code} {when}{last}")

    def _next_message(self) -> types.JSONRPCMessage | None:
        size = len(self._server.stdout)
        end = self._server.stdout.find(b"\n", self._searched, size)
        self._searched = size if end < 0 else end + 1
        if end < 0:
            return None
        line, self._parsed = bytes(self._server.stdout[self._parsed : end]), end + 1
        crlf = line.endswith(b"\r")
        message, exact = self._parse(line.removesuffix(b"\r"))
        self._any_crlf |= crlf
        if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            if str(message.id) not in self._awaited:
                raise Breakdown(f"the server answered no open request: {self.quote(exact)}")
            self.response = exact
            self._awaited.remove(str(message.id))
            self._crlf_responses += crlf
        return message

    def _parse(self, line: bytes) -> tuple[types.JSONRPCMessage, Any]:
        try:
            exact = jsontext.parse(line.decode())
            # The SDK gets plain floats; what is recorded keeps every digit.
            plain = json.loads(line)
            return types.jsonrpc_message_adapter.validate_python(plain, by_name=False), exact
        except UnicodeDecodeError:
            kind = "is not UTF-8"
        except jsontext.JsonError as error:
            kind = "is not JSON-RPC" if error.kind in ("syntax", "trailing") else str(error)
        except ValueError:
            kind = "is not JSON-RPC"
        shown = self.quote(line.decode(errors="backslashreplace"))
        raise Breakdown(f"the server wrote a line to stdout that {kind}: {shown}")


def converse(wire: Wire, request: McpRequest) -> Answer:
    try:
        return anyio.run(_converse, wire, request)
    except BaseExceptionGroup as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None


async def _converse(wire: Wire, request: McpRequest) -> Answer:
    deliver, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, collect = anyio.create_memory_object_stream[SessionMessage]()

    async def relay_in() -> None:
        while True:
            if message := await anyio.to_thread.run_sync(wire.receive):
                await deliver.send(SessionMessage(message))

    async def relay_out() -> None:
        async for item in collect:
            wire.send(item.message)

    client = types.Implementation(name="cli-smoke-parity", version=__version__)
    session = ClientSession(incoming, outgoing, client_info=client, validate_tool_results=False)
    with deliver, incoming, outgoing, collect:
        async with session, anyio.create_task_group() as relays:
            relays.start_soon(relay_in)
            relays.start_soon(relay_out)
            try:
                return await _ask(session, wire, request)
            finally:
                relays.cancel_scope.cancel()
                collect.close()  # else the SDK waits to tell a dead server of the cancellation
    raise AssertionError("a cancelled relay raises")


async def _ask(session: ClientSession, wire: Wire, request: McpRequest) -> Answer:
    try:
        await (session.discover() if request.handshake == "discover" else session.initialize())
        if request.method:
            return answer.listing(request.method, await _pages(session, wire, request.method))
        return await _call(session, wire, request)
    except MCPError as error:
        if wire.method == (request.method or "tools/call") and "error" in wire.response:
            return answer.protocol_error(wire.response["error"])
        if error.code == types.REQUEST_TIMEOUT and "error" not in wire.response:
            raise Breakdown(
                f"the server did not answer {wire.method}", Ending("timed_out")
            ) from None
        refusal = wire.quote(wire.response.get("error", error.message))
        kind: ProblemKind = "handshake" if wire.method == "initialize" else "protocol"
        raise Breakdown(f"the server refused {wire.method}: {refusal}", kind=kind) from None
    except ValidationError as error:
        first = error.errors()[0]
        reason = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except RuntimeError as error:  # the SDK's word for an answer that it cannot accept
        reason = str(error).partition("\n")[0]
    raise Breakdown(f"the server's answer to {wire.method} is not valid MCP: {wire.quote(reason)}")


async def _pages(session: ClientSession, wire: Wire, method: str) -> list[dict[str, Any]]:
    fetchers: dict[str, Any] = {
        "tools/list": session.list_tools,
        "resources/list": session.list_resources,
        "resources/templates/list": session.list_resource_templates,
        "prompts/list": session.list_prompts,
    }
    pages, cursors, params = [], set(), None
    while True:
        cursor = (await fetchers[method](params=params)).next_cursor
        pages.append(wire.response["result"])
        if cursor is None:
            return pages
        if cursor in cursors:
            raise Breakdown(f"the server repeats the cursor {wire.quote(cursor)} of {method}")
        cursors.add(cursor)
        params = types.PaginatedRequestParams(cursor=cursor)


async def _call(session: ClientSession, wire: Wire, request: McpRequest) -> Answer:
    # As an agent does. It also gives the SDK the output schemas, from every page.
    listed = answer.listing("tools/list", await _pages(session, wire, "tools/list"))
    result = await session.call_tool(request.tool, request.arguments)
    given = answer.tool_result(wire.response["result"])
    if not result.is_error and any(t["name"] == request.tool for t in listed.document["tools"]):
        await session.validate_tool_result(request.tool, result)
    return given
