"""Times as other tools write them."""

import re
from datetime import UTC, datetime

_MILLISECONDS_FROM = 1e11  # as seconds this is the year 5138; as milliseconds, 1973


def moment(written: object) -> datetime | None:
    """Read ISO 8601, or seconds or milliseconds since 1970. Return None for anything else.

    A time without a zone is taken as UTC, so that it reads the same on every machine.
    """
    if isinstance(written, str) and re.fullmatch(r"\d{9,13}(\.\d+)?", written):
        written = float(written)
    try:
        if isinstance(written, str):
            time = datetime.fromisoformat(written.strip().upper())
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        if isinstance(written, int | float) and written > 0 and written is not True:
            seconds = written / 1000 if written > _MILLISECONDS_FROM else written
            return datetime.fromtimestamp(seconds, UTC)
    except ValueError, OverflowError, OSError:
        pass
    return None
