"""The hooks. docs/hooks.md is built from this file and the types that it names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pluggy
lazy import click
lazy from pydantic import BaseModel

lazy from .connectors import Connector, Notes, Shell, Workspace
lazy from .distillers import Distiller
lazy from .jobs import JobKind
lazy from .ledgers import Ledger
lazy from .observers import Observer
lazy from .providers import Provider
lazy from .sandboxes import Sandbox
lazy from .skills import SkillSource
lazy from .substores import Substore
lazy from .transcripts import Transcript

CONTRACT_VERSION = 1

hookspec = pluggy.HookspecMarker("hermes")
hookimpl = pluggy.HookimplMarker("hermes")


@hookspec(firstresult=True)
def hermes_settings() -> type[BaseModel]:
    """Declare the plugin's settings. Optional, for a plugin of any kind.

    Called before the plugin's own hook. The host validates the plugin's table in config.toml
    against the model, refuses unknown keys, and passes the instance as `settings`. Without this
    hook `settings` is None and the table must be empty. Plugins of several kinds with one name and
    one model, such as a ledger and a substore, need only one table between them.
    """


@hookspec(firstresult=True)
def hermes_skills(home: Path, paths: Sequence[Path], settings: Any) -> SkillSource:
    """Supply a place to find skills.

    Called when an employee binds a skill, and by the `skill` commands. Every skills plugin is
    asked, in order of name. `paths` are the folders under `[skills] paths`. A source that fails is
    reported, and the others still serve.
    """


@hookspec(firstresult=True)
def hermes_connector(
    name: str, workspace: Workspace, shell: Shell, notes: Notes, settings: Any
) -> Connector:
    """Supply the tools of the connector that an employee declares as `name`.

    Called before each turn, and for a preview too: reach the outside only in a tool or in
    `Connector.connect`. Raise `Unavailable` to say what is missing. After any failure the
    connector is reported as unwired and the turn goes on.
    """


@hookspec(firstresult=True)
def hermes_substore(name: str, home: Path, writable: bool, settings: Any) -> Substore:
    """Supply the storage of the substore `name`.

    Called when that substore is first read or written. `writable` is false for a preview, which
    must leave every file as it was, indexes included. A substore that fails is reported; it never
    fails a turn.

    Installing the plugin adds a substore of its name, unless its module says
    `HERMES_STORAGE = True`: then it only keeps those that config.toml gives it. A substore without
    settings of its own gets those in the plugin's table.
    """


@hookspec(firstresult=True)
def hermes_ledger(home: Path, settings: Any) -> Ledger:
    """Supply the storage of runs and receipts.

    Called for an online turn and by the `log` commands, on the one plugin that config.toml names
    as `ledger`. If it fails, so does the turn: work without receipts cannot be vouched for.
    """


@hookspec(firstresult=True)
def hermes_transcript(settings: Any) -> Transcript:
    """Supply the reader of one format of conversations. Its name is the entry point's.

    Called by `hermes import`, on every transcript plugin unless `--format` names one. A source that
    two plugins recognise is read by neither. A failure costs only the source at hand.
    """


@hookspec(firstresult=True)
def hermes_distiller(settings: Any) -> Distiller:
    """Supply a way to draw facts and decisions from a conversation.

    Called by `hermes import --distill`, on the one plugin that config.toml names as `distiller`.
    A failure is reported, and costs only the part of the conversation at hand.
    """


@hookspec(firstresult=True)
def hermes_provider(name: str, settings: Any) -> Provider:
    """Supply the models written as `name/MODEL`.

    Called while the host chooses a model, and for a preview too. Raise `Unavailable` to say what
    is missing, such as a key. After any failure the host says why, and tries the employee's next
    preference.
    """


@hookspec(firstresult=True)
def hermes_sandbox(settings: Any) -> Sandbox:
    """Supply a way to confine commands.

    Called when an employee may use a tool that runs them: on the plugin that config.toml names as
    `sandbox`, else on bubblewrap and then srt. If none works, that tool is unwired. No command
    ever runs without one.
    """


@hookspec(firstresult=True)
def hermes_job(host: Any, settings: Any) -> JobKind:
    """Supply a kind of long work. Its name is the entry point's.

    Called when a job of that kind is planned, started, resumed or shown, by a command, a fleet or
    the web page. `host` is the public `Host`. A failure in `work` ends that job as `failed`.
    """


@hookspec(firstresult=True)
def hermes_command(settings: Any) -> click.Command:
    """Supply `hermes NAME`, where NAME is the entry point's name.

    Called only when that command is run. `click.pass_obj` gives it the `Host`. In
    `hermes --help` it is described by its distribution's summary. A failure ends that command
    alone.
    """


@hookspec(firstresult=True)
def hermes_observer(home: Path, settings: Any) -> Observer:
    """Supply a function that is told what happens in online turns.

    Called at the start of each online turn, on every observer plugin. An observer gets copies and
    changes nothing. One that fails is reported, and told no more of that turn.
    """
