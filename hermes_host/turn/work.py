"""Calls at work, each in a thread of its own, so that none can hold a turn past its time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from threading import Thread
from time import monotonic
from typing import TYPE_CHECKING

from hermes_hookspecs import CallStatus, Denied, HermesError, Pending, ToolResult

if TYPE_CHECKING:
    from .budget import Budget

_GLANCE_SECONDS = 0.05
_GRACE_SECONDS = 3  # for a delegate, which has the same deadline, to record its own end


@dataclass(frozen=True)
class Outcome:
    status: CallStatus
    result: ToolResult
    pending: Pending | None = None  # what a delegate waits for

    @classmethod
    def of_error(cls, error: HermesError) -> Outcome:
        return cls("denied" if isinstance(error, Denied) else "failed", ToolResult(str(error)))


@dataclass(frozen=True)
class Work:
    """A call that is ready to start, or that must wait."""

    run: Callable[[], Outcome] | None = None
    pending: Pending | None = None
    approved: bool = False
    child: str | None = None  # the id of the run that it delegates to


def outcome_of(call: Callable[[], ToolResult]) -> Outcome:
    try:
        result = call()
    except HermesError as error:
        return Outcome.of_error(error)
    return Outcome("ok" if result.ok else "failed", result)


def finish(works: Sequence[Work], budget: Budget) -> Iterator[tuple[Outcome, float]]:
    """Start them all, and yield each one's outcome and seconds, in order."""
    workers = [_Worker(work) for work in works]
    try:
        for worker in workers:
            yield worker.awaited(budget)
    except KeyboardInterrupt:
        budget.interrupted = True
        for worker in workers:
            worker.join(worker.grace)
        raise


class _Worker(Thread):
    def __init__(self, work: Work) -> None:
        super().__init__(daemon=True)  # a hung tool must not keep the process alive
        self.grace = _GRACE_SECONDS if work.child else 0
        self._call = work.run
        self._began = monotonic()
        self._ended: tuple[Outcome, float] | None = None
        self._crash: BaseException | None = None
        self.start()

    def run(self) -> None:
        try:
            self._ended = self._call and (self._call(), monotonic() - self._began)
        except BaseException as crash:  # noqa: BLE001 - raised again in the turn's own thread
            self._crash = crash

    def awaited(self, budget: Budget) -> tuple[Outcome, float]:
        while self.is_alive() and not budget.overdue():
            self.join(_GLANCE_SECONDS)
        self.join(self.grace)
        if self._crash:
            raise self._crash
        unknown = ToolResult(f"the call began, and its outcome is unknown: {budget.overdue()}")
        return self._ended or (Outcome("failed", unknown), monotonic() - self._began)
