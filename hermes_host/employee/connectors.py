"""Turns the connectors that an employee declares into tools, or into reasons why not."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from hermes_hookspecs import Change, Connector, HermesError, Polled, Tool, ToolResult, Unavailable
from hermes_hookspecs.connectors import faults_of

from ..plugins.plugin import CONNECTOR, BrokenPlugin, Plugin
from ..sandbox.shell import ConfinedShell
from ..shelf import ConnectorNotes
from ..turn.permissions import permitted
from ..workspace import Folder, open_workspace
lazy from ..host import Host, Warn
lazy from .definition import Employee, Permissions

OWN_PREFIXES = ("memory", "skill")  # of the host's own tools


@dataclass(frozen=True)
class Link:
    """One declared connector."""

    name: str
    plugin: Plugin | None = None
    tools: Sequence[Tool] = ()  # those that it may use, under the names that the model sees
    known: Sequence[str] = ()  # the names of all
    unwired: Mapping[str, str] = field(default_factory=dict)  # tools that it may use but cannot
    pending: bool = False  # it has more tools, known only once it is connected
    reason: str | None = None  # why it cannot be wired
    address: str | None = None
    events: Sequence[str] = ()
    poll: Callable[[str | None], Polled] | None = None


@dataclass(frozen=True)
class Wired:
    name: str
    plugin: str
    tools: list[str]
    address: str | None
    events: list[str]

    @classmethod
    def of(cls, link: Link) -> Wired:
        assert link.plugin
        tools = [tool.name for tool in link.tools]
        return cls(link.name, link.plugin.distribution, tools, link.address, list(link.events))


@dataclass(frozen=True)
class Unwired:
    name: str
    reason: str


@dataclass(frozen=True)
class Connectors:
    """Every declared connector, once, in declared order."""

    wired: list[Wired]
    unwired: list[Unwired]

    @classmethod
    def of(cls, links: Sequence[Link]) -> Connectors:
        return cls(
            [Wired.of(link) for link in links if link.plugin],
            [Unwired(link.name, link.reason) for link in links if link.reason is not None]
            + [Unwired(*each) for link in links for each in link.unwired.items()],
        )


def link_connectors(
    host: Host, employee: Employee, workspace: Folder, warn: Warn, online: ExitStack | None
) -> list[Link]:
    """Resolve each connector. Only with `online` do they connect, and stay so until it closes."""
    links: list[Link] = []
    for name in employee.connectors:
        try:
            link = link_connector(host, employee.permissions, name, workspace, warn, online)
            if clash := {*other.known for other in links}.intersection(link.known):
                raise Unavailable(f"another connector has the tool {min(clash)}; rename one")
            links.append(link)
        except HermesError as error:
            links.append(Link(name, reason=host.redact(str(error))))
    return links


def link_connector(
    host: Host,
    permissions: Permissions | None,
    name: str,
    workspace: Folder,
    warn: Warn,
    online: ExitStack | None,
) -> Link:
    """Wire one connector, or raise `HermesError`. Without `permissions`, all tools are usable."""
    plugin = host.registry.select(CONNECTOR, name)
    if workspace.place and plugin.name != "workspace":
        raise Unavailable("a job's worker may reach nothing outside its sandbox")
    if name in OWN_PREFIXES:
        raise Unavailable(f"the name '{name}' is the host's; use another, with kind = \"{name}\"")
    shell = ConfinedShell(host, workspace)
    if online is not None:
        online.callback(shell.close)
    connector = _supplied(host, plugin, name, workspace, shell)
    with plugin.guard():
        tools = list(connector.tools)
        if connector.connect and online is not None:
            tools += online.enter_context(plugin.entered(connector.connect, warn))
        if broken := faults_of(name, tools):
            raise BrokenPlugin(plugin, broken[0])
    named = [_guarded(plugin, name, tool) for tool in tools]
    usable = permitted(permissions, named) if permissions else named
    faults = {tool.name: host.redact(why) for tool in usable if (why := _why_unwired(plugin, tool))}
    return Link(
        name,
        plugin,
        tools=[tool for tool in usable if tool.name not in faults],
        known=[tool.name for tool in named],
        unwired=faults,
        pending=connector.connect is not None and online is None,
        address=connector.address,
        events=list(connector.events),
        poll=partial(_poll, host, plugin, connector),
    )


def _supplied(
    host: Host, plugin: Plugin, name: str, workspace: Folder, shell: ConfinedShell, table: str = ""
) -> Connector:
    given = {"workspace": workspace, "shell": shell, "notes": ConnectorNotes(host, plugin)}
    return host.registry.supply(CONNECTOR, plugin, name, table, **given)


def _poll(host: Host, plugin: Plugin, connector: Connector, cursor: str | None) -> Polled:
    if connector.poll is None:
        raise Unavailable(f"{plugin} has no events")
    with plugin.guard():
        polled = plugin.expect(connector.poll(cursor), Polled)
    clean = [replace(each, text=host.redact(each.text)) for each in polled.occurrences]
    return replace(polled, occurrences=clean)


def _guarded(plugin: Plugin, connector: str, tool: Tool) -> Tool:
    """The plugin gets a copy of the arguments, so it cannot alter what was approved."""

    def call[T](function: Any, returns: type[T], arguments: Mapping[str, Any]) -> T:
        with plugin.guard():
            return plugin.expect(function(deepcopy(arguments)), returns)

    def look_up(arguments: Mapping[str, Any], since: str) -> ToolResult | None:
        with plugin.guard():
            found = tool.look_up(deepcopy(arguments), since) if tool.look_up else None
            return found and plugin.expect(found, ToolResult)

    run = partial(call, tool.run, ToolResult)
    preview = partial(call, tool.preview, Change) if tool.preview else None
    named = replace(tool, name=f"{connector}_{tool.name}", run=run, preview=preview)
    return replace(named, look_up=look_up) if tool.look_up else named


def _why_unwired(plugin: Plugin, tool: Tool) -> str | None:
    try:
        with plugin.guard():
            if tool.check:
                tool.check()
    except HermesError as error:
        return str(error)
    return None


def report_connectors(
    host: Host, employee: Employee, folder: str | os.PathLike[str] | None, online: bool
) -> Connectors:
    """Wire the connectors, say how that went, and let them go."""
    workspace = open_workspace(folder, host.home, employee)
    with ExitStack() as stack:
        links = link_connectors(host, employee, workspace, host.warn, stack if online else None)
    if not online:
        return Connectors([], [_offline(host, link, workspace) for link in links])
    return Connectors.of(links)


def _offline(host: Host, link: Link, workspace: Folder) -> Unwired:
    """The `offline` connector gives the verdict; the host adds what `--online` would meet."""
    verdict = "not wired"
    try:
        plugin = host.registry.select(CONNECTOR, "offline")
        _supplied(host, plugin, link.name, workspace, ConfinedShell(host, workspace), "offline")
    except HermesError as error:
        verdict = str(error)
    if link.plugin:
        return Unwired(link.name, f"{verdict}; with --online, {link.plugin.distribution} serves it")
    return Unwired(link.name, f"{verdict}; and {link.reason}")
