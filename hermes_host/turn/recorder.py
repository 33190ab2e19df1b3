"""Writes down a run as it happens, and tells those who watch."""

from copy import deepcopy
from dataclasses import replace
from threading import RLock
from typing import Any

from hermes_hookspecs import (
    Busy,
    CallFinished,
    CallStarted,
    Ending,
    Event,
    HermesError,
    Message,
    Observer,
    Receipt,
    Run,
    Terms,
    TurnFinished,
    TurnStarted,
    Usage,
    Warned,
)

from ..plugins.plugin import OBSERVER, Plugin
from .conversation import redacted
from .stopping import STOPPED
from .work import INTERRUPTED, Outcome
lazy from ..host import Host
lazy from .budget import Budget

MAX_RESULT_LENGTH = 100_000


class Recorder:
    """The one writer of a run and its receipts. What works for the run may call from its thread."""

    run: Run  # from `start` on

    def __init__(self, host: Host, run_id: str, on_event: Observer | None, budget: Budget) -> None:
        self.id = run_id
        self.warnings: list[str] = []
        self._host = host
        self._on_event = on_event
        self._budget = budget
        self._observers: dict[Plugin, Observer] = {}
        self._started = False
        self._writing = RLock()

    def warn(self, text: str) -> None:
        if (text := self._host.redact(text)) not in self.warnings:
            self.warnings.append(text)
            if self._started:
                self._tell(Warned(self.id, text))

    def start(self, opening: Run) -> None:
        if self._host.log.find(self.id):
            raise Busy(f"run {self.id} has been started already")
        self.warnings[:0] = opening.warnings
        self.run = replace(opening, id=self.id, status="running")
        self._gather_observers()
        self.save()
        self._announce()

    def take_up(self, stored: Run, terms: Terms) -> None:
        """Of all who take a run up at the same moment, only one gets past this."""
        self.warnings = list(dict.fromkeys([*stored.warnings, *self.warnings]))
        going = replace(stored, status="running", reason=None, ended=None, interrupted=False)
        going = replace(going, ran_out=None, pending=None, pause=None, decision=None)
        self.run = replace(going, terms=terms)
        if not self._host.log.swap(stored, self.run):
            raise Busy(f"someone else has just decided; see `hermes log show {self.id}`")
        self._gather_observers()
        self._announce()

    def save(self, **changes: Any) -> None:
        with self._writing:
            spent, usage = self._budget.spent, self._budget.usage
            if usage == Usage(usd=0.0):  # the opening run knows whether its price is known
                usage = self.run.usage
            warnings = tuple(self.warnings)
            self.run = replace(self.run, warnings=warnings, usage=usage, spent=spent, **changes)
            self._host.log.save(self.run)

    def replied(self, message: Message) -> None:
        self.save(replies=(*self.run.replies, redacted(message, self._host.redact)))

    def receipt(self, number: int) -> Receipt | None:
        return self.run.receipts[number - 1] if number <= len(self.run.receipts) else None

    def call_started(self, number: int | None, tool: str, arguments: Any, **more: Any) -> Receipt:
        """Store a receipt before the call runs, so that even a killed run shows that it began."""
        redact, unknown = self._host.redact, "The call began; its outcome is unknown."
        with self._writing:
            number = number or len(self.run.receipts) + 1
            call = redact(tool), redact.within(arguments)
            receipt = self.receipt(number) or Receipt(number, *call, "ok", "", self._host.now())
            more = {key: value for key, value in more.items() if value}
            receipt = replace(receipt, status="failed", result=unknown, unfinished=True, **more)
            self._keep(receipt)
        self._tell(CallStarted(self.id, receipt.tool, receipt.arguments))
        return receipt

    def call_finished(self, begun: Receipt, outcome: Outcome, seconds: float) -> Receipt:
        result, redact = outcome.result, self._host.redact
        text = redact(result.text)
        if len(text) > MAX_RESULT_LENGTH:
            text = f"{text[:MAX_RESULT_LENGTH]}\n[cut: the result has {len(text):,} characters]"
        was_void = outcome.status == "denied" and not outcome.unfinished
        receipt = replace(
            begun,
            status=outcome.status,
            result=text,
            seconds=round(begun.seconds + seconds, 3),
            opened=tuple(map(redact, result.opened)) if outcome.status == "ok" else (),
            exit_code=result.exit_code,
            approved=begun.approved and not was_void,
            unfinished=outcome.unfinished,
        )
        self._keep(receipt)
        self._tell(CallFinished(self.id, receipt))
        return receipt

    def end(self, ending: Ending, **more: Any) -> None:
        """Give the run its last status. `finish` then stores it."""
        redact = self._host.redact
        hit_a_limit = ending.status == "stopped" and ending.reason not in (INTERRUPTED, STOPPED)
        with self._writing:
            self._budget.on_spend = lambda: None  # another process may soon take it up
            self.run = replace(
                self.run,
                status=ending.status,
                reason=ending.reason and redact(ending.reason),
                answer=ending.answer and redact(ending.answer),
                ended=None if ending.pending else self._host.now(),
                pending=ending.pending,
                interrupted=ending.reason == INTERRUPTED,
                ran_out=self._budget.lack() if hit_a_limit else None,
                **more,
            )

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
        self._budget.on_spend = self.save
        self._started, skipped = True, list(self.warnings)
        self._tell(TurnStarted(self.run))
        for text in skipped:
            self._tell(Warned(self.id, text))

    def _keep(self, receipt: Receipt) -> None:
        with self._writing:
            receipts, place = self.run.receipts, receipt.number - 1
            self.run = replace(
                self.run, receipts=(*receipts[:place], receipt, *receipts[place + 1 :])
            )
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
