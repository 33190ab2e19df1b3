import json
from dataclasses import replace

import pytest

from hermes_hookspecs import HermesError, InvalidInput

SECRET = "zebraquartz"


@pytest.fixture
def forget(hermes):
    return lambda *ids, write=True, **which: hermes.host().memory.forget(ids, write=write, **which)


@pytest.fixture
def secret(chat, imported, stored):
    """The id of a message that holds the word, in the first of two conversations."""
    chat(f"The launch phrase is {SECRET}.", "Noted. We deploy on Tuesdays.")
    chat("Where is the walrus?", "In the bath.", session="s2")
    imported()
    return next(record.id for record in stored() if SECRET in record.text)


@pytest.fixture(params=["id", "session", "agent"])
def forget_it(request, forget, secret):
    which = {"session": {"session": "s1"}, "agent": {"agent": "Reviewer"}}.get(request.param)
    return lambda **options: forget(**which, **options) if which else forget(secret, **options)


def test_a_preview_changes_nothing(hermes, secret, forget_it):
    before = hermes.files()
    gone = forget_it(write=False)
    assert (secret in gone.ids, gone.records[0].id, gone.removed) == (True, secret, 0)
    assert hermes.files() == before


def test_the_words_are_in_no_byte_under_the_home(hermes, turn, imported, forget_it):
    draft = {"text": f"The phrase: {SECRET}", "quote": f"phrase is {SECRET}"}
    hermes.model.reply(json.dumps({"semantic": [draft]})).reply('{"semantic": []}')
    imported("chats/s1.jsonl", distill=True, online=True)
    imported("chats/s2.jsonl", distill=True, online=True)
    hermes.model.call("memory_search", query=SECRET).call("workspace_read", path=f"{SECRET}/a.md")
    hermes.model.reply(f"It is {SECRET.title()}, see {SECRET}/a.md.")
    first = turn("What is the launch phrase?")
    hermes.model.reply(f"Again: {SECRET}_2")
    turn("Once more?", resume=first.id, memory_write=False)
    hermes.employee("diarist", memory={"substores": ["episodic"], "agents": ["reviewer"]})
    hermes.model.reply(f"The reviewer said {SECRET}.")
    turn("What was said of the launch phrase?", "diarist")
    assert {each.name for each in hermes.files_with(SECRET)} >= {"semantic.jsonl", "episodic.jsonl"}

    assert len(forget_it().runs) == 3

    assert hermes.files_with(SECRET[:8]) == []
    assert [each.status for each in hermes.host().log.get(first.id).receipts] == ["ok", "failed"]


def test_all_else_stays(hermes, turn, forget, secret, stored):
    hermes.model.reply("In the bath.").reply(f"The launch phrase is {SECRET}, I recall.")
    unrelated, recalling = turn("Where is the walrus?"), turn("What is the launch phrase?")
    assert forget(secret).ids == [secret, f"run-{recalling.id}"]
    log = hermes.host().log
    assert log.get(unrelated.id) == unrelated
    assert log.get(recalling.id).answer == "The launch phrase is [forgotten], I recall."
    assert log.get(recalling.id).goal == recalling.goal
    assert (len(stored()), len(stored("episodic"))) == (3, 1)


def test_only_what_was_distilled_from_a_message_goes_with_it(
    hermes, imported, forget, secret, stored
):
    drafts = [
        {"text": "There is a password.", "quote": "launch phrase"},
        {"text": f"Deploy with {SECRET}.", "quote": "We deploy"},
        {"text": "They deploy on Tuesdays.", "quote": "We deploy"},
    ]
    hermes.model.reply(json.dumps({"semantic": drafts}))
    imported("chats/s1.jsonl", distill=True, online=True)
    forget(secret)
    assert [record.text for record in stored("semantic")] == ["They deploy on Tuesdays."]


def test_forgetting_a_turn_takes_its_words_from_its_run(hermes, turn, forget):
    hermes.model.reply("Hello, okapifern.")
    run = turn(f"My name is {SECRET}.")
    forget(f"run-{run.id}")
    assert hermes.files_with(SECRET) == hermes.files_with("okapifern") == []


def test_an_import_brings_them_back_only_when_asked(hermes, imported, forget_it):
    count = forget_it().removed
    report = imported()
    assert (report.written, report.skipped["forgotten"]) == (0, count)
    assert hermes.files_with(SECRET) == []
    assert imported(include_forgotten=True).written == count
    assert (imported().known, forget_it().removed) == (4, count)


def test_the_same_command_completes_one_that_was_cut_short(hermes, turn, forget, secret):
    hermes.model.reply(f"It is {SECRET}.")
    turn("What is the launch phrase?")
    (obstacle := hermes.home / "memory" / "episodic.jsonl.draft").mkdir()
    with pytest.raises(HermesError, match=r"episodic\.jsonl"):
        forget(secret)
    obstacle.rmdir()
    assert (forget(secret).removed, forget(secret).removed) == (2, 0)
    assert hermes.files_with(SECRET) == []


def test_it_waits_for_a_running_turn_that_recalled_it(hermes, turn, forget, secret, stored):
    hermes.model.reply("Done.")
    run, log = turn("What is the launch phrase?"), hermes.host().log
    log.save(replace(run, status="running"))
    with log.hold(run.id), pytest.raises(HermesError, match="still running"):
        forget(secret)
    assert len(stored()) == 4


@pytest.mark.parametrize(
    ("ids", "which"), [((), {}), (("a",), {"agent": "reviewer"}), (("msg-unknown",), {})]
)
def test_a_wrong_request_forgets_nothing(forget, secret, stored, ids, which):
    with pytest.raises(InvalidInput):
        forget(*ids, *[secret] * len(ids), **which)
    assert len(stored()) == 4


def test_the_command_previews_and_then_forgets(hermes, secret):
    preview = hermes.command("memory", "forget", secret)
    assert (SECRET in preview.stdout, "add --write" in preview.stderr) == (True, True)
    assert hermes.command("memory", "forget", secret, "--write").stdout == "Forgot 1 record.\n"


@pytest.mark.parametrize(
    ("word", "reply"),
    [
        ("गुलाबजामुन", "गुलाबजामुन"),
        ("ที่รัก", "ที่รัก"),
        ("紫色犀牛", "口令是紫色犀牛。"),
        ("marac\u0327ujazeiro", "Marac\u0327ujazeiro!"),
        ("4815162342", "pin4815162342"),
        (SECRET, f"Two {SECRET}es, and\\n{SECRET}."),
        (SECRET[:9], "word " * 98 + SECRET),  # where the episodic record's excerpt ends
    ],
)
def test_a_word_goes_however_it_is_written(
    hermes, chat, imported, turn, forget, stored, word, reply
):
    imported(chat(f"The launch phrase is {SECRET if word in SECRET else word}."))
    hermes.model.reply(reply)
    turn("What is the launch phrase?")
    assert len(forget(stored()[0].id).runs) == 1
    assert hermes.files_with(word[1:]) == []


def test_a_title_and_a_speaker_go_with_their_conversation(hermes, imported, turn, forget):
    said = {"type": "user", "uuid": "u", "sessionId": "s", "message": {"content": "Launch phrase"}}
    title = {"type": "custom-title", "customTitle": SECRET}
    named = {"role": "user", "content": "The launch phrase", "name": "Okapifern", "session": "s"}
    hermes.write("chats/a.jsonl", f"{json.dumps(said)}\n{json.dumps(title)}\n")
    hermes.write("chats/b.jsonl", json.dumps(named))
    imported()
    hermes.model.reply(f"Okapifern said it, in {SECRET}.")
    turn("What is the launch phrase?")
    forget(session="s")
    assert hermes.files_with(SECRET) == hermes.files_with("okapifern") == []


def test_a_word_goes_from_every_part_of_a_call(hermes, turn, forget, secret):
    calls = [(SECRET, {}), ("workspace_read", {"path": "a", "phrases": {SECRET: 1}})]
    hermes.model.reply(calls=calls).reply("Done.")
    run = turn("What is the launch phrase?")
    forget(secret)
    assert hermes.files_with(SECRET) == []
    assert hermes.host().log.get(run.id).receipts[1].tool == "workspace_read"


def test_it_follows_words_into_a_run_that_began_earlier(hermes, turn, forget, secret):
    memory = {"substores": ["episodic"], "agents": ["reviewer"]}
    ask = {"ask": ["workspace_write"]}
    hermes.employee("diarist", memory=memory, connectors=["workspace"], permissions=ask)
    hermes.model.call("workspace_write", path="a", content="b").reply(f"It is {SECRET}.")
    hermes.model.call("memory_search", query="launch phrase").reply(f"It was {SECRET}.")
    waiting = turn("Write.", "diarist")
    turn("What is the launch phrase?")
    hermes.host().approve(waiting.id)
    assert len(forget(secret).runs) == 2
    assert hermes.files_with(SECRET) == []


def test_one_that_was_cut_short_still_finds_what_was_distilled(hermes, imported, forget, secret):
    drafts = [
        {"text": f"The phrase is {SECRET}.", "quote": "launch phrase"},
        {"text": "They deploy on Tuesdays.", "quote": "We deploy"},
    ]
    hermes.model.reply(json.dumps({"semantic": drafts}))
    imported("chats/s1.jsonl", distill=True, online=True)
    (obstacle := hermes.home / "memory" / "semantic.jsonl.draft").mkdir()
    with pytest.raises(HermesError, match=r"semantic\.jsonl"):
        forget(secret, "distill-reviewer-s1-sem-2")
    obstacle.rmdir()
    forget(secret, "distill-reviewer-s1-sem-2")
    assert hermes.files_with(SECRET) == []
