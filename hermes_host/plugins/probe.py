"""The part of the contract that needs no fixture and only reads, so can be tried anywhere."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
lazy from tempfile import TemporaryDirectory

import click

from hermes_hookspecs import (
    Command,
    Confinement,
    Connector,
    Found,
    Ledger,
    Provider,
    Ran,
    Run,
    Sandbox,
    Selection,
    Skill,
    SkillSource,
    SkippedSkill,
    Substore,
)
from hermes_hookspecs.connectors import faults_of

from .discovery import BUILT_IN_COMMANDS
from .plugin import BrokenPlugin, Plugin

_NOBODY = "nobody-has-this-name"


def examine(plugin: Plugin, supplied: Any, *, deep: bool) -> str:
    """Say what held, or raise `BrokenPlugin`. Only a `deep` look reads what the plugin stores."""
    look = _LOOKS.get(plugin.kind.name) or (_READS.get(plugin.kind.name) if deep else None)
    with plugin.guard():
        return "loads, and its hook works" + (f"; {look(plugin, supplied)}" if look else "")


def _connector(plugin: Plugin, connector: Connector) -> str:
    if faults := faults_of(plugin.name, connector.tools):
        raise BrokenPlugin(plugin, "; ".join(faults))
    tools = [f"{plugin.name}_{tool.name} ({tool.effect})" for tool in connector.tools]
    return f"tools: {', '.join(tools + ['more once online'] * bool(connector.connect)) or 'none'}"


def _provider(plugin: Plugin, provider: Provider) -> str:
    return f"it would ask {plugin.expect(provider.base_url, str) or 'no address'}"


def _command(plugin: Plugin, command: click.Command) -> str:
    if plugin.name in BUILT_IN_COMMANDS:
        raise BrokenPlugin(plugin, f"hermes-host has the command '{plugin.name}' already")
    command.get_help(click.Context(command))
    return f"it adds `hermes {plugin.name}`"


def _skills(plugin: Plugin, source: SkillSource) -> str:
    found = [e for e in source.find(None) if not isinstance(e, SkippedSkill)]
    return f"skills: {len([plugin.expect(each, Skill) for each in found])}"


def _substore(plugin: Plugin, store: Substore) -> str:
    for found in (store.newest([_NOBODY], 1), store.search(["odd", "#1"], [_NOBODY], 1)):
        if plugin.expect(found, Found).hits:
            raise BrokenPlugin(plugin, "it returns records of agents that were not asked for")
    return "it can be read"


def _ledger(plugin: Plugin, ledger: Ledger) -> str:
    if ledger.get(_NOBODY) is not None or ledger.newest(Selection(_NOBODY), 1):
        raise BrokenPlugin(plugin, "it returns runs that were not asked for")
    for run in ledger.newest(Selection(), 1):
        plugin.expect(run, Run)
    return "it can be read"


def _sandbox(plugin: Plugin, sandbox: Sandbox) -> str:
    with TemporaryDirectory() as name:
        folder = Path(name).resolve()
        confinement = Confinement(folder, {}, readable=[folder])
        sandbox.check(confinement)
        ran = sandbox.run(Command(["/bin/sh", "-c", "echo > made"], 60, 400), confinement)
        if not plugin.expect(ran, Ran).exit_code or (folder / "made").exists():
            raise BrokenPlugin(plugin, "it lets a command write where it may only read")
    return "it confines a command"


_Look = Callable[[Plugin, Any], str]
_LOOKS: dict[str, _Look] = {"connector": _connector, "provider": _provider, "command": _command}
_READS: dict[str, _Look] = {
    "skills": _skills,
    "substore": _substore,
    "ledger": _ledger,
    "sandbox": _sandbox,
}
