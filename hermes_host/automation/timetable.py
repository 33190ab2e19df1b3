"""When a rule fires. Cron and RRULE both name times on a wall clock, which become moments here."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from math import ceil

from cronsim import CronSim, CronSimError

from hermes_hookspecs import InvalidInput

from .zones import zone_named
lazy from .recurrence import Recurrence

MAX_RULE_LENGTH = 1_000

_MINUTE = timedelta(minutes=1)
_ANY_TIME = datetime(2001, 1, 1)
_SMALL_HOURS = {23, 0, 1, 2, 3}  # those that some zone repeats
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Timetable:
    """A rule in a time zone. Making one raises `InvalidInput` if either is wrong.

    `created`, in milliseconds since 1970, anchors an RRULE that has no DTSTART.
    """

    def __init__(self, rule: str, timezone: str, created: int | None = None) -> None:
        if len(rule) > MAX_RULE_LENGTH:
            raise InvalidInput(f"it is longer than the limit of {MAX_RULE_LENGTH:,} characters")
        self.zone = zone_named(timezone)
        self._recurrence = None
        if "=" in rule:
            self._recurrence = Recurrence(rule, self.zone, created)
            self.zone, rule = self._recurrence.zone, self._recurrence.cron
        self._fields = _NICKNAMES.get(rule.strip().lower(), rule).split()
        if len(self._fields) != 5:
            raise InvalidInput('cron has five fields, such as "0 9 * * 1" for Mondays at nine')
        self._cron_after = partial(CronSim, " ".join(self._fields))
        try:
            self._parsed = self._cron_after(_ANY_TIME)
        except CronSimError as error:
            raise InvalidInput(f"its cron has a {str(error).lower()}") from None
        self._keeps_pace = any(field.startswith("*") for field in self._fields[:2])

    @property
    def cron(self) -> str:
        """Five fields that fire at least at each of its times, in any scheduler's dialect."""
        minute, hour, day, month, weekday = self._fields
        if "L" in day.upper() or any(isinstance(each, tuple) for each in self._parsed.weekdays):
            day = weekday = "*"
        elif "/" in weekday:  # dialects differ on whether a step reaches 7
            weekday = ",".join(sorted(map(str, self._parsed.weekdays)))
        return " ".join([minute, hour, day, month, weekday])

    def next_after(self, moment: datetime) -> datetime | None:
        """Return its first time after this one, in UTC, or None if it has ended."""
        local = moment.astimezone(self.zone).replace(tzinfo=None)
        # Within an hour that repeats, an earlier time on the clock may be still to come.
        repeated = self._utc(local, fold=1) - self._utc(local, fold=0)
        later: list[datetime] = []
        for wall in self._walls_after(local - repeated):
            moments = self._moments(wall)
            later += [each for each in moments if each > moment]
            if moments and moments[0] > moment:
                break
        first = min(later, default=None)
        until = self._recurrence and self._recurrence.until
        return None if first and until and first > until else first

    def upcoming(self, moment: datetime) -> Iterator[datetime]:
        while following := self.next_after(moment):
            yield (moment := following)

    def most_in_a_day(self, year: int) -> int:
        """Return a bound on its runs in one of its zone's days, even one of 25 hours."""
        hours, minutes = len(self._parsed.hours), len(self._parsed.minutes)
        offsets = {self.zone.utcoffset(datetime(year, month, 1)) for month in range(1, 13)}
        repeats = self._keeps_pace and len(offsets) > 1 and bool(self._parsed.hours & _SMALL_HOURS)
        most = hours * minutes
        if self._recurrence and (gap := self._recurrence.least_gap):
            most = min(most, ceil(timedelta(days=1) / gap))
        return most + minutes * repeats

    def _walls_after(self, wall: datetime) -> Iterator[datetime]:
        return self._recurrence.after(wall) if self._recurrence else self._cron_after(wall)

    def _moments(self, wall: datetime) -> list[datetime]:
        """As in Debian's cron, a set time fires once when the clocks change; `*` keeps its pace."""
        first, second = self._utc(wall, fold=0), self._utc(wall, fold=1)
        if first > second:  # the clocks skip it
            return [] if self._keeps_pace else self._moments(wall + _MINUTE)
        return [first, second] if self._keeps_pace else [first]

    def _utc(self, wall: datetime, fold: int) -> datetime:
        return wall.replace(tzinfo=self.zone, fold=fold).astimezone(UTC)
