"""Writes down a turn as it happens, and tells those who watch."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hermes_hookspecs import (
    CallFinished,
    CallStarted,
    Event,
    HermesError,
    InvalidInput,
    Message,
    Observer,
    Receipt,
    Run,
    TurnFinished,
    TurnStarted,
    Usage,
    Warned,
)

from ..plugins.plugin import OBSERVER, Plugin
from .conversation import redacted

if TYPE_CHECKING:
    from ..host import Host


class Recorder:
    """The one writer of a run and its receipts."""

    run: Run  # from `start` on

    def __init__(self, host: Host, run_id: str, on_event: Observer | None) -> None:
        self.id = run_id
        self.warnings: list[str] = []
        self._host = host
        self._on_event = on_event
        self._observers: dict[Plugin, Observer] = {}
        self._started = False

    def warn(self, text: str) -> None:
        if (text := self._host.redact(text)) not in self.warnings:
            self.warnings.append(text)
            if self._started:
                self._tell(Warned(self.id, text))

    def start(self, opening: Run) -> None:
        self.run = replace(opening, id=self.id, status="running")
        self._gather_observers()
        self.save()
        self._announce()

    def take_up(self, waiting: Run) -> None:
        """Of all who decide on a waiting run at the same moment, only one gets past this."""
        self.warnings = list(dict.fromkeys([*waiting.warnings, *self.warnings]))
        self.run = replace(waiting, status="running", reason=None, pending=None, pause=None)
        if not self._host.log.swap(waiting, self.run):
            raise InvalidInput(f"someone else has just decided; see `hermes log show {self.id}`")
        self._gather_observers()
        self._announce()

    def save(self, **changes: Any) -> None:
        self.run = replace(self.run, warnings=tuple(self.warnings), **changes)
        self._host.log.save(self.run)

    def replied(self, message: Message, spent: Usage) -> None:
        self.save(replies=(*self.run.replies, redacted(message, self._host.redact)), usage=spent)

    def receipt(self, number: int) -> Receipt | None:
        return self.run.receipts[number - 1] if number <= len(self.run.receipts) else None

    def call_started(self, number: int, tool: str, arguments: Any, **more: Any) -> Receipt:
        """Store a receipt before the call runs, so that even a killed turn shows that it began."""
        unknown = "The call began; its outcome is unknown."
        receipt = Receipt(number, tool, arguments, "failed", unknown, self._host.now(), **more)
        if waited := self.receipt(number):
            receipt = replace(waited, status="failed", result=unknown)
        self._keep(receipt)
        self._tell(CallStarted(self.id, tool, arguments))
        return receipt

    def call_finished(self, receipt: Receipt) -> None:
        self._keep(receipt)
        self._tell(CallFinished(self.id, receipt))

    def finish(self) -> Run:
        """Store the run for the last time. If that fails, the answer is still returned."""
        try:
            self.save()
        except HermesError as error:
            self.run = replace(self.run, status="failed", reason=f"it was not recorded: {error}")
        self._tell(TurnFinished(self.run))
        return replace(self.run, warnings=tuple(self.warnings))

    def _gather_observers(self) -> None:
        registry, home = self._host.registry, self._host.home
        for name in registry.names(OBSERVER):
            try:
                plugin = registry.select(OBSERVER, name)
                self._observers[plugin] = registry.supply(OBSERVER, plugin, name, home=home)
            except HermesError as error:
                self.warn(f"the observer '{name}' is left out: {error}")

    def _announce(self) -> None:
        """Observers hear of the run first, and then of what was skipped on the way."""
        self._started, skipped = True, list(self.warnings)
        self._tell(TurnStarted(self.run))
        for text in skipped:
            self._tell(Warned(self.id, text))

    def _keep(self, receipt: Receipt) -> None:
        before, after = self.run.receipts[: receipt.number - 1], self.run.receipts[receipt.number :]
        self.run = replace(self.run, receipts=(*before, receipt, *after))
        self._host.log.save_receipt(self.id, receipt)

    def _tell(self, event: Event) -> None:
        if self._on_event:
            self._on_event(event)
        failures = []
        for plugin, observer in list(self._observers.items()):
            try:
                with plugin.guard():
                    observer(deepcopy(event))
            except HermesError as error:
                del self._observers[plugin]
                failures.append(f"the observer '{plugin.name}' is left out: {error}")
        for failure in failures:
            self.warn(failure)
