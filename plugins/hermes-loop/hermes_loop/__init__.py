"""Repeat a worker under guardrails until a check passes."""

import click

from hermes_hookspecs import hookimpl

HERMES_CONTRACT = 1


@hookimpl
def hermes_command() -> click.Command:
    return click.Group("loop")
