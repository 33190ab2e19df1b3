"""The SDK's client, on a thread of its own, for callers that block."""

import logging
import math
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from typing import Any

import anyio
from anyio.abc import TaskStatus
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, MCPError
from mcp.client import MCPMessage, SendNext
from mcp.types import CallToolResult

from hermes_hookspecs import HermesError, Unavailable

from .http import http_transport
from .listing import Listed, read_listed
from .settings import Address, Program, Settings
from .stdio import stdio_transport
from .trouble import Trouble

MAX_PAGES = 1_000

# With no handler, logging would print the SDK's warnings, which quote the server, as they are.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


@contextmanager
def open_session(target: Program | Address, settings: Settings) -> Iterator[Session]:
    """Connect, or raise `Unavailable`. Leaving ends the server, and any call in flight."""
    with start_blocking_portal() as portal:
        try:
            session = Session(portal, target, settings)
            session.start()
            yield session
        finally:
            portal.call(portal.stop, True)


class Session:
    """One connection. Several threads may call at once."""

    def __init__(self, portal: BlockingPortal, target: Program | Address, settings: Settings):
        self.listed: dict[str, Listed] = {}
        self._portal = portal
        self._target = target
        self._settings = settings
        self._trouble = Trouble()
        self._client: Client

    def start(self) -> None:
        try:
            self._portal.start_task(self._stay_connected)
        except Exception as error:
            late = f"list its tools within start_seconds ({self._settings.start_seconds:g})"
            raise Unavailable(self._reason(error, late)) from error

    def call(self, name: str, arguments: Mapping[str, Any]) -> CallToolResult:
        """Return the server's result, or raise `HermesError`. Nothing is tried twice."""
        try:
            result: CallToolResult = self._portal.call(self._call, name, dict(arguments))
        except CancelledError:
            raise HermesError("the turn ended first; the call may have taken effect") from None
        except Exception as error:
            limit = self._settings.call_seconds
            late = f"answer within call_seconds ({limit:g}); the call may still take effect"
            raise HermesError(self._reason(error, late)) from error
        return result

    async def _stay_connected(self, task_status: TaskStatus[None]) -> None:
        with anyio.fail_after(self._settings.start_seconds) as starting:
            async with AsyncExitStack() as stack:
                self._client = await self._connect(stack)
                await self._list_tools()
                starting.deadline = math.inf
                task_status.started()
                await anyio.sleep_forever()

    async def _connect(self, stack: AsyncExitStack) -> Client:
        client = partial(
            Client,
            middleware=[self._note_tools],
            validate_tool_results=False,  # a write that happened must not be reported as failed
        )
        target, trouble = self._target, self._trouble
        if isinstance(target, Address):
            return await stack.enter_async_context(client(http_transport(target, trouble)))
        # Older programs hang or die on the SDK's probe for the newer protocol. So begin with the
        # handshake that they know, and probe only a program that refuses it.
        try:
            older = client(stdio_transport(target, trouble), mode="legacy")
            return await stack.enter_async_context(older)
        except* MCPError:
            if trouble.cause:
                raise
        return await stack.enter_async_context(client(stdio_transport(target, trouble)))

    async def _list_tools(self) -> None:
        cursors: list[str | None] = [None]
        while cursor := (await self._client.list_tools(cursor=cursors[-1])).next_cursor:
            if cursor in cursors:  # the pages go round, so all have been seen
                return
            if len(cursors) == MAX_PAGES:
                raise HermesError(f"its list of tools has more than {MAX_PAGES:,} pages")
            cursors.append(cursor)

    async def _note_tools(self, message: MCPMessage[Any], send: SendNext) -> dict[str, Any]:
        """Read each tool as it came, since the SDK refuses a whole page for one that is odd."""
        result = await send(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        page = [read_listed(entry) for entry in result["tools"]]
        self.listed |= {tool.name: tool for tool in page}
        return result | {"tools": [{"name": t.name, "inputSchema": t.parameters} for t in page]}

    async def _call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        with anyio.fail_after(self._settings.call_seconds):
            return await self._client.call_tool(name, arguments)

    def _reason(self, error: BaseException, late: str) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return self._trouble.explain(f"the server did not {late}")
        told = ": ".join(filter(None, (str(each or "") for each in (error, error.__cause__))))
        return self._trouble.explain(f"{self._trouble.cause or 'the server failed'} ({told})")
