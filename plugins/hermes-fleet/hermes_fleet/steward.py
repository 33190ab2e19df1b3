"""What one worker does for all: it hands jobs to DBOS, and notices the dead.

Each duty may be done twice, so nothing is lost or doubled when the steward changes.
"""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from time import monotonic

from hermes_hookspecs import Run
from hermes_hookspecs.support.text import excerpt
lazy from hermes_host import Host

from .caps import Amount, Reservation
from .crew import Crew
from .engine import Cron, Engine, workflow_id
from .records import GOAL_LENGTH, Job, Records
from .runner import is_due
from .settings import Settings
from .ticks import Ticks

_DECISION_SECONDS = 2
_SCHEDULE_SECONDS = 30  # a new activation, or a tick that was missed, is found within this
_AUDIT_SECONDS = 60
_CANCELLED_SECONDS = 24 * 3600  # a connector may report an event again
_BATCH = 1_000  # of jobs to send at a time, so that the other duties are not kept waiting


class Steward:
    def __init__(
        self,
        host: Host,
        records: Records,
        crew: Crew,
        engine: Engine,
        settings: Settings,
        ticks: Ticks,
        tell: Callable[[str], object],
    ) -> None:
        self._host = host
        self._records = records
        self._crew = crew
        self._engine = engine
        self._settings = settings
        self._tell = tell
        self._ticks = ticks
        self._done: dict[object, float] = {}  # when each duty was last
        self._reviewed: int | None = None  # the changes that it has seen
        self._sent: set[str] = set()
        self._neglected: set[str] = set()  # claimed, at the last audit, but not being run
        self._crons: set[Cron] | None = None
        self._strays: dict[str, float] = {}  # unlisted workers that have a workflow, and since when

    def serve(self) -> None:
        if self._ticks.rang.is_set():
            self._ticks.rang.clear()
            self._ticks.fire()
        if not self._crew.is_steward:
            self._crons = None
            return self._done.clear()
        self._every(_AUDIT_SECONDS, self._audit)
        self._watch()
        self._every(_DECISION_SECONDS, self._hear_decisions)
        control = self._records.control()
        if (changes := control.changes + self._records.summary().submissions) != self._reviewed:
            self._review(control.paused)
            self._reviewed = changes
        return self._every(_SCHEDULE_SECONDS, self._schedule)

    def _every(self, seconds: float, duty: Callable[[], object]) -> None:
        if monotonic() - self._done.get(duty, -inf) >= seconds:
            self._done[duty] = monotonic()
            duty()

    def _review(self, paused: bool) -> None:
        """Send the jobs that DBOS lacks."""
        jobs = self._records.in_order()
        if not paused:
            jobs = self._released(jobs)
        queued = {workflow_id(job): job for job in jobs if job.state == "queued"}
        self._sent.intersection_update(queued)
        unsent = [] if paused else [id for id in queued if id not in self._sent]
        if batch := unsent[:_BATCH]:
            self._engine.send([queued[id] for id in batch], self._records.now())
            self._sent.update(batch)
            self._rouse()
        self._records.publish(jobs)

    def _rouse(self) -> None:
        """The other workers look at the queues, and the next round reviews again."""
        self._records.announce()
        self._engine.wake()

    def _released(self, jobs: list[Job]) -> list[Job]:
        """Queue those that were held and would now find room. Each still reserves for itself."""
        books, refusals = self._records.books(), dict[object, str]()
        places = 2 * len(self._crew.members) * self._settings.concurrency

        def release(job: Job) -> Job | None:
            if job.wants:
                if len(books.reserved) >= places:
                    return job
                key, caps = (job.employee, job.wants, job.too_little), self._crew.caps
                offer = refusals.get(key) or books.offer(*key[:2], caps, job.too_little)
                if isinstance(offer, str):
                    refusals[key], told = offer, replace(job, reason=offer)
                    return job if told == job else self._records.move(job, told)
                books.reserved[job.id] = Reservation(job.employee, offer)
            return self._records.move(job, job.moved("queued"))

        return list(filter(None, (release(job) if job.state == "held" else job for job in jobs)))

    def _hear_decisions(self) -> None:
        for run in self._host.log.newest(None, _BATCH, status="queued", receipts=False):
            self._wake(run)

    def _wake(self, run: Run) -> None:
        """A person has decided. If they had resumed it by hand, it is no job any more."""
        goal, now = excerpt(run.goal, GOAL_LENGTH), self._records.now()
        job = self._records.jobs.get(run.id)
        if job is None or (job.state == "cancelled" and now - job.submitted > _AUDIT_SECONDS):
            adopted = Job(run.id, run.kind, None, goal, run.employee, now)
            self._records.jobs.update(run.id, lambda stored: adopted if stored == job else stored)
        elif job.state == "waiting":
            self._records.move(job, job.moved("queued"))
        else:
            return
        self._reviewed = None

    def _schedule(self) -> None:
        if (crons := self._ticks.fire()) != self._crons:
            self._engine.schedule(crons)
            self._crons = crons

    def _watch(self) -> None:
        """A dead worker's last request may still be on its way, so its jobs rest a while."""
        now, members = self._records.now(), self._records.members
        for worker in {*self._crew.members, *self._strays} - {self._crew.me}:
            if self._crew.is_alive(worker):
                self._strays.pop(worker, None)
                continue
            dead = members.update(
                worker, lambda old: old and replace(old, missed=old.missed or now)
            )
            missed = dead.missed if dead else self._strays.get(worker)
            if missed and now - missed >= self._settings.takeover_seconds:
                self._take_over(worker)

    def _take_over(self, worker: str) -> None:
        for id in (jobs := self._engine.recover(worker)):
            self._records.jobs.update(id, lambda job: job and replace(job, deaths=job.deaths + 1))
        self._records.members.update(worker, lambda old: None)
        self._strays.pop(worker, None)
        self._rouse()
        self._tell(f"the worker {worker} is dead" + f"; taken over: {', '.join(jobs)}" * bool(jobs))

    def _audit(self) -> None:
        """Trust nothing that is remembered: an attempt may have ended early, or never begun."""
        self._engine.sweep()
        active, now = self._engine.active(), self._records.now()
        self._sent, self._reviewed = set(active), None
        for worker in set(filter(None, active.values())) - self._crew.members.keys():
            self._strays.setdefault(worker, now)
        running = {*member.jobs for member in self._crew.members.values()}
        takers, earlier, self._neglected = self._crew.takers, self._neglected, set()
        for job in self._records.jobs.all().values():
            if job.state == "cancelled" and now - job.submitted > _CANCELLED_SECONDS:
                self._forget(job)
            elif self._is_overtaken(job):
                self._records.move(job, job.moved("queued"))
            elif job.state == "queued" and active.get(id := workflow_id(job)) in takers:
                if job.id not in running and id in earlier:
                    self._records.move(job, job.moved("queued"))
                elif job.id not in running:
                    self._neglected.add(id)

    def _is_overtaken(self, job: Job) -> bool:
        """Say whether it rests for a run that has since been stopped, or finished by hand."""
        run = self._host.log.find(job.id) if job.state in ("waiting", "parked") else None
        if run is None:
            return False
        if job.state == "waiting":
            return run.status != "waiting"
        return run.status != "running" and not is_due(run)

    def _forget(self, job: Job) -> None:
        spent = Amount.spent_by(self._host.log.find(job.id))
        self._records.keep_books(lambda books: books.settle(job.id, spent))
        self._records.move(job, None)
