"""`hermes log`."""

import click

from hermes_hookspecs import Run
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
@limit_option(20)
@reports
def list_(host: Host, console: Console, employee: str | None, limit: int) -> None:
    """List runs, newest first.

    \b
    Example:
      hermes log list --employee reviewer
    """
    runs = host.log.newest(employee, limit)
    rows = (
        (
            run.id,
            run.started[:16].replace("T", " "),
            run.employee + " (delegated)" * bool(run.parent),
            run.status,
            wording.cost(run.usage).removeprefix("cost "),
            excerpt(run.goal, 60),
        )
        for run in runs
    )
    headings = ("run", "started (UTC)", "employee", "status", "cost", "goal")
    whose = f"of '{employee}'" if employee else "yet"
    console.listing(runs, headings, rows, f"No runs {whose}. `hermes run --online` makes one.")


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
    console.report(run, lambda: _show(console, run, host.log.tree(run), full))


def _branch(depth: int, run: Run) -> str:
    indent = "   " * (depth - 1) + "└─ " * bool(depth)
    return f"{indent}{run.employee} · {wording.last_line(run)} · {excerpt(run.goal, 40)}"


def _show(console: Console, run: Run, tree: list[tuple[int, Run]], full: bool) -> None:
    resumes = f" · resumes {run.resumes}" if run.resumes else ""
    console.write(f"{run.employee} · {run.model} · {run.started} · {run.workspace}{resumes}", "dim")
    receipts = [
        f"{each.number}. {wording.call(each.tool, each.arguments)}: {wording.outcome(each)}"
        + " (approved)" * each.approved
        + (f"\n{each.result}" if full else "")
        for each in run.receipts
    ]
    sections = {
        "Prompt" if full else "Goal": [run.prompt if full else run.goal],
        "Receipts": receipts or ["none"],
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
