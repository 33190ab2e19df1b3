import json
import os
import pty
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from hermes_hookspecs import CallStarted, HermesError, InvalidInput

EDIT = {"path": "a.txt", "old": "one", "new": "one more"}
ASKED = {"connectors": ["workspace"], "permissions": {"ask": ["workspace_edit", "workspace_write"]}}


@pytest.fixture
def file(hermes):
    hermes.employee("ada", **ASKED, memory={"substores": ["episodic", "semantic"]})
    return hermes.write("a.txt", "one\ntwo\n")


@pytest.fixture
def waiting(hermes, turn, file):
    hermes.model.call("workspace_edit", **EDIT)
    return turn(employee="ada")


def statuses(run):
    return [receipt.status for receipt in run.receipts]


def test_a_call_that_needs_approval_waits_with_its_diff(hermes, waiting, file, stored):
    assert (waiting.status, waiting.receipts, file.read_text()) == ("waiting", (), "one\ntwo\n")
    assert (waiting.pending.tool, waiting.pending.arguments) == ("workspace_edit", EDIT)
    assert "-one\n+one more\n" in waiting.pending.shown
    assert (hermes.host().log.get(waiting.id), stored("episodic")) == (waiting, [])


def test_approval_runs_it_once_and_the_same_run_goes_on(hermes, waiting, file, stored, monkeypatch):
    monkeypatch.chdir("/")
    hermes.model.reply("I edited a.txt.")
    run = hermes.host().approve(waiting.id)
    assert (run.id, run.status, run.pending, run.pause) == (waiting.id, "ok", None, None)
    assert (run.receipts[0].approved, run.usage.input_tokens) == (True, 200)
    with pytest.raises(InvalidInput, match="does not wait for a decision: it is ok"):
        hermes.host().approve(waiting.id)
    assert (file.read_text(), len(stored("episodic"))) == ("one more\ntwo\n", 1)


def test_of_several_approvals_at_once_one_runs(hermes, waiting, file):
    hermes.model.reply("Done.", delay=0.3)
    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(lambda _: hermes.command("approve", waiting.id), range(4)))
    assert sorted(each.exit_code for each in done) == [0, 2, 2, 2]
    assert (file.read_text(), len(hermes.model.requests)) == ("one more\ntwo\n", 2)


def test_a_late_approval_does_not_reach_the_next_call(hermes, waiting):
    hermes.model.call("workspace_write", path="b.txt", content="b")
    assert hermes.host().approve(waiting.id, call=1).pending.number == 2
    with pytest.raises(InvalidInput, match="call 1 is not the one that waits"):
        hermes.host().approve(waiting.id, call=1)


@pytest.mark.parametrize("verb", ["approve", "deny"])
def test_a_decision_can_be_tied_to_what_was_shown(hermes, waiting, verb):
    decide = getattr(hermes.host(), verb)
    with pytest.raises(InvalidInput, match="has changed since it was shown"):
        decide(waiting.id, state="another")
    assert hermes.host().log.get(waiting.id) == waiting
    hermes.model.reply("Done.")
    assert decide(waiting.id, state=waiting.pending.state).answer == "Done."


def test_denial_tells_the_model_and_the_turn_is_unverified(hermes, waiting, file):
    hermes.model.reply("Done!")
    run = hermes.host().deny(waiting.id, "Not today.")
    assert (run.status, statuses(run), file.read_text()) == ("unverified", ["denied"], "one\ntwo\n")
    told = hermes.model.requests[-1].body["messages"][-1]["content"]
    assert told == "denied: a person denied it: Not today."


@pytest.mark.parametrize(
    "change",
    [
        lambda hermes: hermes.write("a.txt", "one\nthree\n"),
        lambda hermes: Path("a.txt").unlink(),
        lambda hermes: Path("a.txt").rename("b.txt") and Path("a.txt").symlink_to("b.txt"),
        lambda hermes: hermes.employee(
            "ada", connectors=["workspace"], permissions=ASKED["permissions"] | {"paths": ["src"]}
        ),
        lambda hermes: hermes.configure(connectors={"workspace": {"kind": "workspace"}}),
    ],
)
def test_an_approval_is_void_after_a_change(hermes, waiting, change):
    change(hermes)
    hermes.model.reply("Done!")
    run = hermes.host().approve(waiting.id)
    assert (run.status, statuses(run), run.receipts[0].approved) == (
        "unverified",
        ["denied"],
        False,
    )
    assert not any("more" in each.read_text() for each in hermes.workspace.iterdir())


def test_a_denial_holds_even_if_the_call_has_since_been_allowed(hermes, waiting):
    hermes.employee("ada", connectors=["workspace"], permissions={"allow": ["workspace_edit"]})
    hermes.model.reply("Done!")
    assert statuses(hermes.host().deny(waiting.id)) == ["denied"]


def test_what_keeps_it_from_going_on_leaves_it_waiting(hermes, waiting):
    hermes.configure(disabled_plugins=["connector:workspace"])
    with pytest.raises(HermesError, match=r"still waits: .* is disabled"):
        hermes.host().approve(waiting.id)
    assert hermes.host().log.get(waiting.id) == waiting
    with pytest.raises(InvalidInput, match="approve or deny it first"):
        hermes.host().run("ada", "Go on.", resume=waiting.id)


def test_the_calls_of_one_reply_keep_their_order_and_none_is_repeated(hermes, turn, file, protocol):
    read = ("workspace_read", {"path": "a.txt"})
    write = ("workspace_write", {"path": "b.txt", "content": "b"})
    hermes.model.reply(calls=[read, ("workspace_edit", EDIT), read, write], thinking="Let me see.")
    hermes.model.reply("See a.txt.")
    run = turn(employee="ada")
    assert (statuses(run), run.pending.number) == (["ok"], 2)
    run = hermes.host().approve(run.id)
    assert (statuses(run), run.pending.number) == (["ok"] * 3, 4)
    run = hermes.host().approve(run.id)
    assert (run.status, ["more" in each.result for each in run.receipts[::2]]) == (
        "ok",
        [False, True],
    )
    sent = json.dumps(hermes.model.requests[-1].body)
    assert [sent.count(f'"call_1_{n}"') for n in range(4)] == [2] * 4
    assert "Let me see." in sent


def test_limits_go_on_counting_but_not_the_wait(hermes, turn, file):
    hermes.employee("ada", **ASKED, limits={"steps": 2, "seconds": 2})
    hermes.model.call("workspace_edit", **EDIT).call("workspace_write", path="b.txt", content="b")
    run = turn(employee="ada", on_ask=lambda pending: time.sleep(2.1))
    run = hermes.host().approve(run.id, on_ask=lambda pending: True)
    assert (statuses(run), run.status, "steps = 2" in run.reason) == (["ok", "ok"], "stopped", True)


def test_evidence_from_before_the_wait_still_counts(hermes, turn, file):
    hermes.host().memory.add("semantic", "The walrus is in docs/walrus.md.", agent="ada")
    hermes.write("notes.txt", "See src/found.py.")
    hermes.model.call("memory_search", query="walrus").call("workspace_read", path="notes.txt")
    hermes.model.call("workspace_edit", **EDIT).reply("docs/walrus.md, src/found.py, src/made.py")
    assert hermes.host().approve(turn(employee="ada").id).unsupported == ("src/made.py",)


def test_nobody_is_asked_about_a_call_that_cannot_succeed(hermes, turn, file):
    hermes.model.call("workspace_edit", **EDIT | {"old": "absent"})
    hermes.model.call("workspace_write", path="a.txt/b.txt", content="x").call("workspace_write")
    hermes.model.call("workspace_write", path=".env", content="x").reply("No.")
    assert statuses(turn(employee="ada", on_ask=pytest.fail)) == [*["failed"] * 3, "denied"]


def test_a_secret_is_neither_stored_nor_run_in_its_redacted_form(hermes, turn, file):
    secret = ("workspace_write", {"path": "b.py", "content": 'password = "Tr0ub4dor3x"'})
    hermes.model.reply(calls=[secret]).reply("No.")
    assert statuses(turn(employee="ada")) == ["denied"]
    permissions = {"ask": ["workspace_edit"], "allow": ["workspace_write"]}
    hermes.employee("ada", connectors=["workspace"], permissions=permissions)
    hermes.model.reply(calls=[("workspace_edit", EDIT), secret]).reply("No.")
    run = turn(employee="ada")
    assert hermes.files_with("Tr0ub4dor3x") == []
    assert (statuses(hermes.host().approve(run.id)), Path("b.py").exists()) == (
        ["ok", "failed"],
        False,
    )


def test_a_call_behind_a_waiting_one_is_not_asked_about_in_its_redacted_form(hermes, turn, file):
    secret = ("workspace_write", {"path": "b.py", "content": 'password = "Tr0ub4dor3x"'})
    hermes.model.reply(calls=[("workspace_edit", EDIT | {"new": "[redacted]"}), secret]).reply(
        "No."
    )
    assert statuses(hermes.host().approve(turn(employee="ada").id)) == ["ok", "failed"]


def test_redaction_hides_nothing_of_a_call_from_the_person_who_is_asked(hermes, turn, file):
    script, asked = 'password="x$(rm -r src)"\n', []
    hermes.model.call("workspace_write", path="run.sh", content=script).reply("Done.")
    turn(employee="ada", on_ask=lambda pending: asked.append(pending) or True)
    assert asked[0].arguments["content"] == Path("run.sh").read_text() == script
    assert hermes.files_with("rm -r src") == []


def test_an_approval_is_checked_at_the_last_moment(hermes, turn, file):
    def meddle(event):
        if isinstance(event, CallStarted):
            file.write_text("a person's work")

    hermes.model.call("workspace_write", path="a.txt", content="new").reply("Done.")
    run = turn(employee="ada", on_ask=lambda pending: True, on_event=meddle)
    assert (statuses(run), file.read_text()) == (["denied"], "a person's work")


def test_a_second_approver_does_not_wait_for_the_first_ones_turn(hermes, waiting):
    with hermes.host().log.hold(waiting.id), pytest.raises(InvalidInput, match="someone else"):
        hermes.host().approve(waiting.id)


def test_forgetting_what_it_recalled_ends_the_wait(hermes, turn, file):
    record = hermes.host().memory.add("semantic", "The phrase is zebraquartz.", agent="ada")
    hermes.model.call("workspace_write", path="b.txt", content="zebraquartz")
    run = turn("Write the phrase.", "ada")
    hermes.host().memory.forget([record.id], write=True)
    assert (hermes.host().log.get(run.id).status, hermes.files_with("zebraquartz")) == (
        "stopped",
        [],
    )


def test_the_command_exits_with_3_and_says_how_to_decide(hermes, file):
    hermes.model.call("workspace_write", path="a.txt", content="one\x1b[2J\rtwo\n").reply("Fine.")
    done = hermes.command("run", "ada", "--goal", "Go.", "--online")
    run = hermes.host().log.get("last")
    assert (done.exit_code, done.stdout) == (3, "")
    for shown in (done.stderr, hermes.command("log", "show", "last").stdout):
        assert "+one\\x1b[2J\\rtwo" in shown
        assert f"hermes approve {run.id} --call 1" in shown
    assert hermes.command("deny", run.id, "--json").json["status"] == "unverified"


@pytest.mark.parametrize(("typed", "code"), [(b"YES\n", 0), (b"n\n", 3), (b"l\n", 3), (b"\x04", 3)])
def test_on_a_terminal_a_person_is_asked(hermes, file, typed, code):
    hermes.model.call("workspace_edit", **EDIT).reply("Done.")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "hermes_host", "run", "ada", "--goal", "Go.", "--online"]
    os.write(ours, b"y\n")  # typed ahead, so no answer
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        screen = b""
        for chunk in iter(partial(os.read, ours, 4096), b""):
            if (screen := screen + chunk).endswith(b"[l]ater: "):
                break
        os.write(ours, typed)
    os.close(ours)
    os.close(theirs)
    assert b"+one more" in screen
    assert (process.returncode, "more" in file.read_text()) == (code, code == 0)
