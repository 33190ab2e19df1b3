"""The transport to an address. The SDK follows no redirect to another origin, so no key does."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from .settings import Address
from .trouble import FLOODED, MAX_REPLY_BYTES, Trouble

_ADVICE = {401: "; check token_env", 403: "; check token_env", 404: "; check url"}


@asynccontextmanager
async def http_transport(address: Address, trouble: Trouble) -> AsyncIterator[Any]:
    async def begin(request: httpx2.Request) -> None:
        trouble.cause = ""

    async def inspect(response: httpx2.Response) -> None:
        if response.is_error and response.request.method == "POST":
            status = response.status_code
            trouble.cause = f"the server answered HTTP {status}{_ADVICE.get(status, '')}"
        if response.headers.get("Content-Encoding", "identity") != "identity":
            raise httpx2.DecodingError("the reply is compressed, which was not asked for")
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Limited(response.stream, trouble)

    client = httpx2.AsyncClient(
        headers={"Accept-Encoding": "identity", **address.headers},  # so that the limit holds
        timeout=None,  # the session has the deadlines
        trust_env=not address.is_local,  # a proxy would read a key that is sent over plain http
        event_hooks={"request": [begin], "response": [inspect]},
    )
    transport = streamable_http_client(
        address.url, http_client=client, max_sse_event_size=None, keep_open_on_network_error=True
    )
    async with client, transport as streams:
        yield streams


@dataclass
class _Limited(httpx2.AsyncByteStream):
    body: httpx2.AsyncByteStream
    trouble: Trouble

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self.body:
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                self.trouble.cause = FLOODED
                raise httpx2.ReadError(FLOODED)
            yield chunk

    async def aclose(self) -> None:
        await self.body.aclose()
