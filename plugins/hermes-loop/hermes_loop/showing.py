"""Prints a loop: as it would run, as it ended, or whole."""

import textwrap
from collections.abc import Callable, Iterator, Mapping

from hermes_hookspecs import Run
from hermes_host.terminal import Console, exit_status, say, warn, wording

from .progress import Progress
from .quoting import files_in, tail, title_of
from .record import state_of
from .report import report
from .site import BLOCKED
from .telling import NOT_PRICED, describe


def follow(console: Console, start: Callable[..., Run]) -> int:
    """Call `start` with `on_event`, print the result, and return the exit status."""
    with Progress(quiet=console.as_json) as progress:
        try:
            run = start(on_event=progress.on_event)
        except KeyboardInterrupt:
            if progress.finished is None:
                raise
            run = progress.finished
    is_preview = run.status == "preview"
    console.report(
        report(run), lambda: (_show_preview if is_preview else _show_ending)(console, run)
    )
    for warning in run.warnings:
        if warning not in progress.warned and warning != NOT_PRICED:  # the limits say that
            warn(warning)
    if is_preview and not console.as_json:
        say("Nothing was made or spent. To run it, add --online.")
    return exit_status(run.status)


def show_whole(console: Console, run: Run) -> None:
    description = describe(run)
    _show_facts(console, {"task": title_of(run.goal), **description.facts})
    for step in description.steps:
        console.write(f"\n{step.title}", wording.COLOURS[step.status])
        for section in step.sections:
            text = "\n".join(files_in(section.text)) if section.form == "diff" else section.text
            console.write(f"  {'Changed' if section.form == 'diff' else section.title}", "dim")
            console.write(textwrap.indent(tail(text, 1200), "    "))
    console.write("")
    for warning in run.warnings:
        if warning != NOT_PRICED:
            warn(warning)
    _show_ending(console, run)


def _show_preview(console: Console, run: Run) -> None:
    _show_facts(console, {"task": title_of(run.goal), **describe(run).facts})


def _show_facts(console: Console, facts: Mapping[str, str]) -> None:
    width = max(map(len, facts)) + 2
    for name, text in facts.items():
        console.write(name.ljust(width), "dim", end="")
        console.write(text.replace("\n", "\n" + " " * width))


def _show_ending(console: Console, run: Run) -> None:
    for line, colour in wording.pending_call(run.pending) if run.pending else ():
        console.write(line, colour)
    attempts = wording.counted(len(state_of(run).attempts), "attempt")
    last = " · ".join([run.status, attempts, wording.cost(run.usage), f"loop {run.id}"])
    for line in [*wording.doubts(run), last]:
        console.write(line, wording.COLOURS[run.status])
    for line in _next_steps(run):
        console.write(line)


def _next_steps(run: Run) -> Iterator[str]:
    state = state_of(run)
    if run.status == "done":
        yield state.pull_request or f"To take it: git merge {state.branch(run.id)}"
    elif run.status == "blocked":
        yield f"See {state.worktree}/{BLOCKED}"
    if run.status in ("blocked", "stopped", "failed") and not run.parent:
        ceiling, more = run.terms.ceiling, ""
        if len(state.attempts) >= state.options.max_attempts:
            more = f" --max-attempts {state.options.max_attempts * 2}"
        elif ceiling and run.spent.seconds >= ceiling.seconds:
            more = f" --max-minutes {ceiling.seconds / 30:g}"
        elif ceiling and "usd" in (run.reason or ""):
            more = f" --max-usd {ceiling.usd * 2:g}"
        yield f"To go on: hermes loop resume {run.id}{more}"
