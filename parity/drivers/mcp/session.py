"""The official SDK's client, over a wire that this package owns."""

import logging
from typing import Any

import anyio
import anyio.to_thread
import mcp.client.session
from mcp import ClientSession, MCPError, types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from parity import __version__
from parity.drivers.mcp import answer
from parity.drivers.mcp.answer import Answer
from parity.drivers.mcp.wire import Breakdown, Wire
from parity.model.case import McpRequest

# What the SDK would log is a finding here, and must not reach the terminal unescaped.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
# The case's timeout is the only one: a server may take more than the SDK's 10 s to start.
mcp.client.session.DISCOVER_TIMEOUT_SECONDS = float("inf")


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
            raise Breakdown(f"the server did not answer {wire.method}", "timed_out") from None
        refusal = wire.quote(wire.response.get("error", error.message))
        raise Breakdown(f"the server refused {wire.method}: {refusal}") from None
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
