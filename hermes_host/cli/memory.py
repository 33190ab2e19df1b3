"""`hermes memory`."""

from collections.abc import Sequence
from typing import Any

import click

from hermes_hookspecs import Record
from hermes_hookspecs.support.text import excerpt

from ..host import Host
from ..memory.shown import source_of, speaker_of
from ..names import plain_name
from ..spelling import nearest, suggestion
from ..terminal import wording
from ..terminal.console import Console, say
from ..terminal.session import agent_option, employees, limit_option, reports, text_argument


class _BySubstore(click.Group):
    """Takes any other word for a substore's name. The host says whether there is one."""

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name == "add" and not ctx.resilient_parsing:
            raise click.UsageError("name a substore first: hermes memory semantic add TEXT", ctx)
        own = name in self.commands or nearest(name, self.commands, cutoff=0.8)
        return super().get_command(ctx, name) if own else substore


@click.group("memory", cls=_BySubstore, subcommand_metavar="COMMAND | SUBSTORE list | SUBSTORE add")
def command() -> None:
    """List, add, search and forget what employees remember.

    The substores are episodic, semantic, decision and transcript.

    \b
    Examples:
      hermes memory decision add "We chose SQLite." --agent reviewer
      hermes memory decision list
      hermes memory search "why sqlite" --agent reviewer
      hermes memory forget --agent reviewer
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
    if not records:
        _warn_of_a_stranger(host, agent)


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
@click.argument("query", nargs=-1, required=True)
@agent_option
@click.option("--substore", "substores", multiple=True, help="Only here; repeatable.")
@limit_option(10)
@reports
def search(host: Host, console: Console, query: Sequence[str], agent: str, **which: Any) -> None:
    """Find an agent's records, best first.

    \b
    Example:
      hermes memory search "why sqlite" --agent reviewer --substore decision
    """
    records = host.search(" ".join(query), agent=agent, **which)
    _show(console, records, f"No record of '{agent}' matches.")
    if not records:
        _warn_of_a_stranger(host, agent)


@command.command()
@click.argument("record_id", metavar="ID")
@click.option(
    "--around",
    type=click.IntRange(0, 1000),
    default=2,
    metavar="N",
    show_default=True,
    help="Messages on either side.",
)
@reports
def show(host: Host, console: Console, record_id: str, around: int) -> None:
    """Show a record whole, with the exchange around it.

    \b
    Example:
      hermes memory show msg-3f9c0a1b2d4e5f607182 --around 5
    """
    records = host.memory.show(record_id := record_id.strip(), around=around)

    def whole() -> None:
        for record in records:
            console.write(_heading(record), "bold" if record.id == record_id else "dim")
            console.write(record.text + (f'\n"{record.quote}"' if record.quote else "") + "\n")
        if session := records[0].session:
            console.write(f"session {session}", "dim")

    console.report(records, whole)


@command.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--session", help="A whole conversation.")
@click.option("--agent", shell_complete=employees, help="All of an agent's records.")
@click.option("--write", is_flag=True, help="Remove them. Without it, only show what would go.")
@reports
def forget(host: Host, console: Console, ids: Sequence[str], write: bool, **which: str) -> None:
    """Remove records, what was distilled from them, and their copies in runs.

    A later import does not bring them back.

    \b
    Example:
      hermes memory forget --session 7acd37a8-2745-4b58-a8a9-46164b22ad9e --write
    """
    gone = host.memory.forget(ids, write=write, **which)
    records = wording.counted(len(gone.ids), "record")
    runs = f", and their words in {wording.counted(len(gone.runs), 'run')}" * bool(gone.runs)

    def summary() -> None:
        if not gone.ids:
            say("No record matches, so there is nothing to forget.")
        elif write:
            console.write(f"Forgot {records}{runs}.")
        else:
            _show(console, gone.records, "")
            say(f"This would forget {records}{runs}. To do it, add --write.")

    console.report(gone, summary)
    if not gone.ids:
        _warn_of_a_stranger(host, which["agent"])


def _warn_of_a_stranger(host: Host, agent: str | None) -> None:
    """A misspelled name must not read as proof that nothing is remembered."""
    if agent and (agents := host.memory.agents()) and plain_name(agent) not in agents:
        host.warn(f"'{agent}' has no records at all{suggestion(agent, agents)}")


def _show(console: Console, records: Sequence[Record], empty: str) -> None:
    texts = [getattr(record, "match", None) or excerpt(record.text, 300) for record in records]
    if console.on_terminal and records:
        for record, text in zip(records, texts, strict=True):
            console.write(_heading(record), "dim")
            console.write(" ".join(text.split()) + "\n")
    else:
        rows = ((*_facts(record), text) for record, text in zip(records, texts, strict=True))
        console.listing(records, (), rows, empty)


def _facts(record: Record) -> tuple[str, ...]:
    date, speaker = (record.at or "undated")[:10], speaker_of(record) or record.origin
    return date, speaker, source_of(record), record.agent, record.id


def _heading(record: Record) -> str:
    return " · ".join(_facts(record))
