"""`hermes log`."""

from typing import Any, get_args

import click

from hermes_hookspecs import Description, HermesError, Run, RunStatus
from hermes_hookspecs.support.text import excerpt

from ..host import Host
from ..terminal import wording
from ..terminal.console import Console
from ..terminal.session import employees, limit_option, reports


@click.group("log")
def command() -> None:
    """Read past runs and their receipts.

    \b
    Example:
      hermes log show last
    """


@command.command("list")
@click.option(
    "--employee", metavar="ID", shell_complete=employees, help="Only this employee's runs."
)
@click.option("--status", type=click.Choice(get_args(RunStatus)[1:], case_sensitive=False))
@click.option("--kind", metavar="KIND", help="Only jobs of this kind, such as turn or loop.")
@limit_option(20)
@reports
def list_(host: Host, console: Console, employee: str | None, limit: int, **which: Any) -> None:
    """List runs, newest first.

    \b
    Example:
      hermes log list --status waiting
    """
    runs = host.log.newest(employee, limit, receipts=console.as_json, **which)
    rows = (
        (
            run.id,
            run.started[:16].replace("T", " "),
            wording.whose(run) + " (delegated)" * bool(run.parent),
            run.status,
            wording.cost(run.usage).removeprefix("cost "),
            excerpt(run.goal, 60),
        )
        for run in runs
    )
    headings = ("run", "started (UTC)", "employee", "status", "cost", "goal")
    is_narrowed = employee or any(which.values())
    empty = "No such runs." if is_narrowed else "No runs yet. `hermes run --online` makes one."
    console.listing(runs, headings, rows, empty)


@command.command()
@click.argument("run_id", metavar="RUN")
@click.option("--full", is_flag=True, help="Also print the prompt and each tool's result.")
@reports
def show(host: Host, console: Console, run_id: str, full: bool) -> None:
    """Show a run: its goal, receipts, answer and checked claims. RUN may be 'last'.

    \b
    Example:
      hermes log show last --full
    """
    run = host.log.get(run_id)
    console.report(run, lambda: _show(host, console, run, full))


def _branch(depth: int, run: Run) -> str:
    indent = "   " * (depth - 1) + "└─ " * bool(depth)
    return f"{indent}{wording.whose(run)} · {wording.last_line(run)} · {excerpt(run.goal, 40)}"


def _described(host: Host, run: Run) -> Description:
    try:
        return Description() if run.kind == "turn" else host.jobs.describe(run)
    except HermesError as error:
        host.warn(f"only its receipts are shown: {error}")
        return Description()


def _show(host: Host, console: Console, run: Run, full: bool) -> None:
    tree, described = host.log.tree(run), _described(host, run)
    resumes = run.resumes and f"resumes {run.resumes}"
    heading = (wording.whose(run), run.model, run.started, run.workspace, resumes)
    console.write(" · ".join(filter(None, heading)), "dim")
    for name, fact in described.facts.items():
        console.write(f"{name}: {fact}")
    receipts = [
        f"{each.number}. {wording.call(each.tool, each.arguments)}: {wording.outcome(each)}"
        + " (approved)" * each.approved
        + (f"\n{each.result}" if full else "")
        for each in run.receipts
    ]
    sections = {
        "Prompt" if full else "Goal": [run.prompt if full and run.prompt else run.goal],
        "Steps": [*wording.step(step, full) for step in described.steps],
        "Receipts": (receipts or ["none"]) if full or not described.steps else [],
        "Delegation": [_branch(*each) for each in tree] if len(tree) > 1 else [],
        "Waiting": [line for line, _ in wording.pending_call(run.pending)] if run.pending else [],
        "Answer": [run.answer] if run.answer else [],
        "Claims": [f"{claim.text}: {claim.source or 'UNSUPPORTED'}" for claim in run.claims],
        "Warnings": list(run.warnings),
    }
    for title, lines in sections.items():
        if lines:
            console.write(f"\n{title}", "bold")
            console.write("\n".join(lines))
    console.write("")
    for line in [*wording.doubts(run)[len(run.unsupported) :], wording.last_line(run)]:
        console.write(line, wording.COLOURS.get(run.status))
