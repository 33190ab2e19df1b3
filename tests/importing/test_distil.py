import json
from functools import partial
from types import SimpleNamespace

import pytest

from hermes_hookspecs import Draft, HermesError, InvalidInput, hookimpl

TALK = ("Let's use **SQLite**, it needs no server.", "Agreed. You deploy on Tuesdays, I see.")
DECISION = {"text": "They chose SQLite.", "quote": "use SQLite, it needs"}
FACT = {"text": "They deploy on Tuesdays.", "quote": "You deploy on Tuesdays"}


@pytest.fixture
def distil(hermes, imported):
    assert hermes.model
    return lambda **options: imported(distill=True, online=True, **options).distilled


@pytest.fixture
def reply(hermes):
    return lambda **lists: hermes.model.reply(json.dumps(lists or {"semantic": []}))


def sent(hermes):
    return [request.body["messages"][-1]["content"] for request in hermes.model.requests]


def test_drafts_are_shown_and_stored_only_with_write(hermes, chat, distil, reply):
    chat(*TALK)
    reply(semantic=[FACT])
    result = distil(write=False)
    assert ([each.text for each in result.drafts], result.written) == ([FACT["text"]], 0)
    assert hermes.files_with("Tuesdays") == []
    assert not (hermes.home / "memory").exists()


def test_the_host_stamps_every_record(hermes, chat, distil, reply, stored):
    forged = [
        "session:x",
        " Distilled : human",
        "SES SION:y",
        "ｆｒｏｍ:z",
        "sess\u200bion:w",
        "db",
    ]
    claims = {"associations": forged, "confidence": 1, "origin": "stated", "id": "mine"}
    chat(*TALK)
    reply(semantic=[FACT | claims], decision=[DECISION])
    assert distil().written == 2
    (fact,), (decision,), (asked, answered) = stored("semantic"), stored("decision"), stored()
    assert (fact.id, fact.origin, fact.confidence) == ("distill-reviewer-s1-sem-1", "inferred", 0.4)
    assert fact.associations == (
        "session:s1",
        "distilled:scripted/model",
        f"from:{answered.id}",
        "db",
    )
    assert (decision.id, decision.confidence) == ("distill-reviewer-s1-dec-1", 0.5)
    assert (decision.quote, decision.at) == ("use **SQLite**, it needs", asked.at)
    assert hermes.host().memory.show(decision.id) == [decision, asked, answered]


@pytest.mark.parametrize("quote", ["use Postgres", "", " ", "it", "server. Agreed", ".*", "QLit"])
def test_a_draft_whose_quote_is_not_there_is_dropped_and_counted(chat, distil, reply, quote):
    chat(*TALK)
    reply(semantic=[FACT], decision=[{"text": "They chose Postgres.", "quote": quote}])
    result = distil()
    assert (result.written, result.dropped) == (1, {"quote not found": 1})


@pytest.mark.parametrize(
    "fault",
    [
        lambda model: model.reply(""),
        lambda model: model.reply("I cannot."),
        lambda model: model.reply(json.dumps({"semantic": [FACT]}), stop="cut"),
        lambda model: model.reply(json.dumps({"semantic": [FACT | {"quote": "invented"}]})),
        lambda model: model.fail(400),
    ],
)
def test_a_useless_reply_is_reported_and_can_be_tried_again(hermes, chat, distil, reply, fault):
    chat(*TALK)
    fault(hermes.model)
    result = distil()
    assert (result.drafts, [each.path for each in result.errors]) == ([], ["session:s1"])
    reply(semantic=[FACT])
    assert distil().written == 1


def test_nothing_is_paid_for_twice_and_no_number_is_used_twice(hermes, chat, distil, reply):
    chat(*TALK)
    reply(semantic=[FACT, DECISION])
    distil()
    hermes.host().memory.forget(["distill-reviewer-s1-sem-2"], write=True)
    assert distil().outlay.requests == 0
    chat(*TALK, "We write in Rust.")
    reply(semantic=[{"text": "They write Rust.", "quote": "write in Rust"}])
    assert [each.id for each in distil().drafts] == ["distill-reviewer-s1-sem-3"]
    assert sent(hermes)[1:] == ["[user] We write in Rust."]


def test_a_part_with_nothing_to_keep_is_done(chat, distil, reply):
    chat("hi")
    reply()
    assert [distil().outlay.requests for _ in range(2)] == [1, 0]


def test_ids_that_would_be_spelled_alike_stay_apart(chat, distil, reply):
    for agent, session in (("a-b", "c"), ("a", "b-c")):
        reply(semantic=[FACT])
        assert distil(path=chat(*TALK, session=session), agent=agent).written == 1


def test_a_long_conversation_is_split_and_announced_first(hermes, chat, distil, reply):
    words = [f"w{n}" for n in range(12_000)]
    chat(" ".join(words), "The end.")
    for _ in range(4):
        reply()
    announced = []
    distil(on_outlay=lambda outlay: announced.append((outlay.requests, len(sent(hermes)))))
    assert announced == [(4, 0)]
    assert "".join(sent(hermes)).replace("[user] ", "").split() == [
        *words,
        "[assistant]",
        "The",
        "end.",
    ]


@pytest.mark.parametrize("limit", [{"max_usd": 0.1}, {"max_tokens": 10_100}])
def test_it_stops_at_its_budget_and_goes_on_from_there(hermes, chat, distil, limit):
    hermes.configure(models={"scripted/model": {"input_usd": 10, "output_usd": 10}})
    for session in "ab":
        chat(*TALK, session=session)
        hermes.model.reply('{"semantic": []}', usage=(10_000, 0))
    first = distil(**limit)
    assert (len(sent(hermes)), first.usage.usd, first.errors) == (1, 0.1, [])
    assert "--max-" in first.stopped
    assert (distil(**limit).stopped, len(sent(hermes))) == (None, 2)
    host = hermes.host()
    second, run = host.log.newest(kind="distill")
    assert (run.id, run.status, run.usage.usd, second.status) == (first.run, "stopped", 0.1, "ok")
    assert [(each.employee, each.usd) for each in host.log.spending("2000")] == [("reviewer", 0.2)]
    assert host.jobs.describe(run).steps == ()
    with pytest.raises(InvalidInput, match="hermes import --distill"):
        host.jobs.resume(run.id)


@pytest.mark.parametrize("usd", [0, -1, float("inf"), float("nan")])
def test_there_is_no_endless_budget(chat, distil, usd):
    with pytest.raises(InvalidInput, match="--max-usd"):
        distil(path=chat(*TALK), max_usd=usd)


def test_parts_that_keep_failing_stop_one_run_and_then_go_last(hermes, chat, distil, reply):
    for session in "abcde":
        chat(f"This is {session}.", session=session)
    assert "in a row" in distil().stopped
    assert len(sent(hermes)) == 3
    reply(), reply()
    again = distil()
    assert (again.stopped, len(again.errors)) == (None, 3)
    assert (len(set(sent(hermes)[:5])), sent(hermes)[5:]) == (5, sent(hermes)[:3])


def test_without_a_model_nothing_is_stored(chat, imported, stored):
    with pytest.raises(HermesError, match="no model is chosen"):
        imported(chat(*TALK), distill=True, online=True)
    assert stored() == []


def test_no_secret_or_forgotten_message_is_sent(hermes, chat, imported, distil, reply, stored):
    imported(chat("walrus", "password=Tr0ub4dor&3x"))
    hermes.host().memory.forget([stored()[0].id], write=True)
    reply()
    distil()
    assert sent(hermes) == ["[assistant] password=[redacted]"]


def test_a_plugin_cannot_write_to_another_substore(hermes, chat, distil):
    draft = Draft("transcript", "They chose SQLite.", "it needs no server")
    distiller = partial(SimpleNamespace, distil=lambda messages, complete: iter([draft]))
    hermes.use("distiller:model", SimpleNamespace(hermes_distiller=hookimpl(lambda: distiller())))
    result = distil(path=chat(*TALK))
    assert (result.written, "is broken" in result.errors[0].reason) == (0, True)


def test_the_command_says_what_it_sends_and_shows_the_drafts(hermes, chat, reply):
    reply(semantic=[FACT])
    arguments = ("import", chat(*TALK), "--agent", "reviewer", "--distill", "--online")
    done = hermes.command(*arguments)
    assert done.stderr.startswith("Sending 1,119 bytes of 1 conversation to scripted/model")
    assert "semantic: They deploy on Tuesdays." in done.stdout
    assert hermes.command(*arguments, "--max-tokens", "10").exit_code == 3


@pytest.mark.parametrize(
    ("said", "quote", "written"),
    [("Use port 8080.", "port 80", 0), ("我们决定使用SQLite。", "决定使用", 1)],
)
def test_a_quote_ends_where_a_word_or_a_number_does(chat, distil, reply, said, quote, written):
    reply(semantic=[{"text": "A fact.", "quote": quote}])
    assert distil(path=chat(said)).written == written
