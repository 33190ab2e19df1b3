import subprocess
import sys

import pytest

from hermes_fleet import fleet
from hermes_fleet.caps import Amount, Reservation
from hermes_hookspecs import HermesError, InvalidInput
from hermes_hookspecs.testing.contracts import CommandContract


class TestContract(CommandContract):
    @pytest.fixture
    def plugin(self):
        return "command:fleet"


def test_submit_and_status(hermes, rig):
    options = ["--goal", "-", "--set", "memory-write=false", "--json"]
    job = hermes.command("fleet", "submit", "poster", *options, stdin="Post\x1b[2J it.").json

    assert rig.job(job["id"]).request == {
        "employee": "poster",
        "goal": "Post\x1b[2J it.",
        "memory_write": False,
        "workspace": str(hermes.workspace),
    }
    shown = hermes.command("fleet", "status").stdout
    assert f"Queued: 1\n  {job['id']}      turn  poster  Post\\x1b[2J it.\n" in shown
    assert "$0.0000 of $25, 0 of 50,000,000 tokens" in shown


def test_only_a_worker_imports_dbos(rig):
    code = "import sys, hermes_fleet.command, hermes_host; hermes_fleet.Fleet(hermes_host.Host())"
    code += ".submit('turn', {'employee': 'poster', 'goal': 'Go.'}); print('dbos' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"False\n"


def test_a_preview_and_a_status_write_nothing(hermes, rig):
    before = hermes.files()
    outlook, status = rig.fleet.work(), rig.fleet.status()
    assert (outlook.queued, outlook.caps.fleet.usd, status.workers) == (0, 25, [])
    assert hermes.files() == before


def test_what_is_published_for_other_programs(hermes, rig):
    ids = [rig.submit(key=f"key {number % 12}") for number in range(14)]
    shelf = hermes.host().log.shelf("fleet", dict)
    status = shelf.get("status")
    assert (status["queued"], ids[12:], len(status["next"])) == (12, ids[:2], 10)
    first = {"id": ids[0], "kind": "turn", "goal": "Post.", "employee": "poster", "reason": None}
    assert (status["next"][0], status["paused"], status["parked"]) == (first, False, [])

    rig.fleet.pause()
    rig.fleet.cancel(ids[3])

    assert (shelf.get("status")["paused"], shelf.get("status")["queued"]) == (True, 11)


def test_a_request_is_stored_without_secrets_or_relative_paths(hermes, rig):
    hermes.write("own.toml", '[soul]\nidentity = "You help."')
    secret = "sk-ant-api03-" + "aB3" * 31
    job = rig.job(rig.submit("own.toml", f"Use {secret}."))
    assert job.request["employee"] == str(hermes.workspace / "own.toml")
    assert (hermes.files_with(secret), len(hermes.warnings)) == ([], 1)


def test_limits(rig, monkeypatch):
    with pytest.raises(InvalidInput, match="larger than 1,000,000 bytes"):
        rig.submit(goal="word " * 200_001)
    monkeypatch.setattr(fleet, "MAX_QUEUED", 1)
    rig.submit()
    with pytest.raises(HermesError, match="the queue is full"):
        rig.submit()


@pytest.mark.parametrize(
    "keys",
    [
        {"ledger": "postgres"},
        {"substore": "postgres"},
        {"ledgers": {"postgres": {"url_env": "FLEET_URL"}}},
    ],
)
def test_settings_that_share_only_a_part_are_refused(hermes, rig, keys):
    hermes.configure(**keys)
    with pytest.raises(InvalidInput, match='set ledger = "postgres" and substore = "postgres"'):
        rig.fleet.work(online=True)


@pytest.mark.parametrize("cap", [float("inf"), float("nan"), 0, -1])
def test_a_cap_is_finite(rig, cap):
    rig.set(daily_usd=cap)
    with pytest.raises(InvalidInput, match=r"config\.toml: commands\.fleet\.daily_usd"):
        rig.fleet.work()


def test_a_later_format_is_refused(hermes, rig):
    hermes.host().log.shelf("fleet-control", dict).update("control", lambda old: {"version": 2})
    with pytest.raises(HermesError, match="have format 2"):
        rig.fleet.status()


@pytest.mark.parametrize("key", ["", " "])
def test_an_empty_key_is_refused(rig, key):
    with pytest.raises(InvalidInput, match="the key is empty"):
        rig.submit(key=key)


def test_a_stray_byte_is_not_called_a_secret(hermes, rig):
    job = rig.job(rig.submit(goal="Caf\udce9."))
    assert (job.request["goal"], hermes.warnings) == ("Caf\ufffd.", [])


def test_a_cap_for_a_misspelt_employee_is_reported(hermes, rig):
    rig.set(employees={"postre": {"daily_usd": 1}, "poster": {"daily_usd": 1}})
    rig.fleet.work()
    (warning,) = hermes.warnings
    assert warning.startswith("the cap of 'postre' may bind nobody: there is no employee")


def test_a_dead_workers_job_is_shown_as_such_until_it_is_cancelled(hermes, rig):
    id = rig.submit()
    rig.runner().crew.report(jobs=(id,))  # it holds no lock
    reservation = Reservation("poster", Amount(1, 10))
    rig.records.keep_books(lambda books: books.reserved.update({id: reservation}))
    shown = hermes.command("fleet", "status").stdout
    assert ("its worker is dead" in shown, "To start one" in shown) == (True, True)

    rig.fleet.cancel(id)

    assert rig.fleet.status().running == []
