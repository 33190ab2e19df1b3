"""Jobs from automations. A DBOS schedule says when to look; the automation says what is due."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from threading import Event
from typing import Any

from hermes_hookspecs import InvalidInput
lazy from hermes_host import Host

from .records import Job, Records, id_for


@dataclass(frozen=True)
class Due:
    activation: str  # tells a later activation from this one
    at: datetime | None  # None: its schedule has ended
    job: str | None = None  # its last


class Ticks:
    """Any number of workers may do this at once: a due time has one job's id."""

    def __init__(self, host: Host, records: Records, warn: Callable[[str], object]) -> None:
        self.rang = Event()  # on whichever worker DBOS chose
        self._host = host
        self._records = records
        self._warn = warn
        self._shelf = host.log.shelf("fleet-due", Due)

    def fire(self) -> set[tuple[str, str]]:
        """Add one job for each automation that is due, however often it was. Return the crons."""
        known, crons, has_fired = self._shelf.all(), set(), False
        for id, activation in self._host.automations.activations().items():
            if activation.paused:
                continue
            try:
                has_fired |= self._fire(id, activation, known.pop(id, None))
                crons.add((activation.cron, activation.timezone))
            except InvalidInput as error:  # such as a time zone that this machine does not know
                self._warn(f"the automation '{id}' cannot fire: {error}")
        for id, due in known.items():
            self._swap(id, due, None)
        if has_fired:
            self._records.announce()
        return crons

    def _fire(self, id: str, activation: Any, old: Due | None) -> bool:
        due, now, mark = old, self._host.clock(), f"{activation.when} {activation.digest}"
        if due is None or due.activation != mark:
            first = activation.next_after(datetime.fromisoformat(activation.when))
            due = Due(mark, first, old.job if old else None)
        if is_due := due.at is not None and due.at <= now:
            due = Due(mark, activation.next_after(now), self._add(id, activation.employee, due))
        if due != old:
            self._swap(id, old, due)
        return is_due

    def _add(self, id: str, employee: str, due: Due) -> str:
        last = self._records.jobs.get(due.job) if due.job else None
        if last and last.state not in ("parked", "cancelled"):
            self._warn(f"{id} skips a time, as its job {last.id} is not finished")
            return last.id
        request, job_id = {"id": id, "scheduled": True}, id_for(f"tick {id} {due.at}")
        self._records.add(Job(job_id, "automation", request, id, employee, automation=id))
        return job_id

    def _swap(self, id: str, old: Due | None, new: Due | None) -> None:
        self._shelf.update(id, lambda stored: new if stored == old else stored)
