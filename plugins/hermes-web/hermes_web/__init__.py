"""See what your employees did, and decide, in a browser."""

import click

from hermes_hookspecs import hookimpl

from .command import web

HERMES_CONTRACT = 1


@hookimpl
def hermes_command() -> click.Command:
    return web
