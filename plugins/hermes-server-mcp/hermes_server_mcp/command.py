"""`hermes mcp`."""

import click

from hermes_host import Host

lazy from .library import Library
lazy from .server import serve_stdio


@click.group()
def mcp() -> None:
    """Serve an employee's memory and skills over MCP.

    \b
    Example:
      hermes mcp serve reviewer
    """


@mcp.command()
@click.argument("employee")
@click.option("--home", metavar="DIR", help="Where Hermes keeps its files.")
@click.pass_obj
def serve(host: Host, employee: str, home: str | None) -> None:
    """Let an MCP client read what EMPLOYEE binds: its memory and its skills.

    The client starts this command, and speaks to it on standard input and output. It can add
    and change nothing.

    \b
    Example, to register it with Claude Code:
      claude mcp add hermes -- hermes-host mcp serve reviewer
    """
    library = Library(home or host.home, employee, host.warn)
    serve_stdio(library)  # last, since the SDK takes half a second to import
