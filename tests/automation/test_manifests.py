import os
import tomllib
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import InvalidInput

SAMPLES = Path(__file__).parents[3] / "shared/samples/codex-automations"
WEEKLY = {"cron": "0  9 * * MON", "goal": "Triage."}
DAILY = {"cron": "@daily", "goal": "Greet.", "timezone": "Asia/Tokyo", "needs_tools": False}


@pytest.fixture
def written(hermes):
    """Gives `ada` these schedules, and returns what becomes of her manifests."""

    def write(*schedules, **options):
        hermes.employee("ada", schedule=list(schedules))
        found = hermes.host().employees.schedule("ada", out=hermes.home / "automations", **options)
        return [each.outcome for each in found]

    return write


def test_each_schedule_gives_one_paused_manifest_and_nothing_is_written(hermes):
    hermes.employee("ada", schedule=[WEEKLY, DAILY])
    before = hermes.files()
    first, second = (tomllib.loads(each.text) for each in hermes.host().employees.schedule("ada"))
    assert first == {
        "version": 1,
        "id": "emp-ada-0",
        "name": "ada: Triage.",
        "employee": "ada",
        "prompt": "Triage.",
        "status": "PAUSED",
        "rrule": "0  9 * * MON",
        "cwds": [str(hermes.workspace)],
        "needs_tools": True,
    }
    assert (second["id"], second["timezone"]) == ("emp-ada-1", "Asia/Tokyo")
    assert hermes.host().automations.all() == []
    assert hermes.files() == before


@settings(max_examples=12)
@given(st.text(st.characters(codec="utf-8"), min_size=1).map(lambda text: f"a{text}z"))
def test_any_goal_is_read_back(hermes, written, goal):
    assert written({"cron": "@daily", "goal": goal})[0] != "kept"
    assert [each.prompt for each in hermes.host().automations.all()] == [goal]


def test_writing_again_keeps_the_journal_and_the_workspace(hermes, written, monkeypatch):
    assert written(WEEKLY, DAILY) == ["written", "written"]
    journal = hermes.write(hermes.home / "automations/emp-ada-0/memory.md", "Mine.")
    monkeypatch.chdir(hermes.user_home)
    assert written(WEEKLY | {"goal": "Sort."}, DAILY) == ["updated", "unchanged"]
    found = [(each.prompt, *each.cwds) for each in hermes.host().automations.all()]
    assert found == [("Sort.", str(hermes.workspace)), ("Greet.", str(hermes.workspace))]
    assert journal.read_text() == "Mine."
    assert written(WEEKLY, workspace=".") == ["updated", "gone"]
    assert hermes.host().automations.get("emp-ada-0").cwds == (str(hermes.user_home),)


@pytest.mark.parametrize(
    ("old", "new"), [("Triage.", "Mine."), ("version", "# Mine.\nversion"), ("version", "broken [")]
)
def test_a_persons_edit_is_kept_unless_forced(hermes, written, old, new):
    written(WEEKLY)
    path = hermes.home / "automations/emp-ada-0/automation.toml"
    path.write_text(edited := path.read_text().replace(old, new))
    assert (written(DAILY), path.read_text()) == (["kept"], edited)
    assert written(DAILY, force=True) == ["updated"]


def test_other_line_ends_and_a_byte_order_mark_are_no_edit(hermes, written):
    written(WEEKLY)
    path = hermes.home / "automations/emp-ada-0/automation.toml"
    hermes.write(path, "\ufeff" + path.read_text().replace("\n", "\r\n") + "\r\n")
    assert written(DAILY) == ["updated"]


def test_a_wrong_schedule_fails_the_check_and_writes_nothing(hermes, written):
    with pytest.raises(InvalidInput, match=r"ada.toml: schedule\[1\]: its cron has a bad hour"):
        written(WEEKLY, WEEKLY | {"cron": "0 24 * * *"}, DAILY | {"timezone": "Mars"})
    assert [each.level for each in hermes.host().employees.check("ada")] == ["error", "error"]
    assert not (hermes.home / "automations").exists()


def test_no_manifest_is_written_into_the_codex_apps_folder(hermes):
    hermes.employee("ada", schedule=[WEEKLY])
    with pytest.raises(InvalidInput, match="Codex"):
        hermes.host().employees.schedule("ada", out="~/.codex/automations")


@pytest.mark.skipif(not SAMPLES.exists(), reason="the samples are absent")
def test_the_codex_apps_manifests_are_read_and_none_fires(hermes):
    found = {each.id: each for each in hermes.host().automations.all(SAMPLES)}
    assert [each.status for each in found.values()] == ["PAUSED"] * 4
    friday = found["update-agents-md"]
    local = datetime.fromisoformat(friday.next_run).astimezone(ZoneInfo(friday.timezone))
    assert f"{local:%F %R}" == "2030-01-04 11:00"
    assert "its file says ACTIVE" in friday.reason


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"prompt": None}, "prompt is required"),
        ({"rrule": "FREQ=NEVER"}, "FREQ"),
        ({"timezone": "Mars"}, "time zone"),
        ({"version": 2}, "version = 1"),
        ({"cwds": "/tmp"}, "must be a list"),
        ({"timzone": "UTC"}, "did you mean 'timezone'"),
        ({"rrule": "FREQ=DAILY", "created_at": 10**18}, "created_at: it is no time"),
    ],
)
def test_a_bad_manifest_is_reported_and_hides_no_other(hermes, manifest, keys, cause):
    path = manifest("bad", **keys)
    manifest("good", employee=None, a_key_of_next_year=True)
    bad, good = hermes.host().automations.all()
    assert (bad.status, good.status, good.next_run) == ("broken", "PAUSED", "2030-01-02T09:00:00Z")
    assert bad.error.startswith(str(path))
    assert cause in bad.error
    with pytest.raises(InvalidInput, match=cause):
        hermes.host().start("automation", {"id": "bad"}, online=True)


def test_an_id_is_found_in_any_case_and_is_no_path(hermes, manifest):
    manifest("Nightly")
    manifest("beside", hermes.home)
    assert hermes.host().automations.get("NIGHTLY").id == "Nightly"
    for wrong in ("nightl", "../beside", "", "\0", "x" * 300):
        with pytest.raises(InvalidInput, match="there is no automation"):
            hermes.host().automations.get(wrong)


@pytest.mark.parametrize("created", [1893326400000, 1893326400.5, "1893326400000", "2029-12-30"])
def test_a_rule_without_a_start_counts_from_the_day_of_its_making(hermes, manifest, created):
    manifest(rrule="FREQ=DAILY;INTERVAL=10;BYHOUR=9", created_at=created)
    assert hermes.host().automations.get("nightly").next_run == "2030-01-09T09:00:00Z"


def test_a_listing_reads_the_folder_of_employees_once(hermes, manifest, monkeypatch):
    automations, listed, listdir = hermes.host().automations, [], os.listdir
    for name in "abc":
        hermes.employee(name)
        manifest(name, employee=name)
        automations.activate(name)
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    assert [each.status for each in automations.all()] == ["ACTIVE"] * 3
    assert listed.count(hermes.home / "employees") == 1
