"""Repeat a worker under guardrails until a check passes."""

import click

from hermes_hookspecs import JobKind, hookimpl
from hermes_host import Host

lazy from . import command  # not its `loop`, which the module of that name would replace
lazy from .kind import Loops

HERMES_CONTRACT = 1


@hookimpl
def hermes_command() -> click.Command:
    return command.loop


@hookimpl
def hermes_job(host: Host) -> JobKind:
    return Loops(host)
