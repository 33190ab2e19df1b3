"""What `memory forget` takes out of jobs, and what can go on afterwards."""

from dataclasses import replace

import pytest

from hermes_hookspecs import Busy, Ending, InvalidInput, Place

SECRET = "zebraquartz"


@pytest.fixture
def forget(hermes, board):
    """The poster recalls a record, which this forgets."""
    binds = {"connectors": ["board"], "memory": {"substores": ["semantic", "episodic"]}}
    hermes.employee("poster", **binds, permissions={"allow": ["board_post"]})
    text = f"Review the board: the phrase is {SECRET}"
    record = hermes.host().memory.add("semantic", text, agent="poster")
    return lambda: hermes.host().memory.forget([record.id], write=True)


def test_a_lesson_and_a_warning_lose_the_words_and_steps_keep_their_names(hermes, job, forget):
    def work(host, desk):
        turn = desk.reflect("review", {}, "poster", "Which phrase?", Place(hermes.workspace))
        desk.warn(f"it said: {turn.answer}")
        return Ending("ok")

    hermes.model.reply(f"Say {SECRET}.")
    run = job(work)()
    assert SECRET in hermes.host().memory.newest("episodic")[0].text
    forget()
    assert hermes.files_with(SECRET) == []
    assert hermes.host().log.get(run.id).receipts[0].tool == "review"


def test_a_jobs_write_is_not_repeated_in_other_words(hermes, board, job, forget):
    def work(host, desk):
        if not desk.run.receipts:
            desk.turn("ask", {}, "poster", "Which phrase?", Place(hermes.workspace))
        host.call_tool("board_post", {"text": SECRET}, within=desk)
        return Ending("blocked")

    hermes.model.reply(SECRET)
    run = job(work)()
    forget()
    assert "now forgotten" in hermes.host().jobs.resume(run.id).reason
    assert board.posts() == [SECRET]


@pytest.mark.parametrize("end", [{"status": "failed"}, {"status": "stopped", "ran_out": "usd"}])
def test_a_turn_that_ended_within_a_call_cannot_go_on(hermes, board, forget, end):
    hermes.model.call("board_post", text=SECRET).fail(400)
    run = hermes.host().start("turn", {"employee": "poster", "goal": "Phrase?"}, online=True)
    cut = replace(run.receipts[0], status="failed", unfinished=True)
    hermes.host().log.replace(replace(run, receipts=(cut,), **end))
    forget()
    with pytest.raises(InvalidInput, match="was forgotten"):
        hermes.host().jobs.resume(run.id)
    assert board.posts() == [SECRET]


def test_a_run_that_is_being_taken_up_is_not_scrubbed_behind_its_back(hermes, forget):
    hermes.model.fail(400)
    run = hermes.host().start("turn", {"employee": "poster", "goal": "Phrase?"}, online=True)
    with hermes.host().log.hold(run.id), pytest.raises(Busy):
        forget()
    assert forget().removed == 1
