"""Repeat a worker under guardrails until a check passes."""

import click

from hermes_hookspecs import JobKind, hookimpl
from hermes_host import Host

HERMES_CONTRACT = 1


@hookimpl
def hermes_command() -> click.Command:
    from .command import loop

    return loop


@hookimpl
def hermes_job(host: Host) -> JobKind:
    from .kind import Loops

    return Loops(host)
