"""`hermes deny`."""

from functools import partial

import click

from ..host import Host
from ..terminal.console import Console
from ..terminal.session import call_option, reports
from ..terminal.watching import watch


@click.command("deny")
@click.argument("run_id", metavar="RUN")
@click.option("--reason", default="", metavar="TEXT", help="What to tell the model.")
@call_option
@reports
def command(host: Host, console: Console, run_id: str, reason: str, call: int | None) -> int:
    """Refuse the call or change that a run waits on, and let the run go on.

    Its worker is told, and the run goes on online, as it began.

    \b
    Example:
      hermes deny 5d0c1e7a92b4 --reason "Ask for the version first."
    """
    return watch(console, partial(host.deny, run_id, reason, call=call))
