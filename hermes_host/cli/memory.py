"""`hermes memory`."""

from collections.abc import Sequence

import click

from hermes_hookspecs import Record
from hermes_hookspecs.support.text import excerpt

from ..host import Host
from ..spelling import nearest
from .console import Console
from .session import employees, limit_option, reports, text_argument

agent_option = click.option(
    "--agent", required=True, shell_complete=employees, help="Whose records: an employee's id."
)


class _BySubstore(click.Group):
    """Takes any other word for a substore's name. The host says whether there is one."""

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        own = name in self.commands or nearest(name, self.commands, cutoff=0.8)
        return super().get_command(ctx, name) if own else substore


@click.group("memory", cls=_BySubstore, subcommand_metavar="COMMAND | SUBSTORE list | SUBSTORE add")
def command() -> None:
    """List, add and search what employees remember.

    The substores are episodic, semantic, decision and transcript.

    \b
    Examples:
      hermes memory decision add "We chose SQLite." --agent reviewer
      hermes memory decision list
      hermes memory search "why sqlite" --agent reviewer
    """


@click.group()
def substore() -> None:
    """List or add the records of one substore.

    \b
    Example:
      hermes memory episodic list --limit 5
    """


def _named_substore() -> str | None:
    parent = click.get_current_context().parent
    return parent.info_name if parent and parent.command is substore else None


@click.command("list")
@click.option("--agent", shell_complete=employees, help="Only this agent's records.")
@limit_option(20)
@reports
def list_(host: Host, console: Console, agent: str | None, limit: int) -> None:
    """List records, newest first.

    \b
    Example:
      hermes memory episodic list --agent reviewer
    """
    records = host.memory.newest(_named_substore(), agent=agent, limit=limit)
    _show(console, records, "No records. Add one: hermes memory semantic add TEXT --agent A")


command.add_command(list_)
substore.add_command(list_)


@substore.command()
@click.argument("text")
@agent_option
@reports
def add(host: Host, console: Console, text: str, agent: str) -> None:
    """Store something that you state. A TEXT of - reads standard input.

    \b
    Example:
      hermes memory semantic add "We deploy on Tuesdays." --agent reviewer
    """
    record = host.memory.add(_named_substore() or "", text_argument(text), agent=agent)
    console.report(record, lambda: console.write(record.id))
    if advice := host.employees.how_to_bind(record.agent, record.substore):
        host.warn(advice)


@command.command()
@click.argument("query")
@agent_option
@click.option("--substore", "substores", multiple=True, help="Only here; repeatable.")
@limit_option(10)
@reports
def search(
    host: Host, console: Console, query: str, agent: str, substores: Sequence[str], limit: int
) -> None:
    """Find an agent's records, best first.

    \b
    Example:
      hermes memory search "why sqlite" --agent reviewer --substore decision
    """
    records = host.search(query, agent=agent, substores=substores, limit=limit)
    _show(console, records, f"No record of '{agent}' matches.")


def _show(console: Console, records: Sequence[Record], empty: str) -> None:
    rows = (
        ((r.at or "undated")[:10], r.agent, r.substore, r.origin, excerpt(r.text, 300))
        for r in records
    )
    console.listing(records, ("date", "agent", "substore", "origin", "text"), rows, empty)
