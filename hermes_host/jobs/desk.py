"""The desk that a job works at. Whatever is done there gets a receipt, and counts on its budget."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from threading import Event, Thread
from time import monotonic
from typing import Any

from hermes_hookspecs import (
    Decision,
    HermesError,
    InvalidInput,
    Pending,
    Place,
    Receipt,
    Run,
    Terms,
    ToolResult,
)

from ..memory.memory import Memory
from ..sandbox.shell import ConfinedShell
from ..turn.delegation import outcome_of_run
from ..turn.order import Order, Parent, make_order, new_run_id
from ..turn.turn import take_turn
from ..turn.work import INTERRUPTED, Outcome, outcome_of
from ..workspace import Folder
from .kind import Launch, Request
lazy from ..host import Host
lazy from ..turn.budget import Budget
lazy from ..turn.recorder import Recorder

VERIFY = "verify"
MAX_DEPTH = 8  # of jobs within jobs
_GLANCE_SECONDS = 0.05
_FELL_SHORT = ("stopped", "blocked", "failed")


class HostDesk(ExitStack):
    """See `hermes_hookspecs.Desk`."""

    def __init__(self, host: Host, launch: Launch, recorder: Recorder, budget: Budget) -> None:
        super().__init__()
        self.decision: Decision | None = launch.decision
        self.changes: Mapping[str, Any] = launch.changes
        self.stop = Event()
        self.warn = recorder.warn
        self.spent_up = budget.spent_up
        self._host = host
        self._recorder = recorder
        self._budget = budget
        self._audience = replace(launch.audience, on_text=None, on_ask=lambda pending: False)
        self._as_parent = Parent(launch.run_id, (), budget, None)
        self._shells: dict[str, ConfinedShell] = {}
        self.callback(self.stop.set)
        Thread(target=self._keep_time, daemon=True).start()

    @property
    def run(self) -> Run:
        return self._recorder.run

    def keep(self, state: Any) -> None:
        self._recorder.save(state=self._host.redact.within(state))

    def note(
        self, name: str, arguments: Any, result: str, *, ok: bool = True, usd: float | None = 0
    ) -> Receipt:
        if usd != 0:
            self._budget.pay(usd)
        return self.act(_own(name), arguments, lambda: ToolResult(result, ok))

    def command(
        self, name: str, arguments: Any, line: str, place: Place, stdin: str = ""
    ) -> Receipt:
        return self.act(_own(name), arguments, partial(self._execute, line, place, stdin))

    def verify(self, arguments: Any, line: str, place: Place) -> Receipt:
        return self.act(VERIFY, arguments, partial(self._execute, line, place, ""))

    def turn(
        self,
        name: str,
        arguments: Any,
        employee: str,
        goal: str,
        place: Place,
        *,
        memory_write: bool = True,
    ) -> Run:
        return self._turn(name, arguments, self._order(employee, goal, place, memory_write))

    def reflect(self, name: str, arguments: Any, employee: str, goal: str, place: Place) -> Run:
        order = self._order(employee, goal, place, False)
        run = self._turn(name, arguments, order)
        if run.answer and "episodic" in order.employee.memory.substores:
            Memory(self._host, self.warn).keep_lesson(run, self.run.goal)
        return run

    def job(self, name: str, arguments: Any, kind: str, request: Request) -> Run:
        if self._budget.depth >= MAX_DEPTH:
            raise InvalidInput(f"jobs nest at most {MAX_DEPTH} deep")
        launch = Launch(new_run_id(), self._audience, Terms(), self._as_parent)
        begun = self._recorder.call_started(None, _own(name), arguments, run=launch.run_id)
        return self._child(begun, partial(self._host.jobs.kind(kind).start, request, launch))

    def go_on(self, run_id: str) -> Run:
        receipts = [receipt for receipt in self.run.receipts if receipt.run == run_id]
        if not receipts:
            raise InvalidInput(f"run {run_id} does not work for run {self.run.id}")
        run = self._host.log.get(run_id)
        decision = self.decision if self.decision and run_id in self.decision.path else None
        is_due = decision if run.status == "waiting" else run.status in _FELL_SHORT
        if run.kind == "turn" or not is_due:  # a turn's place is not stored
            return self._child(receipts[0], lambda: run)
        launch = Launch(run_id, self._audience, run.terms, self._as_parent, decision, self.changes)
        begun = self._recorder.call_started(receipts[0].number, receipts[0].tool, None)
        return self._child(begun, partial(self._host.jobs.kind(run.kind).go_on, run, launch))

    def side_by_side(self, works: Sequence[Callable[[], Run]], at_once: int) -> list[Run]:
        with ThreadPoolExecutor(at_once) as pool:
            try:
                return list(pool.map(lambda work: work(), works))
            except BaseException as error:
                self._budget.halt(str(error) or INTERRUPTED)
                raise

    def question(self, subject: str, arguments: Any, shown: str, state: str) -> Pending:
        redact, number = self._host.redact, len(self.run.receipts) + 1
        return Pending(self.run.id, number, subject, redact.within(arguments), redact(shown), state)

    def act(
        self, name: str, arguments: Any, call: Callable[[], ToolResult], number: int | None = None
    ) -> Receipt:
        """Do something between its two receipts. With `number`, one that was cut is redone."""
        begun, began = self._recorder.call_started(number, name, arguments), monotonic()
        return self._recorder.call_finished(begun, outcome_of(call), monotonic() - began)

    def _order(self, employee: str, goal: str, place: Place, memory_write: bool) -> Order:
        order = make_order(self._host, employee, goal, None, place.folder, None, memory_write)
        order.workspace.place = place
        topic = self.run.goal if self.run.goal in goal else None
        return replace(order, parent=self._as_parent, topic=topic)

    def _turn(self, name: str, arguments: Any, order: Order) -> Run:
        begun = self._recorder.call_started(None, _own(name), arguments, run=order.run_id)
        return self._child(begun, partial(take_turn, self._host, self._audience, order))

    def _child(self, begun: Receipt, work: Callable[[], Run]) -> Run:
        began = monotonic()
        try:
            run = work()
        except HermesError as error:
            self._recorder.call_finished(begun, Outcome.of_error(error), monotonic() - began)
            raise
        self._recorder.call_finished(begun, outcome_of_run(run), monotonic() - began)
        return run

    def _execute(self, line: str, place: Place, stdin: str) -> ToolResult:
        if overdue := self._budget.overdue():
            raise HermesError(f"not run: {overdue}")
        # Kept, since a shell remembers which folders it has surveyed.
        if (shell := self._shells.get(key := repr(place))) is None:
            folder = Folder(place.folder, self._host.home, place=place)
            shell = self._shells[key] = ConfinedShell(self._host, folder)
            self.callback(shell.close)
        ran = shell.run(line, self._budget.seconds_left, stdin, self.stop)
        if ran.stopped:  # so that it is never taken for a command that failed
            raise HermesError(f"it was cut short: {self._budget.overdue()}\n{ran.output}")
        return ToolResult(ran.output, ok=ran.exit_code == 0, exit_code=ran.exit_code)

    def _keep_time(self) -> None:
        while not self.stop.wait(_GLANCE_SECONDS):
            if self._budget.overdue():
                self.stop.set()


def _own(name: str) -> str:
    if name == VERIFY:
        raise InvalidInput(f"only `Desk.verify` may leave a receipt named '{VERIFY}'")
    return name
