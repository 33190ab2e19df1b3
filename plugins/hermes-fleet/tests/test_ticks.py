"""Automations become jobs."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from hermes_fleet.ticks import Ticks
from hermes_hookspecs import InvalidInput


@pytest.fixture
def fire(hermes, rig):
    """Looks as two workers would, and returns the jobs that were added."""

    def look(at=None):
        hermes.now, before = at or hermes.now, rig.records.jobs.all()
        for _ in range(2):
            Ticks(hermes.host(), rig.records, rig.told.append).fire()
        return [id for id in rig.records.jobs.all() if id not in before]

    return look


def test_one_job_for_a_tick_and_one_after_any_downtime(hermes, rig, fire):
    hermes.model.reply("One.").reply("Two.")
    rig.activate()
    assert fire(datetime(2030, 1, 2, 2, 59, 59, tzinfo=UTC)) == []

    (first,) = fire(datetime(2030, 1, 2, 3, tzinfo=UTC))
    assert (rig.attempt(first), rig.run(first).subject, fire()) == (None, "nightly", [])

    (second,) = fire(datetime(2030, 3, 1, 12, tzinfo=UTC))
    assert (rig.attempt(second), fire()) == (None, [])
    assert [each.excerpt for each in hermes.host().automations.journal("nightly")] == [
        "Two.",
        "One.",
    ]


def test_a_tick_is_skipped_while_the_last_is_unfinished(hermes, rig, fire):
    rig.activate()
    (first,) = fire(hermes.now + timedelta(days=1))
    assert fire(hermes.now + timedelta(days=1)) == []
    assert rig.told == [f"nightly skips a time, as its job {first} is not finished"]


def test_a_tick_waits_for_a_run_that_was_started_by_hand(hermes, rig, fire):
    hermes.model.reply("Hello.")
    rig.activate()
    (id,) = fire(hermes.now + timedelta(days=1))
    with hermes.host().log.hold("automation nightly"):
        job = rig.attempt(id)
    assert (job.failures, job.reason) == (0, "the automation 'nightly' is running already")
    assert rig.attempt(id) is None


@pytest.mark.parametrize(
    ("start", "rrule", "expected"),
    [
        ("2030-03-09", "30 2 * * *", ["09 07:30", "10 07:00", "11 06:30"]),  # 02:30 is skipped
        ("2030-11-02", "30 1 * * *", ["02 05:30", "03 05:30", "04 06:30"]),  # 01:30 comes twice
        ("2030-03-09", "FREQ=DAILY;BYHOUR=9;BYMINUTE=0", ["09 14:00", "10 13:00", "11 13:00"]),
    ],
)
def test_daylight_saving(hermes, rig, start, rrule, expected):
    hermes.now, fired = datetime.fromisoformat(f"{start}T00:00Z"), []
    rig.activate(rrule=rrule, timezone="America/New_York")
    ticks = Ticks(hermes.host(), records := rig.records, rig.told.append)
    for _ in range(3 * 48):
        hermes.now += timedelta(minutes=30)
        ticks.fire()
        for job in records.in_order():
            fired.append(f"{hermes.now:%d %H:%M}")
            records.move(job, None)
    assert fired == expected


def test_a_paused_automation_neither_fires_nor_catches_up(hermes, rig, fire):
    rig.activate()
    (id,) = fire(hermes.now + timedelta(days=1))
    hermes.host().automations.pause("nightly")

    assert (rig.attempt(id), rig.run(id)) == (None, None)
    assert fire(hermes.now + timedelta(days=9)) == []
    rig.activate()
    assert fire() == []


def test_a_parked_job_pauses_its_automation_with_the_reason(hermes, rig, fire):
    rig.set(retry_seconds=[0])
    hermes.model.fail(400).fail(400, "no credit").reply("Hello.")
    rig.activate()
    (id,) = fire(hermes.now + timedelta(days=1))

    assert [rig.attempt(id).state for _ in range(2)] == ["queued", "parked"]

    automation = hermes.host().automations.get("nightly")
    assert (automation.status, "no credit" in automation.reason) == ("PAUSED", True)
    rig.fleet.resume(id)
    assert rig.attempt(id) is None
    journal = (hermes.home / "automations/nightly/memory.md").read_text()
    assert (journal.count("## Run"), "Hello." in journal) == (1, True)


@pytest.mark.parametrize("lack", ["has changed since it was activated", "no model is chosen"])
def test_an_automation_is_not_taken_where_it_cannot_run_as_activated(hermes, rig, fire, lack):
    rig.activate()
    (id,) = fire(hermes.now + timedelta(days=1))
    if "changed" in lack:
        hermes.employee("poster", limits={"usd": 100})
    assert (lack in rig.attempt(id).reason, rig.run(id)) == (True, None)


def test_one_that_was_parked_before_it_began_needs_activating_first(hermes, rig, fire):
    rig.set(retry_seconds=[])
    rig.activate()
    (id,) = fire(hermes.now + timedelta(days=1))
    assert rig.attempt(id).state == "parked"
    with pytest.raises(InvalidInput, match="hermes automation activate nightly"):
        rig.fleet.resume(id)
    journal = (hermes.home / "automations/nightly/memory.md").read_text()
    assert (journal.count("## Run"), "no model is chosen" in journal) == (1, True)


def test_one_that_cannot_fire_here_hides_no_other(hermes, rig, fire):
    rig.activate("far")
    rig.activate("near")
    hermes.host().automations.shelf.update("far", lambda old: replace(old, timezone="Mars/Base"))
    (id,) = fire(hermes.now + timedelta(days=1))
    assert (rig.job(id).automation, "'far' cannot fire" in rig.told[0]) == ("near", True)
