"""All that `hermes fleet` does."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event
from typing import Any

from hermes_hookspecs import HermesError, InvalidInput
from hermes_hookspecs.support.text import excerpt, well_formed
lazy from hermes_host import Host

from .caps import Caps
from .crew import hold_of
from .database import postgres_url
from .planning import anchored, plan
from .records import GOAL_LENGTH, Job, Records, id_for, token
from .settings import Settings
from .status import Status, status_of
from .triggers import Watch
lazy from .worker import Worker

MAX_REQUEST_BYTES = 1_000_000
MAX_QUEUED = 50_000


@dataclass(frozen=True)
class Submitted:
    id: str  # of the job, and of its run
    kind: str
    goal: str
    employee: str
    new: bool  # false: a job with its key was submitted before


@dataclass(frozen=True)
class Outlook:
    """What a worker takes on."""

    database: str
    paused: bool
    queued: int
    automations: list[str]
    triggers: list[str]
    caps: Caps


class Fleet:
    """The fleet that shares the host's ledger. Making one reads and writes nothing."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def submit(self, kind: str, request: Mapping[str, Any], *, key: str | None = None) -> Submitted:
        """Check a request as `Host.start` would, and queue it. The same `key` gives one job."""
        host, records, kind = self._host, self._records, kind.lower()
        if key is not None and not key.strip():  # an unset variable would make all jobs one
            raise InvalidInput("the key is empty; give one, or leave it out")
        brief = plan(host, kind, request)
        request = anchored(request, kind, brief)
        text = well_formed(json.dumps(request, ensure_ascii=False))
        if len(text.encode()) > MAX_REQUEST_BYTES:
            raise InvalidInput(f"the request is larger than {MAX_REQUEST_BYTES:,} bytes")
        if records.summary().queued >= MAX_QUEUED:
            raise HermesError(f"the queue is full, with {MAX_QUEUED:,} jobs")
        stored = host.redact.within(request)
        if json.dumps(stored, ensure_ascii=False) != text:
            host.warn("the request held a secret, which was redacted")
        id = token() if key is None else id_for(f"submission {key}")
        job = Job(id, kind, stored, excerpt(brief.goal, GOAL_LENGTH), brief.employee)
        if is_new := records.add(job, is_unique=key is None):
            records.publish_one_more(job)
        return Submitted(id, kind, job.goal, job.employee, is_new)

    def status(self) -> Status:
        """Return the workers, the queue, what waits for a person, and today's spend."""
        return status_of(self._host, self._records, self._settings.caps)

    def obstacle(self) -> str | None:
        """Say what keeps every job from starting, if anything does."""
        if self._records.control().paused:
            return "the fleet is paused; run `hermes fleet resume`"
        if not any(self._host.log.is_held(hold_of(id)) for id in self._records.members.all()):
            return "no worker is running; run `hermes fleet work --online`"
        return None

    def pause(self) -> None:
        """Interrupt the running jobs, and start no more. They go on after `resume`."""
        self._changed(paused=True)

    def resume(self, job_id: str | None = None) -> None:
        """End a pause or, given a job that is parked or has failed, try that again now."""
        if job_id is None:
            return self._changed(paused=False)
        job = self._job(job_id)
        is_resting = job.state == "queued" and job.failures and job.not_before > self._records.now()
        if not (job.state == "parked" or is_resting):
            raise InvalidInput(f"job {job.id} does not wait to be tried again: it is {job.state}")
        if self._records.is_called_off(job) and not self._host.log.find(job.id):
            raise InvalidInput(
                f"it is paused; first run `hermes automation activate {job.automation}`"
            )
        self._records.move(job, job.moved("queued", failures=0, deaths=0, declined_by=()))
        return self._changed()

    def cancel(self, job_id: str) -> str:
        """End a job for good, wherever it is. Return its whole id."""
        id, now = self._job(job_id).id, self._records.now()
        # It keeps its ticket, so that the attempt that holds its reservation still settles.
        ended: dict[str, Any] = {"state": "cancelled", "request": None, "goal": "", "reason": None}
        self._records.jobs.update(id, lambda job: job and replace(job, submitted=now, **ended))
        self._changed()
        if self._host.log.find(id):
            self._host.jobs.stop(id)
        return id

    def work(
        self,
        *,
        online: bool = False,
        stop: Event | None = None,
        hurry: Event | None = None,
        tell: Callable[[str], object] = lambda line: None,
    ) -> Outlook:
        """Say what a worker would take on or, with `online`, be one until `stop` is set.

        Running jobs may then finish, unless `hurry` is set too. `tell` hears what happens.
        """
        host, records, settings = self._host, self._records, self._settings
        watches = [self._watch(name) for name in settings.triggers]
        for name in settings.employees:
            try:
                host.employees.get(name)
            except InvalidInput as error:  # only a warning, as another worker may have it
                host.warn(f"the cap of '{name}' may bind nobody: {error}")
        if online:
            Worker(host, settings, self._url, tell).work(watches, stop or Event(), hurry or Event())
        summary = records.summarise(records.in_order())
        active = [id for id, each in host.automations.activations().items() if not each.paused]
        database = "Postgres" if self._url else str(host.home / "fleet.db")
        triggers = list(settings.triggers)
        return Outlook(database, summary.paused, summary.queued, active, triggers, settings.caps)

    @cached_property
    def _settings(self) -> Settings:
        settings: Settings = self._host.plugins.settings("command:fleet")
        return settings

    @cached_property
    def _records(self) -> Records:
        self._url = postgres_url(self._host)
        (records := Records(self._host)).control()  # refuses a later format
        return records

    def _watch(self, name: str) -> Watch:
        try:
            return Watch(self._host, self._records, name, self._settings.triggers[name])
        except HermesError as error:
            raise InvalidInput(
                f"{self._host.config_path}: the trigger '{name}': {error}"
            ) from error

    def _job(self, given: str) -> Job:
        """As with runs, the start of an id will do."""
        start = given.strip().lower()
        jobs = self._records.jobs.all() if len(start) >= 4 else {}
        if len(found := [job for id, job in jobs.items() if id.startswith(start)]) != 1:
            raise InvalidInput(f"there is no unfinished job '{given}'; see `hermes fleet status`")
        return found[0]

    def _changed(self, **control: bool) -> None:
        self._records.announce(**control)
        self._records.publish(self._records.in_order())
