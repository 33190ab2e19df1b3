"""Time zones, by their IANA names."""

from contextlib import suppress
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

lazy import tzlocal

from hermes_hookspecs import InvalidInput


def zone_named(name: str) -> ZoneInfo:
    """Return the zone with this IANA name, in any letter case."""
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    if known := _names().get(name.strip().lower()):
        return ZoneInfo(known)
    raise InvalidInput("the time zone is unknown; use a name such as Europe/Berlin or UTC")


@cache
def _names() -> dict[str, str]:
    """Listing them opens some 600 files."""
    return {name.lower(): name for name in available_timezones()}


def machine_zone() -> str:
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (KeyError, ValueError) as error:
        raise InvalidInput("this machine's time zone has no name; set `timezone`") from error
