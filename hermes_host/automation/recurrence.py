"""An iCalendar recurrence, as the Codex app writes them. dateutil does the counting."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from math import gcd
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr

from hermes_hookspecs import InvalidInput

from .zones import zone_named

_WEEKDAYS = ("SU", "MO", "TU", "WE", "TH", "FR", "SA")
_PERIODS = {
    "MINUTELY": timedelta(minutes=1),
    "HOURLY": timedelta(hours=1),
    "DAILY": timedelta(days=1),
    "WEEKLY": timedelta(weeks=1),
}
_STAMP = r"\d{8}(T\d{6}Z?)?"
_PARTS = {
    "FREQ": "|".join([*_PERIODS, "MONTHLY", "YEARLY"]),
    "INTERVAL": r"[1-9]\d{0,3}",
    "COUNT": r"[1-9]\d{0,3}",
    "UNTIL": _STAMP,
    "WKST": "|".join(_WEEKDAYS),
    "BYSECOND": "0?0",
    "BYMINUTE": r"[0-5]?\d",
    "BYHOUR": r"[01]?\d|2[0-3]",
    "BYDAY": rf"([+-]?[1-5])?({'|'.join(_WEEKDAYS)})",
    "BYMONTHDAY": r"-?(0?[1-9]|[12]\d|3[01])",
    "BYMONTH": r"0?[1-9]|1[0-2]",
    "BYSETPOS": r"-?[1-9]\d?",
}
_DTSTART = re.compile(rf'DTSTART(?:;VALUE=[\w-]+|;TZID="?([^:;"]+)"?)*:({_STAMP})\s+', re.I)
_A_MONDAY = datetime(2001, 1, 1)
# The calendar repeats every 400 years. dateutil looks for a time that never comes until the
# year 9999, so it is asked about years near that.
_AHEAD = timedelta(days=146_097 * 19)


class Recurrence:
    """Times on a wall clock, in whole minutes."""

    def __init__(self, text: str, zone: ZoneInfo, created: int | None) -> None:
        self.zone, text = zone, text.strip()
        try:
            day = datetime.fromtimestamp(created / 1000, zone) if created else _A_MONDAY
            self._start = datetime(day.year, day.month, day.day)
            if start := _DTSTART.match(text):
                name = "UTC" if start[2].upper().endswith("Z") else start[1]
                self.zone = zone_named(name) if name else zone
                self._start = datetime.fromisoformat(start[2].upper()).replace(
                    second=0, tzinfo=None
                )
            self._parts = _parts(text[start.end() if start else 0 :])
            self.until = self._end(self._parts.pop("UNTIL", None))
            self._interval = int(self._parts.get("INTERVAL", 1))
            self._from(self._start)
        except (ValueError, OverflowError) as error:
            raise InvalidInput(f"it names a time that cannot be: {error}") from None

    def after(self, wall: datetime) -> Iterator[datetime]:
        start = self._start if "COUNT" in self._parts else self._last_start(wall)
        with suppress(ValueError):  # its interval never meets its hours
            walls = (each - _AHEAD for each in self._from(start))
            yield from (each for each in walls if each > wall)

    @property
    def least_gap(self) -> timedelta | None:
        """The time between two runs, where that says more than `cron` does."""
        frequency, has_several = self._parts["FREQ"], "," in self._parts.get("BYMINUTE", "")
        is_paced = frequency == "MINUTELY" or (frequency == "HOURLY" and not has_several)
        return _PERIODS[frequency] * self._interval if is_paced else None

    @property
    def cron(self) -> str:
        """Five fields that hold all its times, and no others if cron can say so."""
        parts, start, frequency = self._parts, self._start, self._parts["FREQ"]
        minute = self._stepped(start.minute, 60) if frequency == "MINUTELY" else str(start.minute)
        hour = self._stepped(start.hour, 24) if frequency == "HOURLY" else str(start.hour)
        hour = "*" if frequency == "MINUTELY" else hour
        day = month = weekday = "*"
        if "BYMONTHDAY" in parts:  # cron would fire on these days and on the weekdays too
            day = "*" if "-" in parts["BYMONTHDAY"] else parts["BYMONTHDAY"]
        elif "BYDAY" in parts:
            weekday = _field((n for n, name in enumerate(_WEEKDAYS) if name in parts["BYDAY"]), 7)
        elif frequency == "WEEKLY":
            weekday = str(start.isoweekday() % 7)
        elif frequency in ("MONTHLY", "YEARLY"):
            day, month = str(start.day), str(start.month) if frequency == "YEARLY" else "*"
        minute, hour = parts.get("BYMINUTE", minute), parts.get("BYHOUR", hour)
        return " ".join([minute, hour, day, parts.get("BYMONTH", month), weekday])

    def _last_start(self, wall: datetime) -> datetime:
        """Move the start on by whole intervals, so that the past need not be counted."""
        start, frequency = self._start, self._parts["FREQ"]
        if frequency in _PERIODS:
            return max(start, wall - (wall - start) % (_PERIODS[frequency] * self._interval))
        step = self._interval * (12 if frequency == "YEARLY" else 1)
        months = max(0, 12 * (wall.year - start.year) + wall.month - start.month - 1)
        later = start + relativedelta(months=months - months % step)
        return later if later.day == start.day else start  # a rule may take its day from it

    def _stepped(self, first: int, size: int) -> str:
        step = gcd(self._interval, size)
        return _field(range(first % step, size, step), size)

    def _from(self, start: datetime) -> Iterable[datetime]:
        rule = ";".join(map("=".join, self._parts.items()))
        return rrulestr(rule, dtstart=start + _AHEAD)

    def _end(self, stamp: str | None) -> datetime | None:
        if stamp is None:
            return None
        end = datetime.fromisoformat(stamp if "T" in stamp else f"{stamp}T235959")
        return end if end.tzinfo is UTC else end.replace(tzinfo=self.zone)


def _parts(text: str) -> dict[str, str]:
    """dateutil takes values that never come, such as BYMONTH=13, so they are checked here."""
    parts: dict[str, str] = {}
    for part in filter(None, "".join(text.upper().split()).removeprefix("RRULE:").split(";")):
        name, _, value = part.partition("=")
        if name not in _PARTS or name in parts:
            raise InvalidInput(f"Hermes reads one RRULE, with each once of: {', '.join(_PARTS)}")
        values = value.split(",") if name.startswith("BY") else [value]
        if not all(re.fullmatch(_PARTS[name], each, re.ASCII) for each in values):
            raise InvalidInput(f"it has a {name} that is wrong, or that Hermes cannot keep to")
        parts[name] = value
    if "FREQ" not in parts:
        raise InvalidInput("it has no FREQ")
    if "COUNT" in parts and "UNTIL" in parts:
        raise InvalidInput("it has both COUNT and UNTIL")
    # With a short period, dateutil could search for minutes for a time that never comes.
    if parts["FREQ"] in _PERIODS and ("BYSETPOS" in parts or "-" in parts.get("BYMONTHDAY", "")):
        raise InvalidInput("BYSETPOS, or a BYMONTHDAY below 0, needs FREQ=MONTHLY or YEARLY")
    return parts


def _field(values: Iterable[int], size: int) -> str:
    listed = list(map(str, values))
    return "*" if len(listed) == size else ",".join(listed)
