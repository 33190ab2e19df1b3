"""Employees, automations and the fleet, and what holds for every page."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

from hermes_hookspecs import Description, Ending, Section, Step

MARKUP = "\"'></textarea></title><script>x()</script><img src=//x.test/a> [a](javascript:x())\u202e"


@pytest.fixture
def schedule(hermes):
    def write(goal="Look.", **keys):
        hermes.employee("ada", schedule=[{"cron": "0 9 * * *", "goal": goal}], **keys)
        hermes.host().employees.schedule("ada", out=hermes.home / "automations")

    return write


def publish(hermes, words="Dig.", jobs=(), parked=1):
    log = hermes.host().log
    worker = {"machine": words, "pid": 7, "started": "2030-01-01T08:00:00Z", "jobs": list(jobs)}
    job = {"id": "j1", "kind": "loop", "goal": words, "employee": "ada", "reason": words}
    status = {"at": "", "paused": True, "queued": 3, "next": [job], "parked": [job] * parked}
    for name in ("w1", "w2"):
        log.shelf("fleet-workers", dict).update(name, lambda old: worker)
    log.shelf("fleet", dict).update("status", lambda old: status)


@pytest.mark.parametrize(
    ("address", "command"),
    [
        ("/", "hermes run reviewer"),
        ("/employees", "hermes employee new"),
        ("/memory", "hermes import"),
        ("/memory?substore=decision", "hermes memory decision add"),
        ("/automations", "hermes employee schedule"),
        ("/fleet", "hermes fleet work --online"),
    ],
)
def test_an_empty_page_says_which_command_fills_it(hermes, offline, address, command):
    assert command in offline.get(address).text
    assert list(hermes.home.iterdir()) == []


def test_what_is_not_there_is_not_found(hermes, site):
    hermes.write("near.toml", '[soul]\nidentity = "Outside the home."')
    for address in ("runs/a", "employees/near.toml", "automations/..", "memory/record?id=a", "a"):
        assert site.get(f"/{address}").status == 404
    assert site.get("/memory?q=a&agent=../x").status == site.get("/memory/record").status == 400


def test_settings_are_read_again_and_a_wrong_file_is_named(hermes, site):
    hermes.write(hermes.home / "config.toml", "model = ")
    assert "config.toml" in site.get().text
    hermes.configure(model="some/model")
    assert "some/model" in site.get("/employees/reviewer").text


def test_an_employee_is_drawn_explained_and_previewed(hermes, site):
    hermes.skill("style", "Be brief.")
    binds = {"skills": ["style", "lost"], "connectors": ["workspace", "jira"]}
    hermes.employee("ada", memory={"substores": ["decision"]}, **binds)
    hermes.write(hermes.home / "employees/bob.toml", "[soul]")
    hermes.host().memory.add("decision", "We deploy on Tuesdays.", agent="ada")
    assert "soul.identity is required" in site.get("/employees").text
    page = site.get("/employees/ada?goal=When do we deploy?")
    for words in ("workspace list, read, search", "jira unwired", "lost missing", "Tuesdays"):
        assert words in page.text
    assert ("episodic not bound" in page.text, "decision not bound" in page.text) == (True, False)
    assert "1Load the definition" in page.text
    assert "10Write back" in page.text
    assert hermes.model.requests == []


def test_an_automation_is_activated_as_shown_and_paused(hermes, schedule, site, offline):
    hermes.model.reply("All is well.")
    schedule()
    hermes.host().start("automation", {"id": "emp-ada-0"}, online=True)
    assert offline.send(offline.get("/automations").form("activate")).status == 403
    stale = site.get("/automations").form("activate")
    path = hermes.home / "automations/emp-ada-0/automation.toml"
    path.write_text(path.read_text().replace("Look.", "Leap."))
    page = site.send(stale)
    assert "Nothing was done" in page.text
    assert "no tool was called" in page.text
    assert "The model said All is well." in page.text
    for _ in range(2):
        page = site.send(page.form("activate"))
        assert "The most that a day can cost: 1 run, 500,000 tokens" in page.text
        assert hermes.host().automations.get("emp-ada-0").status == "ACTIVE"
        page = site.send(page.form("pause"))
        assert "It does not fire: a person paused it" in page.text


def test_pause_on_a_second_page_is_not_taken_for_a_second_click(hermes, schedule, site):
    schedule()
    automations = hermes.host().automations
    automations.activate("emp-ada-0")
    for form in [site.get("/automations").form("pause") for _ in range(2)]:
        automations.activate("emp-ada-0")
        site.send(form)
        assert automations.get("emp-ada-0").status == "PAUSED"


def test_the_fleet_shows_who_lives_what_is_queued_and_what_is_parked(hermes, job, site):
    publish(hermes, jobs=[job.start("Dig deep.").id, "unstarted"])
    with hermes.host().log.hold("worker-w1"):
        text = site.get("/fleet").text
    for words in ("1 worker at work", "busy Dig deep.", "gone", "is paused", "And 2 more jobs"):
        assert words in text
    assert "hermes fleet resume j1" in text
    assert "parked" in site.get().ids("needs-")
    publish(hermes, parked=57)
    assert "And 7 more jobs" in site.get("/fleet").text


def test_markup_in_every_field_stays_text_and_reading_changes_nothing(hermes, schedule, job, site):
    hermes.skill("style", MARKUP)
    rules = {"connectors": ["workspace"], "permissions": {"ask": ["workspace_write"]}}
    binds = {"skills": ["style", MARKUP], "memory": {"substores": ["episodic"]}}
    schedule(MARKUP, name=MARKUP, soul={"identity": MARKUP}, **rules, **binds)
    answer = f"{MARKUP} https://x.test/a.png"
    hermes.model.reply(calls=[(MARKUP, {MARKUP: MARKUP}), ("workspace_read", MARKUP)]).reply(answer)
    hermes.host().start("automation", {"id": "emp-ada-0"}, online=True)
    hermes.model.call("workspace_write", path="<b>", content=f"{MARKUP}\n" * 30)
    hermes.host().run("ada", MARKUP, online=True)
    said = dict.fromkeys(["id", "session", "name", "content"], MARKUP) | {"role": "user"}
    hermes.host().import_(hermes.write("chat.jsonl", json.dumps(said)), agent="ada", write=True)
    sections = [Section(MARKUP, MARKUP, form) for form in ("text", "diff", "output")]
    job.description = Description({MARKUP: MARKUP}, [Step(MARKUP, "failed", MARKUP, sections)])
    job.work = lambda desk: Ending("waiting", MARKUP, None, desk.question(*[MARKUP] * 4))
    publish(hermes, MARKUP, [job.start(MARKUP).id])
    (hermes.home / "memory/transcript.index").unlink()

    site.get()  # SQLite has files of its own for as long as the ledger is open
    before, pages, found = lasting(hermes), {}, ["/", f"/memory?q={MARKUP}", f"/?kind={MARKUP}"]
    for address in found:
        if (address := address.partition("#")[0]) and address not in pages:
            page = pages[address] = site.get(address)
            assert (address, page.status, "\u202e" in page.html) == (address, 200, False)
            assert [tag for tag, _ in page.elements if tag in ("script", "img")] == ["script"]
            assert all(link.startswith((site.path, "#")) for link, _ in page.links)
            found += [link for link, _ in page.links if "q=" not in link]
    assert sum("<script>x()" in page.text for page in pages.values()) > 20
    assert lasting(hermes) == before


def lasting(hermes):
    return {path: data for path, data in hermes.files().items() if not path.name.endswith("-shm")}


def test_the_wheel_holds_the_templates_and_static_files(tmp_path):
    root = Path(__file__).parents[1]
    (wheel,) = WheelBuilder(str(root)).build(directory=str(tmp_path), versions=["standard"])
    wanted = [*root.glob("hermes_web/templates/*"), *root.glob("hermes_web/static/*")]
    with ZipFile(wheel) as archive:
        assert {str(path.relative_to(root)) for path in wanted} < set(archive.namelist())
