"""`hermes web`."""

import signal
from functools import partial

import click

from hermes_host import Host
from hermes_host.terminal import Console, reports, say

lazy from .server import Server


@click.command()
@click.option("--online", is_flag=True, help="Let the pages approve, deny, resume and activate.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port, on 127.0.0.1. [default: any free one]",
)
@reports
def web(host: Host, console: Console, online: bool, port: int) -> None:
    """See what your employees did, and decide, in a browser.

    It prints an address that holds a random token, and serves until Ctrl-C. Without --online,
    nothing that is done on its pages can spend.

    \b
    Example:
      hermes web --online
    """
    debug = click.get_current_context().find_root().params["debug"]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Server(partial(Host, host.home), port=port, online=online, debug=debug) as server:
        console.report({"url": server.url, "online": online}, lambda: console.write(server.url))
        hint = "" if online else " To approve, deny or resume there, add --online."
        say(f"Open that address in a browser. Ctrl-C ends it.{hint}", "dim")
        server.serve()
        if server.is_busy:
            say("Stopping the work that was started here. A run can be resumed later.")
