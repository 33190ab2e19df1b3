"""Serve an employee's memory and skills over MCP."""

import click

from hermes_hookspecs import hookimpl

from .command import mcp

HERMES_CONTRACT = 1


@hookimpl
def hermes_command() -> click.Command:
    return mcp
