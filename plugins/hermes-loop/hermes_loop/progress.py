"""Shows a loop as it goes, on standard error."""

import os
import shutil
import sys
import threading
import time
from contextlib import AbstractContextManager

from hermes_hookspecs import (
    CallFinished,
    CallStarted,
    Event,
    Receipt,
    Run,
    TurnFinished,
    TurnStarted,
    Warned,
)
from hermes_hookspecs.support.text import excerpt
from hermes_host.terminal import say, warn, wording

from .quoting import files_in
from .record import state_of

_DOING = {
    "setup": "setting up",
    "baseline": "checking the base",
    "split": "splitting the task",
    "work": "working",
    "verify": "checking",
    "recheck": "checking again",
    "review": "a checker is at work",
    "reproduce": "trying an objection",
    "reflect": "reflecting",
}
_WHEN = {"baseline": "at the start, ", "recheck": "without its own tests and ignore files, "}
_TOLD = ("violations", "unmerged", "verdict", "objection", "reflection", "approval", "push")


class Progress(AbstractContextManager["Progress"]):
    """A line for each finding and, on a terminal, a last line for what is under way."""

    def __init__(self, *, quiet: bool) -> None:
        self.warned: set[str] = set()
        self.finished: Run | None = None
        self._quiet = quiet
        self._is_live = os.isatty(2) and not quiet
        self._labels: dict[str, str] = {}  # of loops, by id
        self._parents: dict[str, str] = {}  # of their turns
        self._doing: dict[str, tuple[str, str, float]] = {}  # what, its last call, and since when
        self._screen = threading.RLock()
        self._over = threading.Event()

    def __enter__(self) -> Progress:
        if self._is_live:
            threading.Thread(target=self._tick, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._screen:
            self._over.set()
            self._draw("")

    def on_event(self, event: Event) -> None:
        with self._screen:
            self._draw("")
            match event:
                case TurnStarted(run=run):
                    self._started(run)
                case TurnFinished(run=run) if not run.parent:
                    self.finished = run
                case Warned(text=text) if text not in self.warned:
                    self.warned.add(text)
                    warn(text)
                case CallStarted():
                    self._begun(event)
                case CallFinished(run_id=run_id, receipt=receipt) if run_id in self._labels:
                    self._doing.pop(run_id, None)
                    if (line := _finding(receipt)) and not self._quiet:
                        is_bad = receipt.status != "ok" and receipt.tool != "baseline"
                        say(
                            self._label(run_id, receipt.arguments) + line, "red" if is_bad else None
                        )

    def _started(self, run: Run) -> None:
        if run.kind != "loop":
            self._parents[run.id] = self._parents.get(run.parent or "", run.parent or "")
            return
        self._labels[run.id] = f"[{run.id[:6]}] " if run.parent else ""
        if not self._quiet:
            say(f"{self._labels[run.id]}loop {run.id}, on {state_of(run).branch(run.id)}", "dim")

    def _begun(self, event: CallStarted) -> None:
        if event.run_id in self._labels and event.tool in _DOING:
            doing = self._label(event.run_id, event.arguments) + _DOING[event.tool]
            self._doing[event.run_id] = doing, "", time.monotonic()
        elif (loop := self._parents.get(event.run_id, "")) in self._doing:
            doing, _, since = self._doing[loop]
            self._doing[loop] = doing, f", {wording.call(event.tool, event.arguments)}", since

    def _label(self, run_id: str, arguments: dict[str, object]) -> str:
        attempt = arguments.get("attempt")
        return self._labels[run_id] + (f"attempt {attempt}: " if attempt else "")

    def _tick(self) -> None:
        while not self._over.wait(0.25):
            with self._screen:
                now = time.monotonic()
                doing = (
                    f"{what} ({now - at:.0f} s){call}" for what, call, at in self._doing.values()
                )
                self._draw("" if self._over.is_set() else " · ".join(doing))

    def _draw(self, text: str) -> None:
        if self._is_live:
            plain = "".join(each if each.isascii() and each.isprintable() else "·" for each in text)
            sys.stderr.write(f"\r\x1b[K{plain[: shutil.get_terminal_size().columns - 1]}")
            sys.stderr.flush()


def _finding(receipt: Receipt) -> str | None:
    code, took = receipt.exit_code, f" ({receipt.seconds:.1f} s)"
    wordy = [line for line in receipt.result.splitlines() if any(map(str.isalpha, line))]
    last_line = excerpt("".join(wordy[-1:]), 100)
    match receipt.tool:
        case "setup" if code == 0:
            return f"set up the {receipt.arguments['for']}{took}"
        case "baseline" | "verify" | "recheck" if code is not None:
            when = _WHEN.get(receipt.tool, "")
            said = f": {last_line}" * bool(last_line)
            return f"{when}the check {'fails' if code else 'passes'}{took}{said}"
        case "work" if code or (code is None and receipt.status != "ok"):
            how = f"exited with {code}" if code else excerpt(receipt.result.partition("\n")[0], 120)
            return f"the worker ended{took}: {how}"
        case "work":
            return f"the worker ended{took}"
        case "diff":
            files = files_in(receipt.result)
            return f"changed {', '.join(files[:5])}" + " and more" * (len(files) > 5)
        case "violations":
            return "discarded: " + "\n  ".join(receipt.result.splitlines()[:10])
        case name if name.startswith("part "):
            return f"{name} {'waits' if receipt.status == 'waiting' else 'has ended'}{took}"
        case name if name in _TOLD:
            return "note: " * (name == "reflection") + excerpt(
                receipt.result.partition("\n")[0], 300
            )
    return None
