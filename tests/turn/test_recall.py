import json

from hermes_host.turn.recall import RECALL_LENGTH


def recalled(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith('{"id"')]


def test_a_record_shows_its_speaker_date_and_source(hermes, chat, imported):
    imported(chat("We deploy on Tuesdays."))
    (line,) = recalled(hermes.host().run("reviewer", "When do we deploy?").prompt)
    assert (line["speaker"], line["date"], line["source"]) == ("user", "2023-11-14", "messages: s1")


def test_recall_keeps_to_its_budget_and_takes_the_matching_part(hermes, chat, imported):
    filler = "Nothing of note happened here. " * 500
    imported(chat(*[f"{filler}The walrus sleeps in bay {n}. {filler}" for n in range(20)]))
    texts = [line["text"] for line in recalled(hermes.host().run("reviewer", "walrus").prompt)]
    assert 0 < len("".join(texts)) <= RECALL_LENGTH
    assert all("The walrus sleeps in bay" in text for text in texts)


def test_what_is_irrelevant_is_left_out(hermes, chat, imported):
    imported(chat("What is the plan for the walrus?", "It is in the bath."))
    assert "# Recalled" not in hermes.host().run("reviewer", "What is the licence?").prompt


def test_only_what_a_person_typed_is_evidence(hermes, chat, imported, turn):
    imported(chat("The walrus is in src/typed.py.", "The walrus is in src/guessed.py."))
    hermes.model.reply("See src/typed.py and src/guessed.py.")
    assert turn("Where is the walrus?").unsupported == ("src/guessed.py",)


def test_the_model_can_open_an_exchange_but_only_of_its_own(hermes, chat, imported, turn, stored):
    imported(chat(*"abcdefg"))
    own = stored()[3].id
    imported(agent="other")
    foreign = next(record.id for record in stored() if record.agent == "other")
    hermes.model.call("memory_open", id=foreign).call("memory_open", id=own).reply("Done.")
    refused, opened = turn().receipts
    assert (refused.status, recalled(refused.result)) == ("failed", [])
    assert [line["text"] for line in recalled(opened.result)] == list("bcdef")


def test_the_command_finds_a_match_and_opens_its_exchange(hermes, chat, imported):
    imported(chat("Hello.", "The walrus sleeps.", "Good."))
    found = hermes.command("memory", "search", "walrus", "--agent", "reviewer", "--json").json[0]
    assert (found["match"], found["role"]) == ("The walrus sleeps.", "assistant")
    shown = hermes.command("memory", "show", found["id"]).stdout
    assert shown.index("Hello.") < shown.index("walrus") < shown.index("session s1")


def test_keywords_find_their_message_first_and_a_question_its_answer(hermes, chat, imported):
    imported(chat("Why walrus?", "It needs no server."))
    firsts = [hermes.host().search(q, agent="reviewer")[0].role for q in ("walrus", "why walrus?")]
    assert firsts == ["user", "assistant"]
