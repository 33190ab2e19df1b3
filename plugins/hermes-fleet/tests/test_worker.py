"""A whole worker, with DBOS on SQLite."""

import os
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

from dbos import DBOS

from hermes_fleet import steward
from hermes_fleet.caps import Amount
from hermes_fleet.engine import open_database, workflow_id


def test_it_runs_submissions_decisions_ticks_and_events(hermes, rig, board, working):
    hermes.employee("asker", connectors=["board"], permissions={"ask": ["board_post"]})
    trigger = {"connector": "board", "event": "pinned", "goal": "Answer."}
    trigger |= {"workspace": str(hermes.workspace), "request": {"employee": "poster"}}
    rig.set(concurrency=1, poll_seconds=1, triggers={"pins": trigger})
    hermes.model.call("board_post", text="one")
    for answer in ("Second.", "Posted.", "Later.", "Later."):
        hermes.model.reply(answer)
    asking, second = rig.submit("asker"), rig.submit(goal="A private goal.")
    rig.activate()
    log, shelf = hermes.host().log, hermes.host().log.shelf("fleet", dict)

    with working():
        rig.until(lambda: rig.job(second) is None)  # in the one place, which `asking` has left
        hermes.host().approve(asking)
        rig.until(lambda: rig.job(asking) is None and board.polls)
        board.happen("pinned", "Look.")
        hermes.now += timedelta(days=1)
        rig.until(lambda: len(log.newest(status="ok")) == 4)
        rig.until(lambda: shelf.get("status")["queued"] == 0)
        (schedule,) = DBOS.list_schedules()
        tick = DBOS.trigger_schedule(schedule["schedule_name"])
        rig.records.announce()
        tick.get_result(polling_interval_sec=0.05)
        ((id, member),) = log.shelf("fleet-workers", dict).all().items()
        assert (member["pid"], log.is_held(f"worker-{id}")) == (os.getpid(), True)

    assert (schedule["schedule"], schedule["cron_timezone"]) == ("0 3 * * *", "UTC")
    assert (board.posts, len(log.newest()), hermes.warnings) == (["one"], 4, [])
    assert (rig.fleet.status().workers, rig.records.in_order()) == ([], [])
    assert stat.S_IMODE((hermes.home / "fleet.db").stat().st_mode) == 0o600
    with closing(sqlite3.connect(hermes.home / "fleet.db")) as database:
        dump = "\n".join(database.iterdump())
    assert (second in dump, "private" in dump, "pickle" in dump) == (True, False, False)


def test_pause_cancel_and_drain(hermes, rig, board, working):
    rig.set(concurrency=1)
    model = hermes.model.call("board_post", text="one").reply("Late.", delay=60)
    model.reply("Done.").reply("Done.").reply("Late.", delay=60).reply("Drained.", delay=0.5)
    with working():
        paused = rig.submit()
        rig.until(lambda: len(model.requests) == 2)
        rig.fleet.pause()
        held = rig.submit()
        rig.until(lambda: rig.run(paused).interrupted and rig.fleet.status().queued == 2)
        assert (rig.fleet.status().spend.reserved, rig.run(held)) == (Amount(), None)
        rig.fleet.resume()
        rig.until(lambda: not rig.records.in_order())  # either may go first
        assert (rig.run(paused).status, rig.run(held).status, board.posts) == ("ok", "ok", ["one"])

        cancelled = rig.submit()
        rig.until(lambda: len(model.requests) == 5)
        rig.fleet.cancel(cancelled)
        rig.until(lambda: rig.run(cancelled).reason == "a person stopped it")

        drained = rig.submit()
        rig.until(lambda: len(model.requests) == 6)
        left = rig.submit()
    assert (rig.run(drained).answer, rig.run(left)) == ("Drained.", None)
    assert [job.id for job in rig.fleet.status().next] == [left]


def claim(hermes, rig, job):
    """Queue a job with a workflow that DBOS has given to the worker, and then failed to start."""
    job, (worker,) = job.moved("queued"), rig.records.members.all()
    options = {"workflow_name": "job", "queue_name": "jobs", "workflow_id": workflow_id(job)}
    DBOS.enqueue_workflow_with_options(options | {"delay_seconds": 600}, job.id, job.ticket)
    with closing(sqlite3.connect(hermes.home / "fleet.db")) as database, database:
        database.execute("UPDATE workflow_status SET status = 'PENDING', executor_id = ?", [worker])
    rig.records.jobs.update(job.id, lambda old: job)


def test_held_and_neglected_jobs_go_on(hermes, rig, working, monkeypatch):
    monkeypatch.setattr(steward, "_AUDIT_SECONDS", 0.2)
    rig.set(daily_tokens=5000)  # each job reserves all that is left
    for _ in range(3):
        hermes.model.reply("Done.", usage=(2400, 50))
    hermes.model.reply("Late.", delay=60)
    for _ in range(3):
        rig.submit()
    with working() as worker:
        rig.until(lambda: [j for j in rig.fleet.status().next if "too little" in (j.reason or "")])
        assert rig.fleet.status().spend.spent.tokens == 4900
        rig.until(lambda: not DBOS.list_workflows())
        (held,) = rig.records.in_order()
        claim(hermes, rig, rig.records.move(held, held.moved("parked")))
        hermes.now += timedelta(days=1)
        rig.until(lambda: not rig.records.in_order())

        hurried = rig.submit()
        rig.until(lambda: len(hermes.model.requests) == 4)
        worker.hurry.set()
    assert (rig.run(hurried).interrupted, rig.job(hurried).state) == (True, "queued")


def test_a_dead_workers_job_is_taken_over_even_by_a_busy_one(hermes, rig, working):
    rig.set(takeover_seconds=8, concurrency=1)
    hermes.employee("writer", connectors=["workspace"], permissions={"allow": ["workspace_write"]})
    hermes.model.call("workspace_write", path="a.txt", content="A").reply("Late.", delay=60)
    hermes.model.reply("Long.", delay=60).reply("Written.")
    id = rig.submit("writer")
    command = [sys.executable, "-m", "hermes_host", "fleet", "work", "--online"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
        try:
            rig.until(lambda: len(hermes.model.requests) == 2)
        finally:
            first.kill()
    assert [each.state for each in rig.fleet.status().workers] == ["dead"]
    (hermes.workspace / "a.txt").unlink()

    long = rig.submit()

    with working() as worker:
        rig.until(lambda: len(hermes.model.requests) == 3)
        rig.until(lambda: any(each.missed for each in rig.records.members.all().values()))
        assert rig.run(id).interrupted
        hermes.now += timedelta(seconds=8)
        rig.until(lambda: rig.job(id) is None)
        worker.hurry.set()

    run, status = rig.run(id), rig.fleet.status()
    assert (run.answer, len(run.receipts), os.listdir(hermes.workspace)) == ("Written.", 1, [])
    assert (status.workers, status.spend.reserved) == ([], Amount())
    assert status.spend.spent == Amount.spent_by(run) + Amount.spent_by(rig.run(long))


def test_a_worker_whose_output_is_closed_works_and_drains(hermes, rig):
    hermes.model.reply("One.").reply("Two.", delay=2)
    command = [sys.executable, "-m", "hermes_host", "fleet", "work", "--online"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as worker:
        try:
            assert b"has joined" in worker.stderr.readline()
            worker.stderr.close()
            first = rig.submit()
            rig.until(lambda: rig.job(first) is None)
            second = rig.submit()
            rig.until(lambda: len(hermes.model.requests) == 2)
            worker.send_signal(signal.SIGINT)
            assert worker.wait(60) == 0
        finally:
            worker.kill()
    assert [rig.run(id).answer for id in (first, second)] == ["One.", "Two."]
    assert (rig.fleet.status().workers, rig.records.in_order()) == ([], [])


def test_a_job_finished_by_hand_leaves_no_words_that_forgetting_misses(hermes, rig, working):
    rig.set(retry_seconds=[])
    hermes.employee("poster", memory={"substores": ["episodic"]})
    hermes.model.fail(400).fail(400).reply("Noted.").reply("Noted.")
    rig.attempt(by_hand := rig.submit(goal="Quokkaberry."))
    rig.attempt(still_parked := rig.submit())
    hermes.host().jobs.resume(by_hand)
    rig.submit(goal="Narwhalberry.")

    with working():
        rig.until(lambda: [job.id for job in rig.records.in_order()] == [still_parked])
    hermes.host().memory.forget(agent="poster", write=True)

    assert (hermes.files_with("uokkaberry"), hermes.files_with("arwhalberry")) == ([], [])
    assert (rig.job(still_parked).state, len(hermes.model.requests)) == ("parked", 4)


def test_dbos_gets_real_transactions_on_sqlite(hermes):
    database = open_database(hermes.home, None)
    with database.connect() as connection:
        connection.exec_driver_sql("CREATE TABLE halves (half)")
        connection.exec_driver_sql("INSERT INTO halves VALUES (1)")
        connection.rollback()
        assert connection.exec_driver_sql("SELECT * FROM halves").all() == []
    database.dispose()
