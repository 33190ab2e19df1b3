"""Shows a turn as it happens and as it ends, and asks about the calls that need approval."""

import os
import sys
from collections.abc import Callable
from threading import RLock
lazy from termios import TCIFLUSH, tcflush

from hermes_hookspecs import (
    CallFinished,
    CallStarted,
    Event,
    Pending,
    Run,
    TurnFinished,
    TurnStarted,
    Warned,
)

from . import wording
from .console import Console, say, warn
from .session import exit_status

_ANSWERS = {"y": True, "yes": True, "n": False, "no": False, "l": None, "later": None}


def watch(console: Console, turn: Callable[..., Run]) -> int:
    """Call `turn` with the callbacks of `Host.run`, print its result, and give the exit status."""
    watcher = _Watcher(console)
    can_ask = os.isatty(0) and os.isatty(2) and not console.as_json
    try:
        run = turn(
            on_event=watcher.on_event,
            on_text=watcher.on_text if console.on_terminal else None,
            on_ask=watcher.on_ask if can_ask else None,
        )
    except KeyboardInterrupt:
        if watcher.finished is None:
            raise
        run = watcher.finished
    watcher.end_line()
    for warning in run.warnings:
        if warning not in watcher.warned:
            warn(warning)
    show = _show_preview if run.status == "preview" else watcher.show_ending
    console.report(run, lambda: show(console, run))
    return exit_status(run.status)


class _Watcher:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._in_mid_line = False
        self._screen = RLock()  # delegates report from their own threads
        self._labels: dict[str, str] = {}
        self._latest: dict[str, str] = {}  # each run's call that was last shown
        self._asked: set[str] = set()
        self.warned: set[str] = set()
        self.finished: Run | None = None

    def on_text(self, text: str) -> None:
        self._console.write(text, end="")
        self._in_mid_line = not text.endswith("\n") if text else self._in_mid_line

    def end_line(self) -> None:
        if self._in_mid_line:
            self.on_text("\n")

    def on_event(self, event: Event) -> None:
        with self._screen:
            self.end_line()
            match event:
                case TurnStarted(run=run):
                    self._labels[run.id] = f"  [{run.employee}] " if run.parent else ""
                case TurnFinished(run=run) if not run.parent:
                    self.finished = run
                case Warned(run_id=run_id, text=text):
                    self.warned.add(text)
                    warn(self._labels[run_id].lstrip() + text)
                case CallStarted() | CallFinished() if not self._console.as_json:
                    self._show_call(event)

    def on_ask(self, pending: Pending) -> bool | None:
        with self._screen:
            self.end_line()
            self._asked.add(pending.state)
            say(f"{self._labels[pending.run].lstrip()}This call needs your approval:", "yellow")
            for line, colour in wording.pending_call(pending):
                say(line, colour)
            tcflush(0, TCIFLUSH)  # what was typed before the call was shown is no answer to it
            while (word := _typed("Run it? [y]es, [n]o, [l]ater: ")) not in _ANSWERS:
                pass
            return _ANSWERS[word]

    def show_ending(self, console: Console, run: Run) -> None:
        if run.answer and not (console.on_terminal and run.replies):  # else it was streamed
            console.write(run.answer)
        if run.pending and run.pending.state not in self._asked:
            for line, colour in wording.pending_call(run.pending):
                say(line, colour)
        for line in [*wording.doubts(run), wording.last_line(run)]:
            say(line, wording.COLOURS[run.status])

    def _show_call(self, event: CallStarted | CallFinished) -> None:
        label = self._labels[event.run_id]
        if isinstance(event, CallStarted):
            self._latest = {event.run_id: wording.call(event.tool, event.arguments)}
            say(f"{label}→ {self._latest[event.run_id]}", "cyan")
            return
        receipt = event.receipt
        call, line = wording.call(receipt.tool, receipt.arguments), wording.outcome(receipt)
        follows_its_call, self._latest = self._latest.get(event.run_id) == call, {}
        is_fine = receipt.status == "ok" and not receipt.exit_code
        colour = (
            "dim"
            if is_fine
            else wording.COLOURS["waiting" if receipt.status == "waiting" else "failed"]
        )
        say(f"{label}  {line}" if follows_its_call else f"{label}  {line} ← {call}", colour)


def _typed(question: str) -> str:
    """Not `input`, which would prompt on standard output, and may have read ahead."""
    line = b""
    try:
        sys.stderr.write(question)
        sys.stderr.flush()
        line = os.read(0, 1024)
    finally:
        if not line:  # Ctrl-C and Ctrl-D leave the line open
            say("")
    return line.decode(errors="replace").strip().lower() if line else "later"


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
