"""What a fleet keeps on the ledger's shelves. DBOS is given only ids."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, Literal

from hermes_hookspecs import HermesError
lazy from hermes_host import Host

from .caps import Amount, Books, Caps

FORMAT_VERSION = 1
NEXT_SHOWN = 10
GOAL_LENGTH = 200

# queued: DBOS has it, or soon will. held: until a pause ends, or its caps have room.
State = Literal["queued", "held", "waiting", "parked", "cancelled"]


def token() -> str:
    return os.urandom(6).hex()


def id_for(key: str) -> str:
    """The same tick, event or submission has the same id on every worker."""
    return sha256(key.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class Job:
    """Work that is not finished. Its run has the same id."""

    id: str
    kind: str
    request: dict[str, Any] | None  # None: its run says all that is known
    goal: str
    employee: str
    submitted: float = 0.0  # times are seconds since 1970
    state: State = "queued"
    reason: str | None = None
    ticket: str = field(default_factory=token)  # new each time that it is queued
    not_before: float = 0.0
    wants: Amount | None = None  # if its caps hold it
    too_little: Amount | None = None  # what it had left when it ran out
    automation: str | None = None  # whose tick it is
    failures: int = 0
    deaths: int = 0  # of workers that were running it
    declined_by: tuple[str, ...] = ()

    def moved(self, state: State, reason: str | None = None, **changes: Any) -> Job:
        fresh: dict[str, Any] = {
            "ticket": token(),
            "not_before": 0.0,
            "wants": None,
            "too_little": None,
        }
        return replace(self, state=state, reason=reason, **fresh | changes)

    @property
    def listed(self) -> Listed:
        return Listed(self.id, self.kind, self.goal, self.employee, self.reason)


@dataclass(frozen=True)
class Listed:
    id: str
    kind: str
    goal: str
    employee: str
    reason: str | None = None  # why it waits, or is parked


@dataclass(frozen=True)
class Summary:
    """For pages and other programs that know only the ledger."""

    at: str = ""
    paused: bool = False
    queued: int = 0
    next: tuple[Listed, ...] = ()
    parked: tuple[Listed, ...] = ()
    submissions: int = 0  # ever; the steward watches it, which saves each one a write


@dataclass(frozen=True)
class Member:
    """A worker. It lives for as long as `worker-ID` is held."""

    machine: str
    pid: int
    started: str
    caps: Caps
    jobs: tuple[str, ...] = ()
    draining: bool = False
    missed: float | None = None  # when it was first found dead


@dataclass(frozen=True)
class Control:
    paused: bool = False
    changes: int = 0  # rises when jobs have changed, so that nobody need read them to know
    version: int = FORMAT_VERSION


class Records:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.jobs = host.log.shelf("fleet-jobs", Job)
        self.members = host.log.shelf("fleet-workers", Member)
        self._summary = host.log.shelf("fleet", Summary)
        self._control = host.log.shelf("fleet-control", Control)
        self._books = host.log.shelf("fleet-spend", Books)

    def now(self) -> float:
        return self._host.clock().timestamp()

    def control(self) -> Control:
        control = self._control.get("control") or Control()
        if control.version > FORMAT_VERSION:
            known = f"this hermes-fleet knows {FORMAT_VERSION}; upgrade it"
            raise HermesError(f"the fleet's records have format {control.version}, and {known}")
        return control

    def announce(self, **changes: Any) -> None:
        """Tell the workers that there is something to look at."""

        def raised(old: Control | None) -> Control:
            return replace(old or Control(), changes=old.changes + 1 if old else 1, **changes)

        self._control.update("control", raised)

    def add(self, job: Job, *, is_unique: bool = False) -> bool:
        """Store a job unless its id is known, and say whether it was new."""
        job = replace(job, submitted=self.now())
        if not is_unique and self._host.log.find(job.id):
            return False
        stored = self.jobs.update(job.id, lambda known: known or job)
        return stored is not None and stored.ticket == job.ticket

    def move(self, old: Job, new: Job | None) -> Job | None:
        """Replace a job, unless someone else has moved it. Return it as it is now."""

        def moved(stored: Job | None) -> Job | None:
            is_same = stored and (stored.ticket, stored.state) == (old.ticket, old.state)
            return new if is_same else stored

        return self.jobs.update(old.id, moved)

    def is_called_off(self, job: Job) -> bool:
        """Say whether it is the tick of an automation that has been paused since."""
        if job.automation is None:
            return False
        activation = self._host.automations.shelf.get(job.automation)
        return activation is None or bool(activation.paused)

    def in_order(self) -> list[Job]:
        return sorted(self.jobs.all().values(), key=lambda job: job.submitted)

    def books(self) -> Books:
        return (self._books.get("books") or Books()).on(self._host.now()[:10])

    def keep_books(self, change: Callable[[Books], object]) -> None:
        def changed(old: Books | None) -> Books:
            change(books := (old or Books()).on(self._host.now()[:10]))
            return books

        self._books.update("books", changed)

    def summary(self) -> Summary:
        return self._summary.get("status") or Summary()

    def summarise(self, jobs: list[Job]) -> Summary:
        running = self.books().reserved
        queued = [job for job in jobs if job.state in ("queued", "held") and job.id not in running]
        first = tuple(job.listed for job in queued[:NEXT_SHOWN])
        parked = tuple(job.listed for job in jobs if job.state == "parked")
        return Summary(self._host.now(), self.control().paused, len(queued), first, parked)

    def publish(self, jobs: list[Job]) -> None:
        now = self.summarise(jobs)

        def current(old: Summary | None) -> Summary:
            new = replace(now, submissions=old.submissions if old else 0)
            return old if old and replace(old, at=new.at) == new else new

        self._summary.update("status", current)

    def publish_one_more(self, job: Job) -> None:
        """Reading the whole queue for each submission would take quadratic time."""

        def longer(old: Summary | None) -> Summary:
            old = old or Summary()
            first = (*old.next, job.listed)[:NEXT_SHOWN]
            counts = old.queued + 1, first, old.parked, old.submissions + 1
            return Summary(self._host.now(), old.paused, *counts)

        self._summary.update("status", longer)
