"""`hermes run`."""

from typing import Any

import click

from hermes_hookspecs import CallFinished, CallStarted, Event, Run, TurnFinished, Warned

from ..host import Host
from . import wording
from .console import Console, say, warn
from .session import (
    NEEDS_A_PERSON,
    employees,
    goal_option,
    reports,
    text_argument,
    workspace_option,
)

_EXIT_STATUS = {"preview": 0, "ok": 0, "failed": 1}


@click.command("run")
@click.argument("employee", shell_complete=employees)
@goal_option
@click.option("--online", is_flag=True, help="Call the model. Without it, nothing is spent.")
@click.option("--model", metavar="PROVIDER/MODEL", help="Use this one, whatever is preferred.")
@workspace_option
@click.option("--no-memory-write", is_flag=True, help="Leave no episodic record.")
@click.option("--resume", metavar="RUN", help="Continue this run of the employee's, or 'last'.")
@reports
def command(
    host: Host, console: Console, employee: str, goal: str, no_memory_write: bool, **options: Any
) -> int:
    """Preview an employee's turn, or run it with --online.

    EMPLOYEE is an id or the path of a file. The exit status is 0 for ok, 3 for unverified or
    stopped, and 1 for failed.

    \b
    Example:
      git diff | hermes run reviewer --goal - --online --model ollama/qwen3
    """
    watcher = _Watcher(console)
    try:
        run = host.run(
            employee,
            text_argument(goal),
            memory_write=not no_memory_write,
            on_event=watcher.on_event,
            on_text=watcher.on_text if console.on_terminal else None,
            **options,
        )
    except KeyboardInterrupt:
        if watcher.finished is None:
            raise
        run = watcher.finished
    watcher.end_line()
    for warning in run.warnings:
        if warning not in watcher.warned:
            warn(warning)
    show = _show_preview if run.status == "preview" else _show_ending
    console.report(run, lambda: show(console, run))
    return _EXIT_STATUS.get(run.status, NEEDS_A_PERSON)


class _Watcher:
    """Shows a turn as it happens."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._in_mid_line = False
        self.warned: set[str] = set()
        self.finished: Run | None = None

    def on_text(self, text: str) -> None:
        self._console.write(text, end="")
        self._in_mid_line = not text.endswith("\n") if text else self._in_mid_line

    def end_line(self) -> None:
        if self._in_mid_line:
            self.on_text("\n")

    def on_event(self, event: Event) -> None:
        self.end_line()
        match event:
            case Warned(text=text):
                self.warned.add(text)
                warn(text)
            case CallStarted(tool=tool, arguments=arguments) if not self._console.as_json:
                say(f"→ {wording.call(tool, arguments)}", "cyan")
            case CallFinished(receipt=receipt) if not self._console.as_json:
                say(f"  {wording.outcome(receipt)}", "dim" if receipt.status == "ok" else "red")
            case TurnFinished(run=run):
                self.finished = run


def _show_ending(console: Console, run: Run) -> None:
    if run.answer and not console.on_terminal:
        console.write(run.answer)
    for line in [*wording.doubts(run), wording.last_line(run)]:
        say(line, wording.COLOURS[run.status])


def _show_preview(console: Console, run: Run) -> None:
    console.write(run.prompt)
    width = max(len(part.name) for part in run.parts)
    say("")
    for part in run.parts:
        names = f"  {', '.join(run.tools)}" if part.name == "tools" else ""
        say(f"{part.name:{width}}  {part.size:7,} bytes  {part.tokens:7,} tokens{names}", "dim")
    if run.estimate:
        cost = f"{wording.cost(run.estimate)} ({run.model or 'no model is chosen'})"
        say(f"preview · first request: {wording.tokens(run.estimate)}, {cost}")
    needed = "--online" if run.model else "--online --model PROVIDER/MODEL"
    say(f"Nothing was called or written. To run it, add {needed}.")
