"""One attempt at one job: find its run, reserve, start or resume it, and settle.

An attempt may be cut short at any line. The next one reads the ledger, and goes on from there.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any

from hermes_hookspecs import Busy, Ceiling, HermesError, Run
lazy from hermes_host import Host

from .caps import Amount, Books, Reservation
from .crew import Crew
from .planning import plan
from .records import Job, Records, token
from .settings import Settings

MAX_DEATHS = 8


@dataclass
class Runner:
    host: Host
    settings: Settings
    records: Records
    crew: Crew
    tell: Callable[[str], object]
    is_open: bool = True  # not while the fleet is paused, or this worker drains
    running: dict[str, Event] = field(default_factory=dict)  # each event interrupts its job
    has_news: bool = False
    on_decline: Callable[[], object] = lambda: None

    def attempt(self, job_id: str, ticket: str) -> None:
        job = self.records.jobs.get(job_id)
        if job is None or job.ticket != ticket:
            return
        stop = self.running[job_id] = Event()
        try:
            after = self._attempt(job, stop)
            if job.state == "queued":
                self._conclude(job, after)
        finally:
            self.has_news = True
            if self.running.get(job_id) is stop:
                del self.running[job_id]

    def _attempt(self, job: Job, stop: Event) -> Job | None:
        """Return what becomes of the job. None: it is finished."""
        run = self.host.log.find(job.id)
        if run and run.status == "running":
            return self._later(job, "another process is still at work on it")
        if job.state == "queued" and self.is_open and job.deaths < MAX_DEATHS and is_due(run):
            try:
                return self._work(job, run, stop)
            except Busy as error:
                after: Job | None = self._later(job, str(error))
            except Exception as error:  # noqa: BLE001 - or it would be sent again for ever
                after = self._declined(job, cause(error))
            run = self.host.log.find(job.id)
        elif run and not is_due(run):
            after = self._after(job, run)
        elif job.deaths >= MAX_DEATHS:
            after = job.moved("parked", f"{job.deaths} workers died while they ran it")
        else:
            after = job.moved("held")
        if not (run and run.status == "running"):
            self.records.keep_books(lambda books: books.settle(job.id, Amount.spent_by(run)))
        return after

    def _work(self, job: Job, run: Run | None, stop: Event) -> Job | None:
        if job.request is None or self.records.is_called_off(job):
            if run is None:
                self.records.keep_books(lambda books: books.settle(job.id, Amount()))
                self.tell(f"{job.id} is dropped, as its automation is paused")
                return None
            assert run.terms.ceiling
            employee, most = run.employee, run.terms.ceiling
        else:
            brief = plan(self.host, job.kind, job.request)
            employee, most = brief.employee, brief.ceiling
        before, attempt = Amount.spent_by(run), token()
        wanted = Reservation(employee, Amount(most.usd, most.tokens) - before, before, attempt)
        job = replace(job, employee=employee)
        if isinstance(granted := self._reserve(job, wanted), str):
            return job.moved("held", granted, wants=wanted.amount)
        allowed = before + granted
        run = self._run(job, run, stop, replace(most, usd=allowed.usd, tokens=allowed.tokens))
        spent = Amount.spent_by(run)
        self.records.keep_books(lambda books: books.settle(job.id, spent, attempt))
        if run.status == "failed":  # perhaps only to be stored, having been taken over
            run = self.host.log.get(job.id)
        if run.ran_out and getattr(wanted.amount - granted, run.ran_out) > 0:
            left = Amount(**{run.ran_out: getattr(allowed - spent, run.ran_out)})
            wants = before + wanted.amount - spent
            return job.moved("held", "it has used what it reserved", wants=wants, too_little=left)
        return self._after(job, run)

    def _run(self, job: Job, run: Run | None, stop: Event, ceiling: Ceiling) -> Run:
        self.tell(f"{job.id} {'goes on' if run else 'starts'}: {job.employee}: {job.goal}")
        self.has_news = True
        terms: dict[str, Any] = {"ceiling": ceiling, "stop": stop}
        if run:
            return self.host.jobs.resume(job.id, **terms)
        request = job.request or {}
        return self.host.start(job.kind, request, online=True, id=job.id, queued=True, **terms)

    def _reserve(self, job: Job, wanted: Reservation) -> Amount | str:
        offer: Amount | str = ""

        def reserve(books: Books) -> None:
            nonlocal offer
            books.settle(job.id, wanted.before)  # an attempt that died left its reservation
            offer = books.offer(wanted.employee, wanted.amount, self.crew.caps)
            if isinstance(offer, Amount):
                books.reserved[job.id] = replace(wanted, amount=offer)

        self.records.keep_books(reserve)
        return offer

    def _after(self, job: Job, run: Run) -> Job | None:
        if run.status == "waiting":
            return job.moved("waiting", run.reason)
        if run.status == "failed":
            return self._failed(job, run.reason or "it failed")
        if run.interrupted or run.status in ("running", "queued"):
            if run.status == "running" or any(each.unfinished for each in run.receipts):
                return self._later(job, "a call that was cut short may still land")
            return job.moved("queued")
        self.tell(f"{job.id} is {run.status}" + f": {run.reason}" * bool(run.reason))
        return None

    def _later(self, job: Job, reason: str, seconds: float | None = None, **changes: Any) -> Job:
        wait = self.settings.takeover_seconds if seconds is None else seconds
        return job.moved("queued", reason, not_before=self.records.now() + wait, **changes)

    def _declined(self, job: Job, reason: str) -> Job:
        """Another worker may have what this one lacks. Once none has, that is a failure."""
        declined = {*job.declined_by, self.crew.me}
        if declined >= self.crew.takers:
            return self._failed(job, reason)
        why = f"a worker cannot run it, and others are asked: {reason}"
        self.on_decline()
        return job.moved("queued", why, declined_by=tuple(sorted(declined)))

    def _failed(self, job: Job, reason: str) -> Job:
        waits, count = self.settings.retry_seconds, job.failures + 1
        if count > len(waits):
            return job.moved("parked", reason, failures=count)
        why = f"it failed ({count} of {len(waits) + 1}), and is tried again: {reason}"
        return self._later(job, why, waits[count - 1], failures=count, declined_by=())

    def _conclude(self, job: Job, after: Job | None) -> None:
        if after and after.reason:
            after = replace(after, reason=self.host.redact(after.reason))
            if after.reason != job.reason:
                self.tell(f"{job.id} is {after.state}: {after.reason}")
            if after.state == "parked" and job.automation and not self.records.is_called_off(job):
                self.host.automations.pause(job.automation, f"{job.id} is parked: {after.reason}")
        if after and after.state == "parked" and job.kind == "automation" and job.request:
            self._enter_failure(job.id, job.request, after.reason or "it failed")
        stored = self.records.move(job, after)
        if stored and stored.state == "cancelled" and self.host.log.find(job.id):
            self.host.jobs.stop(job.id)

    def _enter_failure(self, job_id: str, request: dict[str, Any], reason: str) -> None:
        """An automation that no worker could start has no run, so its journal would be silent."""
        if self.host.log.find(job_id) is None:
            with suppress(HermesError):  # its manifest may be what is missing
                self.host.automations.give_up(request, reason)


def cause(error: Exception) -> str:
    if isinstance(error, HermesError):
        return str(error)
    return f"{type(error).__name__}: {error}".partition("\n")[0]


def is_due(run: Run | None) -> bool:
    return run is None or run.interrupted or bool(run.ran_out) or run.status in ("queued", "failed")
