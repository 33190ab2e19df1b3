"""A turn that is cut short goes on where it was."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from hermes_hookspecs import Busy, Ceiling, InvalidInput

REQUEST = {"employee": "poster", "goal": "Post."}


@pytest.fixture
def two_posts(hermes):
    hermes.model.call("board_post", text="one").call("board_post", text="two").reply("Posted.")


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_write_that_was_cut_short_happens_once(hermes, board, killed, two_posts, when):
    run_id = killed("turn", REQUEST, "two", when)
    assert hermes.host().log.get(run_id).interrupted

    run = hermes.host().jobs.resume(run_id)

    assert (run.status, board.posts()) == ("ok", ["one", "two"])
    assert [receipt.status for receipt in run.receipts] == ["ok", "ok"]
    assert run.spent.steps == len(hermes.model.requests) == 3


def test_calls_of_one_reply_keep_their_results_through_several_kills(hermes, board, killed):
    posts = [("board_post", {"text": text}) for text in ("one", "two")]
    hermes.model.reply(calls=[posts[0], ("unknown", {}), posts[1]])
    hermes.model.call("board_post", text="three").reply("Posted.")
    for dies in (("two", "before"), ("two", "after"), ("three", "after")):
        run_id = killed("turn", REQUEST, *dies)

    run = hermes.host().jobs.resume(run_id)

    sent = [each for each in hermes.model.requests[-1].body["messages"] if each["role"] == "tool"]
    asked = [call.id for reply in run.replies for call in reply.calls]
    assert [each["tool_call_id"] for each in sent] == asked
    assert [each["content"] == "Posted." for each in sent] == [True, False, True, True]
    assert board.posts() == ["one", "two", "three"]


@pytest.mark.parametrize("again", [True, False])
def test_one_that_cannot_be_looked_up_goes_to_a_person(hermes, board, killed, two_posts, again):
    board.looks_up = False
    host = hermes.host()
    waiting = host.jobs.resume(killed("turn", REQUEST, "two", "after"))
    assert waiting.status == "waiting"
    assert "may have taken effect" in waiting.pending.shown

    run = host.approve(waiting.id) if again else host.deny(waiting.id)

    assert board.posts() == ["one", "two", "two"][: 2 + again]
    assert (run.status, run.receipts[1].unfinished) == ("ok" if again else "unverified", not again)


def test_a_refusal_to_repeat_a_write_outlasts_the_next_question(hermes, board, killed):
    board.looks_up = False
    rights = {"allow": ["board_post"], "ask": ["workspace_write"]}
    hermes.employee("poster", connectors=["board", "workspace"], permissions=rights)
    calls = [("board_post", {"text": "one"}), ("workspace_write", {"path": "a", "content": "b"})]
    hermes.model.reply(calls=calls).reply("Written.")
    host = hermes.host()
    waiting = host.deny(host.jobs.resume(killed("turn", REQUEST, "one", "after")).id)
    assert waiting.pending.tool == "workspace_write"

    run = host.approve(waiting.id)

    assert (run.status, board.posts()) == ("ok", ["one"])
    assert [each.unfinished for each in run.receipts] == [True, False]


def test_a_void_approval_to_repeat_a_write_leaves_its_outcome_unknown(hermes, board, killed):
    board.looks_up = False
    hermes.model.call("board_post", text="one").reply("Unsure.")
    waiting = hermes.host().jobs.resume(killed("turn", REQUEST, "one", "after"))
    hermes.configure(connectors={"board": {}})
    (receipt,) = hermes.host().approve(waiting.id).receipts
    assert (receipt.unfinished, board.posts()) == (True, ["one"])
    assert "outcome is unknown; this time, it was not run" in receipt.result


def test_a_delegate_is_taken_up_with_its_parent(hermes, board, killed):
    hermes.employee("boss", delegates=["poster"])
    hermes.model.call("delegate", employee="poster", goal="Post.").call("board_post", text="one")
    hermes.model.reply("Posted.").reply("It posted.")

    run = hermes.host().jobs.resume(killed("turn", {**REQUEST, "employee": "boss"}, "one", "after"))

    assert (run.status, board.posts(), run.spent.steps) == ("ok", ["one"], 4)


def test_an_id_starts_one_run_and_an_ended_turn_stays_so(hermes, board):
    hermes.model.reply("Hello.")
    run = hermes.host().start("turn", REQUEST, online=True, id="b" * 12)
    with pytest.raises(Busy):
        hermes.host().start("turn", REQUEST, online=True, id=run.id)
    with pytest.raises(InvalidInput, match="it is ok"):
        hermes.host().jobs.resume(run.id)


def test_an_event_interrupts_it(hermes, board, two_posts):
    stop = Event()

    def on_event(event):
        if hasattr(event, "receipt"):
            stop.set()

    run = hermes.host().start("turn", REQUEST, online=True, stop=stop, on_event=on_event)
    assert (run.status, run.interrupted, board.posts()) == ("stopped", True, ["one"])
    assert (hermes.host().jobs.resume(run.id).status, board.posts()) == ("ok", ["one", "two"])


def test_calls_that_an_interruption_keeps_from_starting_run_later(hermes, board):
    hermes.model.reply(calls=[("board_post", {"text": text}) for text in ("one", "two")])
    hermes.model.reply("Posted.")
    stop = Event()

    def on_event(event):
        if hasattr(event, "receipt"):
            stop.set()

    run = hermes.host().start("turn", REQUEST, online=True, stop=stop, on_event=on_event)
    assert (run.interrupted, len(run.receipts)) == (True, 1)
    assert (hermes.host().jobs.resume(run.id).status, board.posts()) == ("ok", ["one", "two"])


def test_a_failed_turn_goes_on_after_its_finished_calls(hermes, board):
    hermes.model.call("board_post", text="one").fail(400).reply("Posted.")
    run = hermes.host().start("turn", REQUEST, online=True)
    assert run.status == "failed"
    assert (hermes.host().jobs.resume(run.id).status, board.posts()) == ("ok", ["one"])


@pytest.mark.parametrize(("lack", "ceiling"), [("usd", (0.002, 10**6)), ("tokens", (1, 2000))])
def test_a_turn_that_ran_out_goes_on_with_more(hermes, board, lack, ceiling):
    hermes.configure(models={"scripted/model": {"input_usd": 1.0, "output_usd": 1.0}})
    hermes.model.reply(calls=[("board_post", {"text": "one"})], usage=(1500, 20)).reply("Posted.")
    run = hermes.host().start("turn", REQUEST, online=True, ceiling=Ceiling(*ceiling, 60))
    assert (run.status, run.ran_out) == ("stopped", lack)

    run = hermes.host().jobs.resume(run.id, ceiling=Ceiling(1, 10**6, 60))

    assert (run.status, run.ran_out, board.posts()) == ("ok", None, ["one"])


def test_a_person_stops_it_while_its_model_is_silent(hermes, board):
    hermes.model.reply("Late.", delay=20)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(hermes.host().start, "turn", REQUEST, online=True)
        while not (hermes.model.requests or running.done()):
            time.sleep(0.01)
        stopped = hermes.host().jobs.stop("last")
    assert (stopped.reason, stopped.interrupted) == ("a person stopped it", False)
    assert running.result().status == "stopped"


def test_a_decision_on_a_fleets_run_is_left_for_a_worker(hermes, board):
    hermes.employee("poster", connectors=["board"], permissions={"ask": ["board_post"]})
    hermes.model.call("board_post", text="one").reply("Posted.")
    host = hermes.host()
    run = host.start("turn", REQUEST, online=True, queued=True)

    assert (host.approve(run.id).status, board.posts()) == ("queued", [])
    with pytest.raises(InvalidInput, match="it is queued"):
        host.deny(run.id)
    assert (host.jobs.resume(run.id).status, board.posts()) == ("ok", ["one"])


def test_a_waiting_run_can_be_stopped(hermes, board):
    hermes.employee("poster", connectors=["board"], permissions={"ask": ["board_post"]})
    hermes.model.call("board_post", text="one")
    run = hermes.host().jobs.stop(hermes.host().start("turn", REQUEST, online=True).id)
    assert (run.status, run.pending) == ("stopped", None)


def test_a_ceiling_lowers_its_employees_limits(hermes, board, two_posts):
    run = hermes.host().start("turn", REQUEST, online=True, ceiling=Ceiling(9, 10, 60))
    assert (run.status, hermes.model.requests) == ("stopped", [])
    assert "set aside for it (tokens = 10)" in run.reason


def test_an_unwatched_turn_that_calls_no_tool_is_unverified(hermes, board):
    hermes.model.reply("All is well.")
    run = hermes.host().start("turn", {**REQUEST, "needs_tools": True}, online=True)
    assert run.status == "unverified"
