"""Jobs from automations. A DBOS schedule says when to look; the automation says what is due."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from .records import Job, Records, id_for

if TYPE_CHECKING:
    from hermes_host import Host


@dataclass(frozen=True)
class Due:
    activation: str  # tells a later activation from this one
    at: datetime | None  # None: its schedule has ended
    job: str | None = None  # its last


class Ticks:
    """Any number of workers may do this at once: a due time has one job's id."""

    def __init__(self, host: Host, records: Records, tell: Callable[[str], object]) -> None:
        self._host = host
        self._records = records
        self._tell = tell
        self._shelf = host.log.shelf("fleet-due", Due)

    def fire(self) -> set[tuple[str, str]]:
        """Add one job for each automation that is due, however often it was. Return the crons."""
        now, known = self._host.clock(), self._shelf.all()
        active = {id: a for id, a in self._host.automations.activations().items() if not a.paused}
        has_added = False
        for id, activation in active.items():
            due = old = known.get(id)
            mark = f"{activation.when} {activation.digest}"
            if due is None or due.activation != mark:
                first = activation.next_after(datetime.fromisoformat(activation.when))
                due = Due(mark, first, old.job if old else None)
            if due.at and due.at <= now:
                job = self._add(id, activation.employee, due)
                due, has_added = replace(due, at=activation.next_after(now), job=job), True
            if due != old:
                self._swap(id, old, due)
        for id in known.keys() - active.keys():
            self._swap(id, known[id], None)
        if has_added:
            self._records.announce()
        return {(each.cron, each.timezone) for each in active.values()}

    def _add(self, id: str, employee: str, due: Due) -> str:
        last = self._records.jobs.get(due.job) if due.job else None
        if last and last.state not in ("parked", "cancelled"):
            self._tell(f"{id} skips a time, as its job {last.id} is not finished")
            return last.id
        request, job_id = {"id": id, "scheduled": True}, id_for(f"tick {id} {due.at}")
        self._records.add(Job(job_id, "automation", request, id, employee, automation=id))
        return job_id

    def _swap(self, id: str, old: Due | None, new: Due | None) -> None:
        self._shelf.update(id, lambda stored: new if stored == old else stored)
