"""Calls at work, each in a thread of its own, so that none can hold a turn past its time."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic

from hermes_hookspecs import CallStatus, Denied, HermesError, Pending, ToolResult

lazy from .budget import Budget
lazy from .order import Ask

INTERRUPTED = "it was interrupted"
_GLANCE_SECONDS = 0.05
_GRACE_SECONDS = 3  # for a delegate, which has the same deadline, to record its own end


@dataclass(frozen=True)
class Outcome:
    status: CallStatus
    result: ToolResult
    pending: Pending | None = None  # what a delegate waits for
    unfinished: bool = False

    @classmethod
    def of_error(cls, error: HermesError) -> Outcome:
        return cls("denied" if isinstance(error, Denied) else "failed", ToolResult(str(error)))


@dataclass(frozen=True)
class Work:
    """A call that is ready to start, or whose outcome is known without it."""

    run: Callable[[], Outcome] | Outcome
    approved: bool = False
    child: str | None = None  # the id of the run that it delegates to


def outcome_of(call: Callable[[], ToolResult]) -> Outcome:
    try:
        result = call()
    except HermesError as error:
        return Outcome.of_error(error)
    return Outcome("ok" if result.ok else "failed", result)


def awaited[T](
    ask: Callable[[Callable[[str], object]], T],
    hear: Callable[[str], object],
    check: Callable[[], object],
) -> T:
    """Ask in a thread and `hear` in this one, so that `check` can end a wait on a silent model."""
    inbox: SimpleQueue[str | BaseException | tuple[T]] = SimpleQueue()
    is_wanted = True

    def relay(text: str) -> None:
        if not is_wanted:
            raise HermesError("nobody waits for the reply")
        inbox.put(text)

    def work() -> None:
        try:
            inbox.put((ask(relay),))
        except BaseException as error:  # noqa: BLE001 - raised again in the waiting thread
            inbox.put(error)

    Thread(target=work, daemon=True).start()
    try:
        while True:
            try:
                got = inbox.get(timeout=_GLANCE_SECONDS)
            except Empty:
                got = ""
            if isinstance(got, BaseException):
                raise got
            if isinstance(got, tuple):
                return got[0]
            if got:
                hear(got)
            check()
    finally:
        is_wanted = False


class Crew:
    """Hands what workers report or ask to the turn's own thread, the one that Ctrl-C reaches."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._inbox: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def finish(
        self, works: Mapping[int, Work], done: Callable[[int, Outcome, float], None]
    ) -> None:
        """Start them all, and tell `done` each one's outcome and seconds as soon as it ends."""
        left, began = dict(works), monotonic()

        def end(number: int, outcome: Outcome | BaseException, at: float) -> None:
            if left.pop(number, None):  # else it was given up
                if isinstance(outcome, BaseException):
                    raise outcome
                done(number, outcome, at - began)

        try:
            for number, work in works.items():
                self._start(work, partial(end, number))
            while left and not self._budget.overdue():
                self._serve()
        except BaseException:
            self._budget.halt(INTERRUPTED)
            raise
        finally:
            grace = monotonic() + _GRACE_SECONDS
            while not self._inbox.empty() or (
                monotonic() < grace and any(each.child for each in left.values())
            ):
                self._serve()
            for number in list(left):
                unknown = f"the call began, and its outcome is unknown: {self._budget.overdue()}"
                end(number, Outcome("failed", ToolResult(unknown), unfinished=True), monotonic())

    def relay(self, ask: Ask, pending: Pending) -> bool | None:
        """Put a delegate's question, and wait for the answer as long as the turn lasts."""
        answer: SimpleQueue[bool | None] = SimpleQueue()
        self._inbox.put(lambda: answer.put(None if self._budget.overdue() else ask(pending)))
        while not self._budget.overdue():
            with suppress(Empty):
                return answer.get(timeout=_GLANCE_SECONDS)
        return None

    def _start(self, work: Work, end: Callable[[Outcome | BaseException, float], None]) -> None:
        def report(call: Callable[[], Outcome]) -> None:
            outcome: Outcome | BaseException
            try:
                outcome = call()
            except BaseException as crash:  # noqa: BLE001 - raised again in the turn's own thread
                outcome = crash
            self._inbox.put(partial(end, outcome, monotonic()))

        if isinstance(work.run, Outcome):
            end(work.run, monotonic())
        elif overdue := self._budget.overdue():  # announcing it may have taken a while
            end(Outcome("failed", ToolResult(f"not run: {overdue}")), monotonic())
        else:  # a daemon, since a hung tool must not keep the process alive
            Thread(target=report, args=[work.run], daemon=True).start()

    def _serve(self) -> None:
        try:
            errand = self._inbox.get(timeout=_GLANCE_SECONDS)
        except Empty:
            return
        errand()
