"""`hermes automation`."""

from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

import click

from ..host import Host
from ..terminal import wording
from ..terminal.console import Console, say
from ..terminal.session import completing, employees, limit_option, reports
from ..terminal.watching import watch
lazy from ..automation.automations import Activated, Automation
lazy from ..automation.entries import Entry

_ids = completing(lambda host: (each.id for each in host.automations.all()))
id_argument = click.argument("automation_id", metavar="ID", shell_complete=_ids)
dir_option = click.option(
    "--dir", "folder", metavar="DIR", help="Where the manifests are. [default: in the home]"
)


@click.group("automation")
def command() -> None:
    """List, activate, pause and run scheduled work.

    \b
    Example:
      hermes employee schedule triager --out
      hermes automation activate emp-triager-0
    """


@command.command("list")
@dir_option
@reports
def list_(host: Host, console: Console, folder: str | None) -> None:
    """List automations, broken ones too. Only those that are ACTIVE fire.

    \b
    Example:
      hermes automation list --dir ~/.codex/automations
    """
    found = host.automations.all(folder)
    for each in found:
        if each.error:
            host.warn(each.error)
    rows = ((each.id, each.status, _local(each.next_run, each), each.rrule or "") for each in found)
    empty = "No automations. `hermes employee schedule ID --out` writes some."
    console.listing(found, ("id", "status", "next time", "schedule"), rows, empty)


@command.command()
@id_argument
@dir_option
@limit_option(5)
@reports
def show(host: Host, console: Console, automation_id: str, folder: str | None, limit: int) -> int:
    """Show an automation, and the latest entries of its journal.

    \b
    Example:
      hermes automation show emp-triager-0
    """
    found = host.automations.get(automation_id, folder)
    entries = host.automations.journal(automation_id, folder, limit)
    console.report({**vars(found), "journal": entries}, lambda: _show(console, found, entries))
    return 2 if found.error else 0


@command.command()
@id_argument
@dir_option
@reports
def activate(host: Host, console: Console, automation_id: str, folder: str | None) -> None:
    """Let an automation fire, until it or its employee changes.

    \b
    Example:
      hermes automation activate emp-triager-0
    """
    activated = host.automations.activate(automation_id, folder)
    for warning in activated.warnings:
        host.warn(warning)
    figures = {key: value for key, value in vars(activated).items() if key != "automation"}
    console.report(vars(activated.automation) | figures, lambda: _show_terms(console, activated))
    say("It fires while `hermes fleet work --online` runs, which hermes-fleet adds.", "dim")


@command.command()
@id_argument
@dir_option
@click.option("--reason", default="", metavar="TEXT", help="Why, for `automation show`.")
@reports
def pause(
    host: Host, console: Console, automation_id: str, folder: str | None, reason: str
) -> None:
    """Keep an automation from firing. It can still be run by hand.

    \b
    Example:
      hermes automation pause emp-triager-0 --reason "until the release"
    """
    paused = host.automations.pause(automation_id, reason, folder)
    console.report(paused, lambda: console.write(f"{paused.id} is PAUSED"))


@command.command()
@click.argument("id", shell_complete=_ids)
@dir_option
@click.option("--online", is_flag=True, help="Call the model. Without it, nothing is spent.")
@click.option("--employee", metavar="ID", shell_complete=employees, help="Who does it this time.")
@click.option("--workspace", metavar="DIR", help="Where, this time. [default: its cwds]")
@click.option("--model", metavar="PROVIDER/MODEL", help="Use this one, whatever is preferred.")
@reports
def run(host: Host, console: Console, online: bool, **request: str | None) -> int:
    """Preview an automation, or run it once with --online and enter that in its journal.

    \b
    Example:
      hermes automation run emp-triager-0 --online
    """
    return watch(console, partial(host.start, "automation", request, online=online))


def _local(time: str | None, automation: Automation) -> str:
    if not (time and automation.timezone):
        return "none"
    moment = datetime.fromisoformat(time).astimezone(ZoneInfo(automation.timezone))
    return f"{moment:%a %Y-%m-%d %H:%M %Z}"


def _show(console: Console, found: Automation, entries: list[Entry]) -> None:
    console.write(found.name or found.id, "bold")
    facts = {"status": ": ".join(filter(None, [found.status, found.reason])), "file": found.path}
    if not found.error:
        facts["employee"] = found.employee or "none"
        facts["workspace"] = ", ".join(found.cwds) or "none"
        facts["schedule"] = f"{' '.join((found.rrule or '').split())} ({found.timezone})"
        facts["next time"] = _local(found.next_run, found)
    for name, text in facts.items():
        console.write(f"{name:11}{text}")
    if found.prompt:
        console.write("\nPrompt", "bold")
        console.write(found.prompt)
    for entry in reversed(entries):
        heading, _, fields = entry.markdown.removeprefix("## ").partition("\n\n")
        console.write(f"\n{heading}", wording.COLOURS.get(entry.status))
        console.write(fields, end="")


def _show_terms(console: Console, activated: Activated) -> None:
    automation, usd = activated.automation, activated.usd_a_day
    console.write(f"{automation.id} is ACTIVE. Its next times, in {automation.timezone}:")
    for time in activated.next_runs:
        console.write(f"  {_local(time, automation)}")
    most = f"{wording.counted(activated.runs_a_day, 'run')}, {activated.tokens_a_day:,} tokens"
    cost = ", at a price that is unknown" if usd is None else f" and ${max(usd, 0.01):,.2f}"
    console.write(f"The most that a day can cost: {most}{cost}.")
