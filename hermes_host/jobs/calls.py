"""Connectors, used by a program and not by a model. Whoever calls is the permission."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from hermes_hookspecs import (
    Brief,
    Ceiling,
    Description,
    Desk,
    Ending,
    HermesError,
    InvalidInput,
    Receipt,
    Run,
    Tool,
    ToolResult,
    Unavailable,
)

from ..employee.connectors import Link, link_connector
from ..memory.copies import MARK
from ..plugins.plugin import CONNECTOR
from ..spelling import suggestion
from ..workspace import Folder, existing_folder
from .desk import HostDesk
from .kind import Request
lazy from ..host import Host, Where

_SECONDS = 600


@contextmanager
def linked(host: Host, name: str, workspace: Where, *, online: bool) -> Iterator[Link]:
    """Wire one connector with all of its tools, or raise `HermesError`."""
    with ExitStack() as stack:
        folder = Folder(existing_folder(workspace), host.home)
        yield link_connector(host, None, name.lower(), folder, host.warn, stack if online else None)


def call_tool(
    host: Host, desk: Desk, name: str, arguments: Mapping[str, Any], workspace: Where
) -> Receipt:
    """A job makes the same write only once, whatever happens in between."""
    assert isinstance(desk, HostDesk)
    with _tool(host, name, workspace or desk.run.workspace) as tool:
        stored = host.redact.within(dict(arguments))
        run = partial(tool.run, arguments)
        if tool.effect == "read" or (earlier := _earlier(desk.run, name, stored)) is None:
            return desk.act(name, stored, run)
        if earlier.status == "ok":
            return earlier
        if not earlier.unfinished:  # it failed, but perhaps only its answer was lost
            return desk.act(name, stored, lambda: _landed(tool, arguments, earlier) or run())
        if not tool.look_up:
            raise HermesError(f"{name} began at {earlier.at}, and its outcome is unknown")
        found = tool.look_up(arguments, earlier.at)
        return desk.act(name, stored, lambda: found or run(), earlier.number)


def call_alone(host: Host, name: str, arguments: Mapping[str, Any], workspace: Where) -> Receipt:
    request = {"tool": name, "arguments": dict(arguments), "workspace": workspace}
    if not (run := host.start("call", request, online=True)).receipts:
        raise HermesError(run.reason)
    return run.receipts[-1]


def _earlier(run: Run, name: str, arguments: Any) -> Receipt | None:
    """Return the receipt of this write's last try, with the time of its first."""
    made = [each for each in run.receipts if each.tool == name]
    tries = [each for each in made if each.arguments == arguments]
    is_done = any(each.status == "ok" for each in tries)
    if not is_done and any(MARK in str(each.arguments) for each in made):
        raise HermesError(f"{name} may have been called already, with words that are now forgotten")
    return replace(tries[-1], at=tries[0].at) if tries else None


def _landed(tool: Tool, arguments: Mapping[str, Any], failed: Receipt) -> ToolResult | None:
    with suppress(HermesError):
        return tool.look_up(arguments, failed.at) if tool.look_up else None
    return None


@contextmanager
def _tool(host: Host, name: str, workspace: Where) -> Iterator[Tool]:
    known = {*host.config.connectors, *host.registry.names(CONNECTOR)}
    if not (owners := [each for each in known if name.startswith(f"{each}_")]):
        raise Unavailable(f"no installed connector has the tool {name}")
    with linked(host, max(owners, key=len), workspace, online=True) as link:
        if name not in link.known:
            raise InvalidInput(f"there is no tool '{name}'{suggestion(name, link.known)}")
        if name in link.unwired:
            raise Unavailable(link.unwired[name])
        yield next(tool for tool in link.tools if tool.name == name)


@dataclass(frozen=True)
class OneCall:
    """A call that is part of no job becomes one, so that its receipt has a run."""

    host: Host

    def plan(self, request: Request) -> Brief:
        call = {"tool": request["tool"], "arguments": request["arguments"]}
        if self.host.redact.within(call) != call:
            raise InvalidInput("the call seems to hold a secret, so it cannot be stored")
        workspace = str(existing_folder(request["workspace"]).resolve())
        return Brief(f"Call {call['tool']}", "host", workspace, Ceiling(1, 1, _SECONDS), call)

    def work(self, desk: Desk) -> Ending:
        tool, arguments = desk.run.state["tool"], desk.run.state["arguments"]
        receipt = call_tool(self.host, desk, tool, arguments, Path(desk.run.workspace))
        return Ending("ok") if receipt.status == "ok" else Ending("failed", receipt.result)

    def describe(self, run: Run) -> Description:
        return Description()
