"""The transport to a program.

The SDK's own reads a line of any length, and leaves the children of a server that ends by itself.
"""

import json
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream, Process
from anyio.streams.buffered import BufferedByteReceiveStream
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCError, JSONRPCMessage, JSONRPCResponse, jsonrpc_message_adapter

from hermes_hookspecs.support.text import well_formed

from .settings import Program
from .trouble import FLOODED, MAX_REPLY_BYTES, Trouble

Incoming = SessionMessage | Exception
type Streams = tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]

_KEEPER = Path(__file__).with_name("keeper.py")
_END_SECONDS = 5  # more than the keeper needs
_LEAST_LINE_BYTES = 1_000  # what a short line counts as, since each takes time to refuse
_CLOSED = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


@asynccontextmanager
async def stdio_transport(program: Program, trouble: Trouble) -> AsyncIterator[Streams]:
    deliver, incoming = anyio.create_memory_object_stream[Incoming]()
    outgoing, to_write = anyio.create_memory_object_stream[SessionMessage]()
    with deliver, incoming, outgoing, to_write:
        async with _kept(program) as process, anyio.create_task_group() as tasks:
            tasks.start_soon(_listen, process, deliver, trouble)
            tasks.start_soon(_write, process, to_write)
            try:
                yield incoming, outgoing
            finally:
                tasks.cancel_scope.cancel()


@asynccontextmanager
async def _kept(program: Program) -> AsyncIterator[Process]:
    """Run the program under the keeper. On leaving, wait until all of it is gone."""
    theirs, ours = os.pipe()
    with open(theirs, "rb"), open(ours, "wb") as lifeline:
        with anyio.CancelScope(shield=True):
            process = await anyio.open_process(
                [sys.executable, "-I", "-S", _KEEPER, str(theirs), *program.command],
                cwd=program.directory,
                env={"VARIABLES": json.dumps(get_default_environment() | program.variables)},
                pass_fds=[theirs],
                start_new_session=True,  # out of reach of the terminal, and of its Ctrl-C
            )
        assert process.stdin
        try:
            yield process
        finally:
            lifeline.close()
            with anyio.move_on_after(_END_SECONDS, shield=True):
                async with process:  # closes its output last, or a farewell would break the pipe
                    await process.stdin.aclose()
                    await process.wait()


async def _listen(process: Process, deliver: ObjectSendStream[Incoming], trouble: Trouble) -> None:
    """Closing `deliver` fails the waiting calls, so first learn all that there is to tell them."""
    assert process.stdout
    assert process.stderr

    async def overhear(errors: AsyncIterator[bytes]) -> None:
        async for chunk in errors:
            trouble.overhear(chunk)

    async with deliver, anyio.create_task_group() as tasks:
        tasks.start_soon(overhear, process.stderr)
        try:
            await _read(BufferedByteReceiveStream(process.stdout), deliver, trouble)
        except anyio.IncompleteRead:
            trouble.cause = f"the server ended with status {await process.wait()}"
        except _CLOSED:
            tasks.cancel_scope.cancel()
        else:
            trouble.cause = FLOODED
            with suppress(ProcessLookupError):
                process.terminate()
            tasks.cancel_scope.cancel()


async def _read(
    lines: BufferedByteReceiveStream, deliver: ObjectSendStream[Incoming], trouble: Trouble
) -> None:
    """Deliver messages until too much has come since the last reply."""
    allowance = MAX_REPLY_BYTES
    with suppress(anyio.DelimiterNotFound):
        while allowance > 0:
            line = await lines.receive_until(b"\n", allowance)
            allowance -= max(len(line), _LEAST_LINE_BYTES)
            if (message := _parsed(line)) is None:  # such as a banner, or a usage message
                trouble.overhear(line + b"\n")
                continue
            await deliver.send(SessionMessage(message))
            if isinstance(message, JSONRPCResponse | JSONRPCError):
                allowance = MAX_REPLY_BYTES


def _parsed(line: bytes) -> JSONRPCMessage | None:
    """JavaScript servers cut text in the middle of a character, which pydantic would refuse."""
    try:
        mended = well_formed(
            json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False)
        )
        return jsonrpc_message_adapter.validate_json(mended, by_name=False)
    except ValueError, RecursionError:
        return None


async def _write(process: Process, messages: ObjectReceiveStream[SessionMessage]) -> None:
    assert process.stdin
    async with messages:
        async for each in messages:
            line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            with suppress(*_CLOSED):  # `_listen` tells why
                await process.stdin.send(f"{line}\n".encode())
