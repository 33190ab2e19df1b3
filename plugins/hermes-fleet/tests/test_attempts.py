"""What one attempt makes of a job."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from hermes_fleet.caps import Amount
from hermes_fleet.runner import MAX_DEATHS
from hermes_hookspecs import InvalidInput


def test_a_job_is_its_run_and_leaves_only_its_cost(hermes, rig, board):
    hermes.configure(models={"scripted/model": {"input_usd": 1.0, "output_usd": 10.0}})
    hermes.model.call("board_post", text="one").reply("Posted.")

    assert rig.attempt(id := rig.submit()) is None

    assert (rig.run(id).status, board.posts) == ("ok", ["one"])
    status = rig.fleet.status()
    assert (status.spend.spent, status.spend.reserved) == (Amount(0.0006, 240), Amount())
    assert status.employees["poster"].spent == status.spend.spent


def test_an_old_ticket_and_a_finished_run_start_nothing(hermes, rig):
    hermes.model.reply("Hello.")
    job = rig.job(rig.submit())
    rig.runner().attempt(job.id, "another")
    assert not hermes.model.requests

    rig.attempt(job.id)
    rig.records.jobs.update(job.id, lambda gone: job)  # as if its worker died before removing it

    assert (rig.attempt(job.id), len(hermes.model.requests)) == (None, 1)


def test_a_job_that_waits_holds_nothing_and_goes_on_once_approved(hermes, rig, board):
    hermes.employee("poster", connectors=["board"], permissions={"ask": ["board_post"]})
    hermes.model.call("board_post", text="one").reply("Posted.")
    assert rig.attempt(id := rig.submit()).state == "waiting"
    status = rig.fleet.status()
    assert ([each.id for each in status.approvals], status.queued) == ([id], 0)
    assert (status.running, status.spend.reserved) == ([], Amount())

    assert (hermes.host().approve(id).status, board.posts) == ("queued", [])

    assert (rig.attempt(id), board.posts) == (None, ["one"])
    assert rig.fleet.status().spend.spent.tokens == 240


def test_a_failure_is_tried_again_without_repeating_a_call_and_then_parked(hermes, rig, board):
    rig.set(retry_seconds=[30])
    hermes.model.call("board_post", text="one").fail(400).fail(400, "no credit").reply("Posted.")
    job = rig.attempt(id := rig.submit())
    assert (job.state, job.not_before - hermes.now.timestamp()) == ("queued", 30)

    rig.attempt(id)
    (parked,) = rig.fleet.status().parked
    assert (parked.id, "no credit" in parked.reason) == (id, True)

    rig.fleet.resume(id[:6])
    assert (rig.attempt(id), rig.run(id).status, board.posts) == (None, "ok", ["one"])


def test_a_fault_of_any_kind_is_a_failure_and_frees_the_reservation(rig, monkeypatch):
    rig.set(retry_seconds=[])
    runner = rig.runner()
    monkeypatch.setattr(runner.host, "start", lambda *args, **options: 1 / 0)
    job = rig.attempt(rig.submit(), runner)
    assert (job.state, job.reason) == ("parked", "ZeroDivisionError: division by zero")
    assert rig.records.books().reserved == {}


def test_a_job_that_kills_its_workers_is_parked(hermes, rig):
    rig.records.jobs.update(id := rig.submit(), lambda job: replace(job, deaths=MAX_DEATHS))
    assert (rig.attempt(id).state, rig.run(id)) == ("parked", None)


@pytest.mark.parametrize("lack", ["employee", "skill", "workspace", "model"])
def test_a_worker_that_lacks_something_leaves_the_job_to_another(hermes, rig, lack):
    hermes.model.reply("Hello.")
    skill = hermes.skill("posting", "Be brief.")
    file = hermes.employee("poster", skills=["posting"])
    folder = hermes.write("project/notes.txt", "").parent
    id = rig.fleet.submit("turn", {"employee": "poster", "goal": "Go.", "workspace": "project"}).id
    other = rig.runner()
    needed = {"employee": file, "skill": skill, "workspace": folder}
    path = needed.get(lack, hermes.home / "config.toml")

    hidden = path.rename(hermes.user_home / "hidden")
    job = rig.attempt(id)
    assert (job.state, job.failures, rig.run(id)) == ("queued", 0, None)
    assert lack in job.reason
    assert not rig.records.books().reserved

    hidden.rename(path)
    assert (rig.attempt(id, other), rig.run(id).status) == (None, "ok")


def test_a_job_that_no_worker_can_run_is_parked(hermes, rig):
    rig.set(retry_seconds=[])
    id = rig.submit()
    (hermes.home / "employees/poster.toml").unlink()
    job = rig.attempt(id)
    assert (job.state, "no employee 'poster'" in job.reason) == ("parked", True)


def test_a_spent_cap_holds_a_job_until_the_next_day(hermes, rig):
    rig.set(employees={"Poster": {"daily_tokens": 5000}})
    hermes.employee("other")
    hermes.model.reply("One.", usage=(4800, 100)).reply("Other.").reply("Two.")
    rig.attempt(rig.submit())

    job = rig.attempt(id := rig.submit())
    assert job.reason.startswith("the daily cap of 'poster' (5,000 tokens) has too little left")
    assert (rig.fleet.status().next[0].reason, rig.run(id)) == (job.reason, None)
    assert rig.attempt(rig.submit("other")) is None

    hermes.now += timedelta(days=1)
    assert (rig.attempt(id), rig.run(id).answer) == (None, "Two.")


@pytest.mark.parametrize("cap", [{"daily_tokens": 4000}, {"daily_usd": 0.004}])
def test_a_job_that_meets_the_cap_midway_goes_on_the_next_day(hermes, rig, board, cap):
    rig.set(**cap)
    hermes.configure(models={"scripted/model": {"input_usd": 1.0, "output_usd": 1.0}})
    hermes.model.reply(calls=[("board_post", {"text": "one"})], usage=(2500, 20)).reply("Posted.")
    job, caps = rig.attempt(id := rig.submit()), rig.runner().crew.caps
    assert (job.state, len(hermes.model.requests)) == ("held", 1)
    assert "too little" in rig.records.books().offer("poster", job.wants, caps, job.too_little)

    hermes.now += timedelta(days=1)

    assert (rig.attempt(id), rig.run(id).status, board.posts) == (None, "ok", ["one"])
    assert rig.fleet.status().spend.spent.tokens == 120


def test_a_job_that_meets_its_own_limit_is_finished(hermes, rig, board):
    keys = {"connectors": ["board"], "permissions": {"allow": ["board_post"]}}
    hermes.employee("poster", limits={"tokens": 4000}, **keys)
    hermes.model.reply(calls=[("board_post", {"text": "one"})], usage=(2500, 20))
    assert (rig.attempt(id := rig.submit()), rig.run(id).status) == (None, "stopped")


def test_workers_cannot_reserve_the_same_room(hermes, rig):
    rig.set(daily_usd=2.5)  # room for two turns of a dollar
    for _ in range(6):
        hermes.model.reply("Late.", delay=60)
    attempts = [(rig.submit(), rig.runner()) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        ends = [pool.submit(rig.attempt, *each) for each in attempts]
        rig.until(lambda: sum(end.done() for end in ends) + len(hermes.model.requests) == 6)
        status = rig.fleet.status()
        for id, runner in attempts:
            if stop := runner.running.get(id):
                stop.set()
    assert (len(status.running), status.queued, status.spend.reserved.usd) == (2, 4, 2)
    assert "running jobs have reserved" in status.next[0].reason


def test_the_strictest_workers_caps_hold_for_all(rig):
    rig.set(daily_usd=3, employees={"poster": {"daily_tokens": 900}})
    rig.runner()
    rig.set(daily_usd=50, employee_daily_usd=2, employees={"poster": {"daily_tokens": 1000}})
    caps = rig.runner().crew.caps
    assert (caps.fleet.usd, caps.of("poster"), caps.of("other").usd) == (3, Amount(2, 900), 2)


def test_a_cancelled_job_never_runs_and_one_that_waits_is_stopped(hermes, rig, board):
    hermes.employee("poster", connectors=["board"], permissions={"ask": ["board_post"]})
    hermes.model.call("board_post", text="one")
    rig.attempt(waiting := rig.submit())
    queued = rig.submit(goal="A private goal.", key="once")

    assert [rig.fleet.cancel(id) for id in (waiting, queued)] == [waiting, queued]

    assert rig.submit(key="once") == queued
    assert (rig.attempt(queued).state, rig.run(queued)) == ("cancelled", None)
    assert "private" not in repr(rig.job(queued))
    assert (rig.run(waiting).status, rig.fleet.status().queued) == ("stopped", 0)
    with pytest.raises(InvalidInput, match="it is cancelled"):
        rig.fleet.resume(queued)
