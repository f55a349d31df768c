"""The official SDK's client, over a wire that knows every way in which frames stop being MCP."""

import json
import logging
import time
from collections import deque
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
from parity.base.schemas import Schema, SchemaError
from parity.drivers.mcp import answer
from parity.drivers.mcp.answer import Answer
from parity.model.case import McpRequest
from parity.model.findings import MOST_PER_FIELD, Difference
from parity.process.child import Child
from parity.process.launch import Ending, ProblemKind

_SHUTDOWN_SECONDS = 2  # as the SDK's own client allows
_VERSION_WITH_BATCHES = "2025-03-26"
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
    def __init__(self, server: Child) -> None:
        self.method = ""  # of the latest request
        self.response: dict[str, Any] = {}  # to that request, exactly as it was sent
        self._server = server
        self.notes: list[str] = []
        self._awaited: set[str] = set()
        self._batched: deque[tuple[types.JSONRPCMessage, Any, bool]] = deque()
        self._version: object = None  # of the protocol, once the server has named it
        self._parsed = self._searched = 0
        self._crlf_responses, self._any_crlf = 0, False

    @property
    def crlf_count(self) -> int:
        """Notifications come and go with timing, so together they count at most once."""
        return self._crlf_responses or int(self._any_crlf)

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
            pending = f"; its stdout ends in {quote(unended)}, with no newline"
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
        last = f"; its stdout ends in {quote(rest)}, with no newline" if rest else ""
        return Breakdown(f"the server exited with code {ending.exit_code} {when}{last}")

    def _next_message(self) -> types.JSONRPCMessage | None:
        if not self._batched:
            size = len(self._server.stdout)
            end = self._server.stdout.find(b"\n", self._searched, size)
            self._searched = size if end < 0 else end + 1
            if end < 0:
                return None
            line, self._parsed = bytes(self._server.stdout[self._parsed : end]), end + 1
            frames = self._parse(line.removesuffix(b"\r"))
            self._batched += [(*frame, line.endswith(b"\r")) for frame in frames]
        message, exact, crlf = self._batched.popleft()
        self._any_crlf |= crlf
        if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            if str(message.id) not in self._awaited:
                raise Breakdown(f"the server answered no open request: {quote(exact)}")
            self.response = exact
            if self.method == "initialize" and isinstance(result := exact.get("result"), dict):
                self._version = result.get("protocolVersion")
            self._awaited.remove(str(message.id))
            self._crlf_responses += crlf
        return message

    def _parse(self, line: bytes) -> list[tuple[types.JSONRPCMessage, Any]]:
        try:
            exact = jsontext.parse(line.decode())
            # The SDK gets plain floats; what is recorded keeps every digit.
            plain = json.loads(line)
            is_batch = self._version == _VERSION_WITH_BATCHES and isinstance(plain, list) and plain
            pairs = zip(plain, exact, strict=True) if is_batch else [(plain, exact)]
            validate = types.jsonrpc_message_adapter.validate_python
            return [(validate(frame, by_name=False), as_sent) for frame, as_sent in pairs]
        except UnicodeDecodeError:
            kind = "is not UTF-8"
        except jsontext.JsonError as error:
            kind = "is not JSON-RPC" if error.kind in ("syntax", "trailing") else str(error)
        except ValueError:
            kind = "is not JSON-RPC"
        shown = quote(line.decode(errors="backslashreplace"))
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
        refusal = quote(wire.response.get("error", error.message))
        kind: ProblemKind = "handshake" if wire.method == "initialize" else "protocol"
        raise Breakdown(f"the server refused {wire.method}: {refusal}", kind=kind) from None
    except ValidationError as error:
        first = error.errors()[0]
        reason = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except RuntimeError as error:  # the SDK's word for an answer that it cannot accept
        reason = str(error).partition("\n")[0]
    raise Breakdown(f"the server's answer to {wire.method} is not valid MCP: {quote(reason)}")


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
            raise Breakdown(f"the server repeats the cursor {quote(cursor)} of {method}")
        cursors.add(cursor)
        params = types.PaginatedRequestParams(cursor=cursor)


async def _call(session: ClientSession, wire: Wire, request: McpRequest) -> Answer:
    # As an agent does. It also gives the output schemas, from every page.
    listed = answer.listing("tools/list", await _pages(session, wire, "tools/list"))
    result = await session.call_tool(request.tool, request.arguments)
    given = answer.tool_result(wire.response["result"])
    for tool in listed.document["tools"] if not result.is_error else ():
        if tool["name"] == request.tool and tool.get("outputSchema") is not None:
            _hold_to_schema(wire, tool["outputSchema"], given.document)
    return given


def _hold_to_schema(wire: Wire, declared: Any, result: dict[str, Any]) -> None:
    """Not by the SDK, whose regexes and multiples are Python's and not the specification's."""
    invalid = "the server's answer to tools/call is not valid MCP"
    if "structuredContent" not in result:
        raise Breakdown(f"{invalid}: its tool has an outputSchema, and it has no structuredContent")
    try:
        breaches = Schema(declared).breaches(result["structuredContent"], MOST_PER_FIELD)
    except SchemaError as error:
        raise Breakdown(f"{invalid}: its outputSchema is unusable: {quote(str(error))}") from None
    for keys, message, is_format in breaches:
        place = Difference("structuredContent", {}, keys).path
        if not is_format:
            raise Breakdown(f"{invalid}: {place} breaks its outputSchema: {quote(message)}")
        # The specification makes a format a remark, though some clients enforce it.
        wire.notes.append(f"has a result whose {place} breaks its format: {quote(message)}")
