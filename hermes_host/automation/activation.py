"""A person's consent that an automation fires, as it was when they gave it."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from hermes_hookspecs import InvalidInput

from .timetable import Timetable
lazy from ..employee.definition import Employee
lazy from .manifest import Manifest


@dataclass(frozen=True)
class Activation:
    """It lies in the ledger, and is all that a scheduler needs."""

    digest: str  # the manifest's, a dot, and the employee's
    rrule: str
    timezone: str
    cron: str  # fires at least whenever `rrule` does; `next_after` tells which ticks count
    employee: str
    when: str
    paused: str | None = None  # why, if it is
    folder: str | None = None  # if its manifest is not in the home
    created_at: int | None = None
    said_active: bool = False  # its file did
    version: int = 1

    def next_after(self, moment: datetime) -> datetime | None:
        """Return its first time after this one, in UTC, or None if it has ended."""
        return Timetable(self.rrule, self.timezone, self.created_at).next_after(moment)

    def lapse(self, manifest: Manifest, employee_digest: str) -> str | None:
        """Say what has changed since, if anything has."""
        of_manifest, _, of_employee = self.digest.partition(".")
        if of_manifest != manifest_digest(manifest):
            return "its prompt, schedule, workspace or employee is not the one that was activated"
        if of_employee != employee_digest:
            return f"'{self.employee}' or a delegate of it has changed since it was activated"
        if self.said_active and not manifest.says_active:
            return "its file has been paused since it was activated"
        return None


def manifest_digest(manifest: Manifest) -> str:
    return _digest(manifest.model_dump(exclude={"id", "name", "status"}, exclude_defaults=True))


def employee_digest(find: Callable[[str], Employee], reference: str) -> str:
    """It covers its delegates, who act for it. Comments and layout do not count."""
    team = [find(reference)]
    seen = {team[0].id}
    for member in team:
        for name in (name for name in member.delegates if name not in seen):
            seen.add(name)
            with suppress(InvalidInput):
                team.append(find(name))
    return _digest([(each.id, each.model_dump(exclude_defaults=True)) for each in team])


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
