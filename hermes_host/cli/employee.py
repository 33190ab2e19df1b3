"""`hermes employee`."""

from shlex import quote

import click

from ..host import Host
from ..terminal.console import Console, say
from ..terminal.session import (
    NEEDS_A_PERSON,
    employees,
    goal_option,
    reports,
    text_argument,
    workspace_option,
)
from . import run

_TAG_COLOURS = {"observed": "green", "inferred": "cyan", "unknown": "yellow"}


@click.group("employee")
def command() -> None:
    """List, write, check and explain employees.

    \b
    Example:
      hermes employee new triager
    """


command.add_command(run.command)


@command.command("list")
@reports
def list_(host: Host, console: Console) -> None:
    """List the employees, broken ones too.

    \b
    Example:
      hermes employee list --json
    """
    listed = host.employees.all()
    for each in listed:
        if each.error:
            host.warn(each.error)
    rows = ((each.id, each.status, each.name or "", each.path) for each in listed)
    console.listing(listed, ("id", "status", "name", "file"), rows, "")


@command.command()
@click.argument("employee", shell_complete=employees)
@reports
def show(host: Host, console: Console, employee: str) -> None:
    """Show an employee, with every default filled in.

    \b
    Example:
      hermes employee show reviewer
    """
    found = host.employees.get(employee)
    console.report(found.as_json(), lambda: console.write(found.as_toml(), end=""))


@command.command()
@click.argument("employee_id", metavar="ID")
@reports
def new(host: Host, console: Console, employee_id: str) -> None:
    """Write a commented employee file that runs as it is.

    \b
    Example:
      $EDITOR "$(hermes employee new triager)"
    """
    employee = host.employees.new(employee_id)
    console.report(employee.as_json(), lambda: console.write(str(employee.path)))
    say(f'Edit it, then try: hermes run {employee.id} --goal "What is in this folder?"', "dim")


@command.command()
@click.argument("employee", required=False, shell_complete=employees)
@reports
def check(host: Host, console: Console, employee: str | None) -> int:
    """Find mistakes in one employee, or in all. Any error gives exit status 2.

    \b
    Example:
      hermes employee check triager
    """
    return 2 if console.findings(host.employees.check(employee)) else 0


@command.command()
@click.argument("employee", shell_complete=employees)
@click.option("--online", is_flag=True, help="Really wire them.")
@workspace_option
@reports
def connectors(
    host: Host, console: Console, employee: str, online: bool, workspace: str | None
) -> None:
    """Say which connectors are wired, and why the others are not.

    \b
    Example:
      hermes employee connectors reviewer --online
    """
    found = host.employees.connectors(employee, online=online, workspace=workspace)
    rows = [(each.name, "wired", ", ".join(each.tools)) for each in found.wired]
    rows += [(each.name, "unwired", each.reason) for each in found.unwired]
    console.listing(found, ("connector", "state", "tools, or reason"), rows, "It declares none.")


@command.command()
@click.argument("employee", shell_complete=employees)
@goal_option
@workspace_option
@reports
def explain(host: Host, console: Console, employee: str, goal: str, workspace: str | None) -> None:
    """Walk through a turn in ten steps, calling nothing.

    Each claim is observed (read from the employee's files), inferred (a default of the engine's)
    or unknown.

    \b
    Example:
      hermes employee explain reviewer --goal "Review the parser"
    """
    explanation = host.employees.explain(employee, text_argument(goal), workspace=workspace)

    def show_steps() -> None:
        for number, step in enumerate(explanation.steps, 1):
            console.write(f"{number}. {step.title}", "bold")
            for claim in step.claims:
                console.write(f"   {claim.tag:9}", _TAG_COLOURS[claim.tag], end="")
                console.write(claim.text)

    console.report(explanation, show_steps)


@command.command()
@click.argument("employee", shell_complete=employees)
@click.option(
    "--out",
    is_flag=False,
    flag_value="",
    metavar="[DIR]",
    help="Write DIR/ID/automation.toml. Without DIR, into the home's automations.",
)
@workspace_option
@click.option("--force", is_flag=True, help="Overwrite a manifest that was edited by hand.")
@reports
def schedule(
    host: Host, console: Console, employee: str, out: str | None, workspace: str | None, force: bool
) -> int:
    """Print a paused automation for each [[schedule]], or write them with --out.

    \b
    Example:
      hermes employee schedule triager --out --workspace ~/code/app
    """
    folder = host.automations.folder if out == "" else out
    found = host.employees.schedule(employee, workspace=workspace, out=folder, force=force)
    if out is None and found:
        console.report(found, lambda: console.write("\n".join(each.text for each in found), end=""))
        say("Nothing was written. To write them, add --out.", "dim")
        return 0
    rows = ((each.id, each.outcome, each.path) for each in found)
    console.listing(found, ("id", "outcome", "file"), rows, f"'{employee}' has no [[schedule]].")
    for each in found:
        if each.reason:
            host.warn(each.reason)
        elif each.outcome != "unchanged":
            where = f" --dir {quote(out)}" if out else ""
            say(f"To make it fire: hermes automation activate {each.id}{where}", "dim")
    return NEEDS_A_PERSON * any(each.outcome == "kept" for each in found)
