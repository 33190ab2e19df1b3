"""What the host vouches for, whatever a model says."""

import json
import os

import pytest

KEY = "sk-" + "ant-api03-Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0"


def test_an_invented_scan_is_unverified(hermes, turn):
    hermes.write("real.py", "x = 1")
    answer = "I scanned real.py and src/auth.py; see #412, commit 3f9c2ab and https://a.example/x."
    hermes.model.call("workspace_list").reply(answer)
    run = turn()
    assert run.status == "unverified"
    assert run.unsupported == ("src/auth.py", "#412", "3f9c2ab", "https://a.example/x")
    assert run.claims[0].source == "receipt 1"


@pytest.mark.parametrize(
    ("tool", "argument"),
    [
        ("workspace_search", "pattern"),
        ("workspace_read", "path"),
        ("memory_search", "query"),
        ("workspace_list", "src/fake.py"),
    ],
)
def test_a_tools_argument_is_no_evidence(hermes, turn, tool, argument):
    hermes.model.call(tool, **{argument: "src/fake.py"}).call("workspace_list")
    hermes.model.reply("I read src/fake.py.")
    assert turn().unsupported == ("src/fake.py",)


def test_a_made_up_tools_name_is_no_evidence(hermes, turn):
    hermes.model.call("src/fake.py").call("workspace_list").reply("I read src/fake.py.")
    assert turn().unsupported == ("src/fake.py",)


def test_success_after_a_failed_last_call_is_unverified(hermes, turn):
    hermes.model.call("workspace_read", path="gone").reply("All tests pass.")
    run = turn()
    assert (run.status, run.reason) == ("unverified", "its last tool call (workspace_read) failed")


def test_the_goal_the_soul_a_skill_and_a_person_are_evidence(hermes, turn):
    hermes.skill("tidy", "Keep docs/style.md.")
    soul, memory = {"identity": "You own lib/core.py."}, {"substores": ["semantic"]}
    hermes.employee("ada", soul=soul, skills=["tidy"], memory=memory)
    hermes.host().memory.add("semantic", "The walrus is in zoo/pool.py.", agent="ada")
    hermes.model.call("memory_search", query="walrus")
    hermes.model.reply("See #12, lib/core.py, docs/style.md and zoo/pool.py.")
    sources = [claim.source.split()[:2] for claim in turn("Triage #12.", "ada").claims]
    assert [source[0] for source in sources] == ["the", "the", "skill", "record"]


def test_a_models_earlier_invention_does_not_become_evidence(hermes, turn):
    hermes.model.reply("The walrus is in src/fake.py.")
    first = turn("Where is the walrus?")
    for options in ({}, {"resume": first.id}):
        hermes.model.call("memory_search", query="walrus").reply("In src/fake.py, as I said.")
        again = turn("Where is the walrus?", **options)
        assert "src/fake.py" in again.prompt
        assert again.unsupported == ("src/fake.py",)


def test_a_turn_that_answers_leaves_one_true_episodic_record(hermes, turn):
    hermes.model.call("workspace_list").reply("See src/fake.py. " + "More. " * 500)
    run = turn("Find the bug.")
    (record,) = hermes.host().memory.newest()
    assert record.text.startswith(
        "Status: unverified\nGoal: Find the bug.\nAnswer: See src/fake.py."
    )
    assert len(record.text) < 600
    assert (record.substore, record.agent, record.origin) == ("episodic", "reviewer", "observed")
    assert (record.at, record.associations[0]) == ("2030-01-01T09:00:00Z", f"run:{run.id}")


def test_nothing_is_written_back_if_unbound_or_switched_off(hermes, turn):
    hermes.employee("ada", memory={"substores": ["semantic"]})
    hermes.model.reply("One.").reply("Two.")
    assert (turn(employee="ada").status, turn(memory_write=False).status) == ("ok", "ok")
    assert hermes.host().memory.newest() == []


def test_what_is_not_bound_is_not_seen_in_the_prompt_or_through_the_tool(hermes, turn):
    hermes.employee("ada", memory={"substores": ["semantic"], "agents": ["Team"]})
    memory = hermes.host().memory
    memory.add("semantic", "walrus bound", agent="team")
    memory.add("decision", "walrus unseen", agent="team")
    memory.add("semantic", "walrus unseen", agent="ada")
    hermes.model.call("memory_search", query="walrus").call("memory_search", query="a", agent="ada")
    hermes.model.reply("Done.")
    turn("walrus", "ada")
    everything = json.dumps(hermes.model.requests[-1].body)
    assert (everything.count("walrus bound"), "unseen" in everything) == (2, False)


def test_a_home_inside_the_workspace_is_out_of_reach(hermes, turn):
    hermes.host().memory.add("semantic", "walrus", agent="bob")
    hermes.model.call("workspace_search", pattern="walrus")
    hermes.model.call("workspace_read", path="home/memory/semantic.jsonl").reply("Done.")
    searched, read = turn(workspace=hermes.home.parent).receipts
    assert (searched.result, read.status) == ("[no matches]", "denied")


def test_memory_that_cannot_be_read_or_written_never_fails_the_turn(hermes, turn):
    (hermes.home / "memory/episodic.jsonl").mkdir(parents=True)
    hermes.model.reply("Done.")
    run = turn()
    assert run.status == "ok"
    assert ["not searched" in run.warnings[0], "not written" in run.warnings[1]] == [True, True]
    assert hermes.host().log.get(run.id).warnings == run.warnings


def test_a_planted_key_reaches_no_request_and_no_stored_byte(hermes, turn, monkeypatch):
    own = "plain" + os.urandom(12).hex()
    monkeypatch.setenv("WHATEVER", own)
    hermes.write("notes.txt", f"use {KEY} or {own}")
    hermes.skill("tidy", f"Use {KEY}.")
    hermes.employee(
        "reviewer", skills=["tidy"], connectors=["workspace"], memory={"substores": ["episodic"]}
    )
    hermes.model.call("workspace_read", path="notes.txt").reply(f"It holds {KEY}.")
    hermes.configure(providers={"scripted": {"api_key_env": "WHATEVER"}})
    run = turn(f"Is {KEY} there?")
    stored = b"".join(
        p.read_bytes() for p in hermes.home.rglob("*") if p.is_file() and p.suffix != ".md"
    )
    seen = f"{[request.body for request in hermes.model.requests]} {run} {stored}"
    assert (KEY in seen, own in seen, run.answer) == (False, False, "It holds [redacted].")


def test_the_home_becomes_private_on_the_first_write(hermes, turn):
    hermes.home.chmod(0o755)
    hermes.model.reply("Done.")
    turn()
    paths = (hermes.home, hermes.home / "ledger.db", hermes.home / "memory/episodic.jsonl")
    assert [path.stat().st_mode & 0o077 for path in paths] == [0, 0, 0]
