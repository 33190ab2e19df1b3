"""Run jobs, schedules and events on one machine or many.

fleet, status       the Python API
command, showing    the command
records, caps       what the ledger's shelves hold: jobs and workers; the day's spend
worker, crew        one process; who else is there
planning, runner    whether a job can run here; one attempt at it
steward             the oldest worker's duties
ticks, triggers     where jobs come from
engine, database    DBOS, and where it keeps its tables
"""

import click
from pydantic import BaseModel

from hermes_hookspecs import hookimpl

from .fleet import Fleet
from .settings import Settings
lazy from . import command  # not its `fleet`, which the module of that name would replace

__all__ = ["Fleet"]

HERMES_CONTRACT = 1


@hookimpl
def hermes_settings() -> type[BaseModel]:
    return Settings


@hookimpl
def hermes_command() -> click.Command:
    return command.fleet
