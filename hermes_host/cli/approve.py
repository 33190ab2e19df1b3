"""`hermes approve`."""

from functools import partial

import click

from ..host import Host
from ..terminal.console import Console
from ..terminal.session import call_option, reports
from ..terminal.watching import watch


@click.command("approve")
@click.argument("run_id", metavar="RUN")
@call_option
@reports
def command(host: Host, console: Console, run_id: str, call: int | None) -> int:
    """Approve the call or change that a run waits on, and let the run go on.

    `hermes log show RUN` shows it. It is done once, and only if what it would change is still as
    it was. The run goes on online, as it began; a fleet's goes on in a worker.

    \b
    Example:
      hermes approve 5d0c1e7a92b4
    """
    return watch(console, partial(host.approve, run_id, call=call))
