"""Run jobs, schedules and events on one machine or many."""

import click

from hermes_hookspecs import hookimpl

HERMES_CONTRACT = 1


@hookimpl
def hermes_command() -> click.Command:
    return click.Group("fleet")
