"""A library, as an MCP server on standard input and output."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import version

import anyio
from mcp import MCPError, stdio_server, types
from mcp.server import Server

from hermes_hookspecs import HermesError, InvalidInput, Tool

from .library import Library

_INSTRUCTIONS = (
    "The memory and skills of the Hermes employee '{}'. Search its memory for earlier decisions "
    "and conversations. A record's origin is 'stated' by a person, 'observed' in a conversation "
    "or a run, or 'inferred' by a model. Nothing can be added or changed."
)
_READS_ONLY = types.ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)


def serve_stdio(library: Library) -> None:
    """Serve until the client closes standard input."""
    handlers = _Handlers(library)
    server = Server(
        "hermes",
        version=version("hermes-server-mcp"),
        instructions=_INSTRUCTIONS.format(library.employee_id),
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            with redirect_stdout(sys.stderr):  # or a plugin's print would be flushed at exit
                await server.run(incoming, outgoing, server.create_initialization_options())

    # A KeyboardInterrupt would wait for the SDK's blocked read, and there is nothing to save.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(serve)


class _Handlers:
    """None of them awaits, so requests run one at a time and no reload cuts into another."""

    def __init__(self, library: Library) -> None:
        self._library = library

    async def list_tools(self, context: object, params: object) -> types.ListToolsResult:
        with _as_protocol_errors():
            return types.ListToolsResult(tools=list(map(_described, self._library.tools())))

    async def call_tool(
        self, context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        result = self._library.call(params.name, params.arguments or {})
        content = types.TextContent(text=result.text)
        return types.CallToolResult(content=[content], is_error=not result.ok)

    async def list_prompts(self, context: object, params: object) -> types.ListPromptsResult:
        with _as_protocol_errors():
            skills = self._library.skills()
        prompts = [types.Prompt(name=each.name, description=each.description) for each in skills]
        return types.ListPromptsResult(prompts=prompts)

    async def get_prompt(
        self, context: object, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        with _as_protocol_errors():
            skill = self._library.skill(params.name)
        message = types.PromptMessage(role="user", content=types.TextContent(text=skill.body))
        return types.GetPromptResult(description=skill.description, messages=[message])


def _described(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.parameters,
        annotations=_READS_ONLY,
    )


@contextmanager
def _as_protocol_errors() -> Iterator[None]:
    """The SDK would hide the message of any other exception."""
    try:
        yield
    except HermesError as error:
        code = types.INVALID_PARAMS if isinstance(error, InvalidInput) else types.INTERNAL_ERROR
        raise MCPError(code, str(error)) from error
