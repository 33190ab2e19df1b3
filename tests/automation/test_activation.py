from datetime import timedelta

import pytest

from hermes_hookspecs import InvalidInput, Unavailable

SCHEDULED = {"id": "nightly", "scheduled": True}


def status(hermes):
    return hermes.host().automations.get("nightly").status


def test_activating_shows_the_next_times_and_the_most_that_a_day_can_cost(hermes, manifest):
    soul = {"model_preferences": ["anthropic/claude-sonnet-4-5"]}
    hermes.employee("scout", soul=soul, limits={"usd": 0.25, "tokens": 1000})
    path = manifest(rrule="0 9,17 * * *", timezone="Europe/Berlin")
    before = path.read_bytes()
    done = hermes.host().automations.activate("nightly")
    assert done.next_runs[:2] == ["2030-01-01T16:00:00Z", "2030-01-02T08:00:00Z"]
    assert (done.runs_a_day, done.usd_a_day, done.tokens_a_day) == (2, 0.5, 2000)
    assert (done.automation.status, path.read_bytes()) == ("ACTIVE", before)
    path.unlink()
    activation = hermes.host().automations.activations()["nightly"]
    assert activation.next_after(hermes.now) == hermes.now + timedelta(hours=7)


def test_an_unknown_price_is_not_passed_off_as_a_bound(hermes, nightly):
    assert hermes.model
    assert hermes.host().automations.activate("nightly").usd_a_day is None


def test_only_activating_makes_one_fire(hermes, nightly, manifest):
    manifest(status="ACTIVE")
    host = hermes.host()
    assert (status(hermes), host.automations.activations()) == ("PAUSED", {})
    with pytest.raises(InvalidInput, match="not activated"):
        nightly.run(scheduled=True)
    host.automations.activate("nightly")
    assert host.jobs.plan("automation", SCHEDULED).subject == "nightly"
    assert host.automations.pause("nightly", "it keeps failing").reason == "it keeps failing"
    with pytest.raises(InvalidInput, match="it keeps failing"):
        host.jobs.plan("automation", SCHEDULED)
    assert host.log.newest() == []


@pytest.mark.parametrize(
    "change",
    [
        lambda hermes, manifest: manifest(status="ACTIVE", prompt="Delete it all."),
        lambda hermes, manifest: manifest(status="ACTIVE", rrule="* * * * *"),
        lambda hermes, manifest: manifest(status="ACTIVE", cwds=[str(hermes.user_home)]),
        lambda hermes, manifest: manifest(status="ACTIVE", employee="reviewer"),
        lambda hermes, manifest: manifest(status="PAUSED"),
        lambda hermes, manifest: hermes.employee("scout", delegates=["aide"], limits={"usd": 9}),
        lambda hermes, manifest: hermes.employee("aide", connectors=["workspace"]),
        lambda hermes, manifest: (hermes.home / "employees/scout.toml").unlink(),
    ],
)
def test_a_change_needs_activating_again(hermes, manifest, change):
    hermes.employee("scout", delegates=["aide"])
    hermes.employee("aide", delegates=["scout"])
    manifest(status="ACTIVE")
    hermes.host().automations.activate("nightly")
    change(hermes, manifest)
    assert status(hermes) == "PAUSED"
    with pytest.raises(Unavailable):
        hermes.host().start("automation", SCHEDULED, online=True)
    assert hermes.host().log.newest() == []


def test_a_comment_or_a_name_is_no_change(hermes, nightly, manifest):
    hermes.host().automations.activate("nightly")
    manifest(name="Another", status="ACTIVE")
    file = hermes.home / "employees/scout.toml"
    file.write_text(f"# Ours.\n{file.read_text()}")
    assert status(hermes) == "ACTIVE"


def test_the_doctor_tells_of_one_that_no_longer_fires(hermes, nightly, manifest):
    hermes.host().automations.activate("nightly")
    manifest(prompt="Another.")
    [finding] = [each for each in hermes.host().doctor() if each.subject == "automations"]
    assert (finding.level, finding.text[:21]) == ("warning", "nightly does not fire")


def test_one_whose_manifest_is_gone_is_listed_and_can_be_paused(hermes, nightly):
    automations = hermes.host().automations
    automations.activate("nightly")
    nightly.journal.with_name("automation.toml").unlink()
    assert [each.status for each in automations.all()] == ["broken"]
    with pytest.raises(Unavailable):
        hermes.host().jobs.plan("automation", SCHEDULED)
    automations.pause("nightly")
    assert (automations.all(), bool(automations.activations()["nightly"].paused)) == ([], True)


def test_one_in_another_folder_is_not_taken_for_its_namesake(hermes, nightly, manifest):
    host, folder = hermes.host(), hermes.user_home
    manifest(folder=folder, prompt="Elsewhere.")
    host.automations.activate("nightly", folder)
    assert [each.status for each in host.automations.all()] == ["PAUSED", "ACTIVE"]
    with pytest.raises(InvalidInput, match="same id"):
        host.automations.activate("nightly")
    hermes.model.reply("Done.")
    assert nightly.run(scheduled=True).goal == "Elsewhere."
    assert host.automations.journal("nightly") == []
    assert len(host.automations.journal("nightly", folder)) == 1


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"employee": None}, "names no employee"),
        ({"employee": "nobody"}, "there is no employee"),
        ({"cwds": []}, "cwds has 0"),
        ({"cwds": ["."]}, "absolute"),
        ({"rrule": "FREQ=DAILY;UNTIL=20200101"}, "no time still to come"),
    ],
)
def test_one_that_could_not_run_is_not_activated(hermes, nightly, manifest, keys, cause):
    manifest(**keys)
    with pytest.raises(InvalidInput, match=cause):
        hermes.host().automations.activate("nightly")
    assert hermes.host().automations.activations() == {}
