from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs.support.times import moment


@pytest.mark.parametrize(
    "written",
    [
        *("2024-01-31T09:30:00.000Z", " 2024-01-31t09:30:00z", "2024-01-31T06:30:00-03:00"),
        *("2024-01-31 09:30", 1706693400, 1706693400.0, 1706693400000, "1706693400.0"),
    ],
)
def test_iso_and_epoch_times_are_read(written):
    assert moment(written) == datetime(2024, 1, 31, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "written",
    [None, True, 0, -1, 1e30, 10**400, float("nan"), "", "soon", "0001-01-01T00:00+01:00", []],
    ids=lambda written: str(written)[:25],
)
def test_anything_else_is_no_time(written):
    assert moment(written) is None


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers() | st.floats() | st.datetimes().map(datetime.isoformat))
def test_a_time_is_always_in_utc(written):
    time = moment(written)
    assert time is None or time.tzinfo is UTC
