"""Writes down a turn as it happens, and tells those who watch."""

from __future__ import annotations

import os
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hermes_hookspecs import (
    CallFinished,
    CallStarted,
    Event,
    HermesError,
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

if TYPE_CHECKING:
    from ..host import Host


class Recorder:
    """The one writer of a run and its receipts."""

    run: Run  # from `start` on

    def __init__(self, host: Host, on_event: Observer | None) -> None:
        self.id = os.urandom(6).hex()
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
        """Store the run. Observers hear of it first, and then of what was skipped on the way."""
        registry = self._host.registry
        for name in registry.names(OBSERVER):
            try:
                plugin = registry.select(OBSERVER, name)
                self._observers[plugin] = registry.supply(
                    OBSERVER, plugin, name, home=self._host.home
                )
            except HermesError as error:
                self.warn(f"the observer '{name}' is left out: {error}")
        self.run = replace(opening, id=self.id, status="running")
        self.save()
        self._started = True
        self._tell(TurnStarted(self.run))
        for text in self.run.warnings:
            self._tell(Warned(self.id, text))

    def save(self, **changes: Any) -> None:
        self.run = replace(self.run, warnings=tuple(self.warnings), **changes)
        self._host.log.save(self.run)

    def replied(self, message: Message, spent: Usage) -> None:
        redact = self._host.redact
        calls = tuple(replace(call, arguments=redact(call.arguments)) for call in message.calls)
        stored = Message("assistant", redact(message.text), calls)
        self.save(replies=(*self.run.replies, stored), usage=spent)

    def call_started(self, tool: str, arguments: Any) -> Receipt:
        """Store a receipt before the call runs, so that even a killed turn shows that it began."""
        number, unknown = len(self.run.receipts) + 1, "The call began; its outcome is unknown."
        receipt = Receipt(number, tool, arguments, "failed", unknown, self._host.now())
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

    def _keep(self, receipt: Receipt) -> None:
        self.run = replace(self.run, receipts=(*self.run.receipts[: receipt.number - 1], receipt))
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
