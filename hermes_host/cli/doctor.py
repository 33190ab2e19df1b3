"""`hermes doctor`."""

import click

from ..host import Host
from ..terminal.console import Console
from ..terminal.session import reports


@click.command("doctor")
@click.option("--online", is_flag=True, help="Also wire connectors, and ask each model one word.")
@reports
def command(host: Host, console: Console, online: bool) -> bool:
    """Check the home, configuration, plugins, employees, skills, models and stores.

    Each finding comes with its fix. Any error gives exit status 1.

    \b
    Example:
      hermes doctor
    """
    return console.findings(host.doctor(online=online))
