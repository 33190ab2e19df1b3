import json
from datetime import timedelta

import pytest


@pytest.fixture
def talk(hermes):
    """Forty messages of an agent that is no employee, and a record distilled from the 21st."""
    texts = [f"Message {n}." for n in range(40)]
    texts[20] = "We keep the quokka in SQLite."
    lines = [{"role": "user", "content": text, "session": "a/../b"} for text in texts]
    hermes.write("chat.jsonl", "\n".join(map(json.dumps, lines)))
    draft = {"text": "The quokka stays.", "quote": "keep the quokka"}
    hermes.model.reply(json.dumps({"decision": [draft]}))
    hermes.host().import_("chat.jsonl", agent="team", write=True, distill=True, online=True)


def origins(page):
    classes = (given.get("class", "") for tag, given in page.elements if tag == "li")
    return [each.removeprefix("record ") for each in classes if each.startswith("record ")]


def test_search_covers_every_agent_and_origins_differ(hermes, talk, site):
    hermes.host().memory.add("semantic", "Quokkas smile.", agent="ada")
    page = site.get("/memory?q=quokka")
    assert set(origins(page)) == {"observed", "stated", "inferred"}
    assert '<mark class="found">Quokkas</mark>' in page.html
    assert origins(site.get("/memory?q=quokka&agent=ada")) == ["stated"]
    assert origins(site.get("/memory?q=quokka&substore=decision")) == ["inferred"]
    assert "No record matches" in site.get('/memory?q="walrus* AND').text


def test_browsing_reaches_every_record_once(hermes, talk, site):
    for number in range(25):
        hermes.now += timedelta(hours=1)
        hermes.host().memory.add(["semantic", "decision"][number % 2], "Fact.", agent="ada")
    pages = [site.get("/memory")]
    while "Older" in pages[-1].text:
        pages.append(site.get(pages[-1].link("Older")))
    assert [len(origins(page)) for page in pages] == [30, 30, 6]
    assert len({link for page in pages for link, _ in page.links if "record?" in link}) == 66


def test_a_distilled_record_leads_to_its_quote_and_a_message_to_its_conversation(talk, site):
    page = site.get(site.get("/memory?substore=decision").link("keep the quokka"))
    assert 'We <mark class="found">keep the quokka</mark> in SQLite.' in page.html
    assert "Message 19." in page.text
    first, last = site.get(page.link("Earlier")), site.get(page.link("Later"))
    assert ("Message 0." in first.text, "Earlier" in first.text) == (True, False)
    assert ("Message 39." in last.text, "Later" in last.text) == (True, False)


def test_forgetting_is_previewed_and_then_leaves_no_word(hermes, talk, offline):
    found = offline.get("/memory?q=quokka&substore=transcript")
    record = offline.get(found.link("Its conversation"))
    preview = offline.send(record.form("id="))
    assert "Forget 2 records?" in preview.text
    assert origins(preview) == ["observed", "inferred"]
    assert hermes.files_with("quokka")
    assert "Forgot 2 records" in offline.send(preview.form("forget")).text
    assert hermes.files_with("quokka") == []
    assert "quokka" not in offline.get(preview.address).text
    assert offline.get(record.address).status == 404


def test_more_than_was_previewed_is_not_forgotten(hermes, talk, site):
    record = site.get(site.get("/memory").link("Its conversation"))
    preview = site.send(record.form("session="))
    assert "Forget 41 records?" in preview.text
    hermes.write("more.jsonl", json.dumps({"role": "user", "content": "Hi.", "session": "a/../b"}))
    hermes.host().import_("more.jsonl", agent="team", write=True)
    refusal = site.send(preview.form("forget"))
    assert "Nothing was done" in refusal.text
    assert "Forget 42 records?" in site.send(refusal.form("forget")).text


def test_a_line_that_cannot_be_read_is_reported(hermes, site):
    hermes.host().memory.add("semantic", "A fact.", agent="ada")
    with (hermes.home / "memory/semantic.jsonl").open("a") as file:
        file.write("torn\n")
    text = site.get("/memory").text
    assert ("line 2 was skipped" in text, "A fact." in text) == (True, True)


def test_a_substore_that_cannot_be_read_hides_no_other(hermes, site):
    hermes.host().memory.add("semantic", "A fact.", agent="ada")
    (hermes.home / "memory/decision.jsonl").mkdir()
    page = site.get("/memory")
    assert "decision.jsonl: Is a directory" in page.text
    assert "A fact." in site.get(page.link("semantic")).text
    assert "A fact." in site.get("/memory?q=fact").text


def test_a_preview_does_not_keep_what_was_forgotten_by_other_means(hermes, site):
    record = hermes.host().memory.add("semantic", "Quokkas smile.", agent="ada")
    preview = site.send(site.get(f"/memory/record?id={record.id}").form("id="))
    assert "Quokkas" in preview.text
    hermes.host().memory.forget([record.id], write=True)
    again = site.get(preview.address)
    assert "Quokkas" not in again.text
    assert "There is nothing to forget" in site.send(again.form("forget")).text


def test_a_run_is_shown_after_what_it_recalled_was_forgotten(hermes, site):
    hermes.employee("ada", memory={"substores": ["semantic"]})
    record = hermes.host().memory.add("semantic", "The quokka lives in zoo.py", agent="ada")
    hermes.model.reply("In zoo.py.")
    run = hermes.host().run("ada", "Where is the quokka?", online=True)
    hermes.host().memory.forget([record.id], write=True)
    page = site.get(f"/runs/{run.id}")
    assert (page.status, "memory and goal" in page.text, "zoo" in page.text) == (200, True, False)


def test_a_search_says_when_it_shows_only_the_best(talk, site):
    assert "Only the best 30" in site.get("/memory?q=message").text
    assert "Only the best" not in site.get("/memory?q=quokka").text
