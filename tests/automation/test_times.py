from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import InvalidInput
from hermes_host.automation.timetable import Timetable


def times(rule, after, count=3, zone="Europe/Berlin"):
    found = Timetable(rule, zone).upcoming(datetime.fromisoformat(f"{after}Z"))
    return " ".join(f"{each:%m-%dT%H:%M}" for each in islice(found, count))


# In 2030, Berlin skips 02:00 to 03:00 on March 31, and repeats it on October 27.
@pytest.mark.parametrize("rule", ["30 2 * * *", "FREQ=DAILY;BYHOUR=2;BYMINUTE=30"])
def test_a_set_time_fires_once_when_the_clocks_change(rule):
    assert times(rule, "2030-03-30T00:00") == "03-30T01:30 03-31T01:00 04-01T00:30"
    assert times(rule, "2030-10-26T00:00") == "10-26T00:30 10-27T00:30 10-28T01:30"
    assert times(rule, "2030-10-27T01:10", 1) == "10-28T01:30"


@pytest.mark.parametrize("rule", ["*/30 * * * *", "RRULE:FREQ=MINUTELY;INTERVAL=30"])
@pytest.mark.parametrize("day", ["03-31", "10-27"])
def test_a_pace_is_kept_when_the_clocks_change(rule, day):
    expected = " ".join(f"{day}T{time}" for time in ["00:30", "01:00", "01:30", "02:00"])
    assert times(rule, f"2030-{day}T00:00", 4) == expected


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("@Daily", "01-01T23:00 01-02T23:00 01-03T23:00"),
        (" 0  9 * * mon ", "01-07T08:00 01-14T08:00 01-21T08:00"),
        ("rrule:freq=weekly; byday=fr; byhour=11;", "01-04T10:00 01-11T10:00 01-18T10:00"),
        ("FREQ=MONTHLY;BYDAY=MO,FR;BYSETPOS=-1;BYHOUR=9", "01-28T08:00 02-25T08:00 03-29T08:00"),
        ("DTSTART:20300102T090000Z\r\nRRULE:FREQ=DAILY;COUNT=2", "01-02T09:00 01-03T09:00"),
        ("DTSTART;TZID=Asia/Tokyo:20200101T090000\nFREQ=DAILY;UNTIL=20300102", "01-02T00:00"),
        ("FREQ=DAILY;BYHOUR=9;UNTIL=20300102T080000Z", "01-01T08:00 01-02T08:00"),
        ("DTSTART:20300101T090000\nRRULE:FREQ=DAILY;INTERVAL=7;BYDAY=MO", ""),
    ],
)
def test_rules_as_people_write_them(rule, expected):
    assert times(rule, "2030-01-01T00:00", zone="europe/berlin") == expected


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("0 25 * * *", "bad hour"),
        ("0 0 30 2 *", "bad day-of-month"),
        ("* * * * * *", "five fields"),
        ("every day", "five fields"),
        ("FREQ=SECONDLY", "FREQ"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL"),
        ("FREQ=DAILY;BYMONTH=13", "BYMONTH"),
        ("BYHOUR=9", "no FREQ"),
        ("FREQ=DAILY\nEXDATE:20300101", "FREQ"),
        ("FREQ=MINUTELY;BYSETPOS=2", "BYSETPOS"),
        ("FREQ=HOURLY;INTERVAL=2;BYHOUR=9", "cannot be"),
        ("DTSTART:20301301\nFREQ=DAILY", "cannot be"),
        ("DTSTART;TZID=../x:20300101\nFREQ=DAILY", "time zone is unknown"),
        ("1," * 600, "limit"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_cause(rule, cause):
    with pytest.raises(InvalidInput, match=cause):
        Timetable(rule, "UTC")


@pytest.mark.parametrize(
    ("rule", "zone", "cron", "most"),
    [
        ("0 9 * * 1", "Europe/Berlin", "0 9 * * 1", 1),
        ("@hourly", "UTC", "0 * * * *", 24),
        ("@hourly", "Europe/Berlin", "0 * * * *", 25),
        ("0 9 * * 3/2", "UTC", "0 9 * * 3,5,7", 1),
        ("0 9 LW * *", "UTC", "0 9 * * *", 1),
        ("FREQ=WEEKLY;BYHOUR=9;BYMINUTE=0;BYDAY=SU,MO,TU,WE,TH,FR,SA", "UTC", "0 9 * * *", 1),
        ("FREQ=WEEKLY;BYHOUR=9,17;BYDAY=MO,FR", "UTC", "0 9,17 * * 1,5", 2),
        ("FREQ=HOURLY;INTERVAL=6", "UTC", "0 0,6,12,18 * * *", 4),
        ("FREQ=MINUTELY;INTERVAL=45", "UTC", "0,15,30,45 * * * *", 32),
    ],
)
def test_its_cron_and_the_most_runs_in_a_day(rule, zone, cron, most):
    timetable = Timetable(rule, zone)
    assert (timetable.cron, timetable.most_in_a_day(2030)) == (cron, most)


def parts(*choices):
    return st.sampled_from(["", *choices])


RRULES = st.tuples(
    st.sampled_from(["FREQ=MINUTELY", "FREQ=HOURLY", "FREQ=DAILY", "FREQ=WEEKLY", "FREQ=MONTHLY"]),
    parts(";INTERVAL=11", ";INTERVAL=13"),
    parts(";BYDAY=SU", ";BYDAY=MO,SA"),
    parts(";BYHOUR=2", ";BYHOUR=1,2,3"),
    parts(";BYMINUTE=30", ";BYMINUTE=0,45"),
).map("".join)
CRONS = st.tuples(
    st.sampled_from(["0", "30", "*/20", "5-55/25"]),
    st.sampled_from(["*", "2", "1-3", "*/2", "0", "23"]),
    st.sampled_from(["* * *", "* * 7", "L * *", "*/2 * SUN", "27,31 * 1", "* * 0L", "* * 0#2"]),
).map(" ".join)
# Each is some hours before its clocks change.
EVES = [
    ("Europe/Berlin", "2030-03-30T22:00Z"),
    ("Europe/Berlin", "2030-10-26T22:00Z"),
    ("America/New_York", "2030-03-10T04:00Z"),
    ("America/New_York", "2030-11-03T04:00Z"),
    ("America/Santiago", "2030-04-07T01:00Z"),
    ("America/Santiago", "2030-09-08T01:00Z"),
]


@settings(max_examples=60)
@given(RRULES, st.integers(0, 20_000))
def test_skipping_ahead_gives_the_times_that_counting_gives(rule, minutes):
    rule = f"DTSTART:20300102T031500Z\nRRULE:{rule}"
    moment = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(minutes=minutes)
    counted = list(islice(rrulestr(rule).xafter(moment), 3))
    assert list(islice(Timetable(rule, "UTC").upcoming(moment), 3)) == counted


@settings(max_examples=70)
@given(RRULES | CRONS, st.sampled_from(EVES))
def test_the_fleets_scheduler_ticks_at_each_time_and_no_day_has_more_than_the_most(rule, eve):
    croniter = pytest.importorskip("croniter").croniter
    timetable, start = Timetable(rule, eve[0]), datetime.fromisoformat(eve[1])
    end = start + timedelta(hours=5 if timetable.cron.startswith("* ") else 24)
    ours = list(takewhile(lambda each: each < end, timetable.upcoming(start)))
    ticks = croniter(timetable.cron, start.astimezone(ZoneInfo(eve[0]))).all_next(datetime)
    assert set(ours) <= {each.astimezone(UTC) for each in takewhile(lambda t: t < end, ticks)}
    days = Counter(each.astimezone(timetable.zone).date() for each in ours)
    assert max(days.values(), default=0) <= timetable.most_in_a_day(2030)


@pytest.mark.parametrize("start", ["20200229", "20210131", "20190615", "20350101"])
@pytest.mark.parametrize("rule", ["MONTHLY", "MONTHLY;INTERVAL=5;BYDAY=-1FR", "YEARLY;INTERVAL=3"])
def test_skipping_months_keeps_the_day(start, rule):
    rule = f"DTSTART:{start}T090000Z\nRRULE:FREQ={rule}"
    for month in range(1, 13):
        moment = datetime(2030, month, 10, tzinfo=UTC)
        assert Timetable(rule, "UTC").next_after(moment) == rrulestr(rule).after(moment)
