"""`hermes skill`."""

import click

from hermes_hookspecs.support.text import excerpt

from ..host import Host
from ..terminal.console import Console, say
from ..terminal.session import completing, reports

skills = completing(lambda host: (skill.name for skill in host.skills.all()))


@click.group("skill")
def command() -> None:
    """List, show and check skills.

    \b
    Example:
      hermes skill list
    """


@command.command("list")
@reports
def list_(host: Host, console: Console) -> None:
    """List the skills that an employee can bind.

    \b
    Example:
      hermes skill list --json
    """
    skills = host.skills.all()
    summaries = [{k: v for k, v in vars(skill).items() if k != "body"} for skill in skills]
    rows = ((skill.name, excerpt(skill.description, 100)) for skill in skills)
    console.listing(summaries, ("name", "description"), rows, _none(host))


@command.command()
@click.argument("name", shell_complete=skills)
@reports
def show(host: Host, console: Console, name: str) -> None:
    """Print a skill as it goes into a prompt.

    \b
    Example:
      hermes skill show label-issues
    """
    skill = host.skills.get(name)
    say(f"{skill.name}: {skill.source}", "dim")
    console.report(skill, lambda: console.write(skill.body))


@command.command()
@click.argument("name", required=False, shell_complete=skills)
@reports
def check(host: Host, console: Console, name: str | None) -> int:
    """Find flaws in one skill, or in all. One that does not load gives exit status 2.

    \b
    Example:
      hermes skill check
    """
    return 2 if console.findings(host.skills.check(name), _none(host)) else 0


def _none(host: Host) -> str:
    return f"No skills were found. Put one in {host.home / 'skills' / 'NAME' / 'SKILL.md'}."
