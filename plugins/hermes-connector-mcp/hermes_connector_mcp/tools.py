"""Decides which of a server's tools are taken, what they are called and whether they write."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from hashlib import sha256
from typing import Any

from mcp.types import CallToolResult

from hermes_hookspecs import Change, InvalidInput, Tool, ToolResult

from .listing import Listed
from .results import result_text
from .settings import Settings

type Call = Callable[[str, Mapping[str, Any]], CallToolResult]

MAX_NAME_LENGTH = 64  # with the connector's name


def offered_tools(
    connector: str, settings: Settings, listed: Mapping[str, Listed], call: Call
) -> list[Tool]:
    for key, named in {"tools": settings.tools or [], "read_only": settings.read_only}.items():
        if unknown := [name for name in named if name not in listed]:
            raise InvalidInput(
                f"{key} under [connectors.{connector}] names {', '.join(unknown)}, "
                f"but the server's tools are: {', '.join(listed) or 'none'}"
            )
    verbs = _verbs(listed, MAX_NAME_LENGTH - len(f"{connector}_"))
    taken = (
        each for each in listed.values() if settings.tools is None or each.name in settings.tools
    )
    return [_tool(verbs[each.name], each, settings, call) for each in taken]


def _verbs(names: Collection[str], room: int) -> dict[str, str]:
    """Keep each name that can be kept. Permissions go by name, so order never decides."""
    plain = {name: re.sub(r"[^A-Za-z0-9_-]", "_", name) for name in names}
    uses = Counter(plain.values())
    return {
        name: verb
        if len(verb) <= room and (verb == name or uses[verb] == 1)
        else f"{verb[: max(0, room - 9)]}_{sha256(name.encode()).hexdigest()[:8]}"
        for name, verb in plain.items()
    }


def _tool(verb: str, listed: Listed, settings: Settings, call: Call) -> Tool:
    def preview(arguments: Mapping[str, Any]) -> Change:
        listed.validate(arguments)
        return Change("", "")  # MCP has no way to ask what a call would change

    def run(arguments: Mapping[str, Any]) -> ToolResult:
        listed.validate(arguments)
        result = call(listed.name, arguments)
        return ToolResult(result_text(result), ok=not result.is_error)

    reads = (
        listed.name in settings.read_only
        or (settings.trust_hints and listed.hints_read_only)
        or listed.validator is None  # it never runs, and so the host checks it and tells why
    )
    described = verb, listed.description, listed.parameters
    return Tool(*described, "read" if reads else "write", run, preview, listed.check)
