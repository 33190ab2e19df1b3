"""Reads a time in any spelling that has one meaning."""

import re
from datetime import UTC, datetime

lazy from dateutil.parser import parse

from hermes_hookspecs.support.times import moment

_EPOCH = re.compile(r"(?:[0-9]{9}|[0-9]{10}((?:[0-9]{3}){0,3}))(?:\.[0-9]+)?")  # to nanoseconds
_PACKED_DATE = re.compile(r"(?:19|20)[0-9]{6}(?:[0-9]{4}|[0-9]{6})?")  # 20240131, with 0930 or not
_YEAR = re.compile(r"[0-9]{4}")
# dateutil reads GMT+1 as POSIX does, an hour behind; people and JavaScript mean an hour ahead.
_AROUND_AN_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-])|(?<=[0-9]{4}) \([^()]*\)$")
_LONGEST = 100
_ADVICE = "write it as 2024-01-31T09:30:00Z"


def time_of(written: object) -> datetime | None:
    """Return None if no time is given. Raise `ValueError` rather than guess."""
    if written is None or not (text := str(written).strip()):
        return None
    if epoch := _EPOCH.fullmatch(text):
        time = moment(float(text) / 10 ** len(epoch[1] or ""))
    elif _PACKED_DATE.fullmatch(text):
        time = moment(f"{text[:8]}T{text[8:]:0<6}")
    elif isinstance(written, str) and not text.isdecimal() and len(text) <= _LONGEST:
        time = moment(text) or _spelled_out(text)
    else:
        time = None
    if time is None:
        raise ValueError(f"its timestamp cannot be read; {_ADVICE}")
    return time


def _spelled_out(text: str) -> datetime | None:
    """Read it in two ways that differ in every assumption. They agree if none was needed."""
    if not (year := _YEAR.search(text)):
        return None
    text = _AROUND_AN_OFFSET.sub("", text)
    try:
        one, other = (
            parse(text, default=default, dayfirst=dayfirst, tzinfos=_offset).astimezone(UTC)
            for default, dayfirst in [
                (datetime(2000, 1, 1), False),
                (datetime(2004, 3, 3), year.start() > 0),  # nobody writes year, day, month
            ]
        )
    except LookupError as error:
        raise ValueError(f"its timestamp has an ambiguous zone; {_ADVICE}") from error
    except ValueError, ArithmeticError:
        return None
    if one != other:
        raise ValueError(f"its timestamp is ambiguous; {_ADVICE}")
    return one


def _offset(zone: str | None, seconds: int | None) -> int:
    if zone and seconds is None:  # CST and IST each name three zones
        raise LookupError(zone)
    return seconds or 0
