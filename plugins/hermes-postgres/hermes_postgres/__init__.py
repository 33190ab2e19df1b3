"""Keep memory and the ledger in Postgres."""

import click

from hermes_hookspecs import hookimpl

HERMES_CONTRACT = 1


@hookimpl
def hermes_command() -> click.Command:
    return click.Group("postgres")
