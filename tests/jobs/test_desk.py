"""What the host holds a plugin's job to."""

import pytest

from hermes_hookspecs import Ending, InvalidInput, Place


def test_a_job_is_not_done_because_it_says_so(job):
    run = job(lambda host, desk: Ending("done"))()
    assert (run.status, run.reason) == ("unverified", "its check has not passed")


def test_a_job_cannot_write_its_checks_receipt(job):
    run = job(lambda host, desk: desk.note("verify", {}, "passed"))()
    assert (run.status, run.receipts) == ("failed", ())


def test_a_fault_in_the_plugin_fails_the_job_and_names_it(hermes, job):
    run = job(lambda host, desk: 1 / 0)()
    assert "job:test" in hermes.host().log.get(run.id).reason


@pytest.mark.parametrize("usd", [0, float("inf")])
def test_no_job_is_unlimited(job, usd):
    with pytest.raises(InvalidInput, match="usd"):
        job(lambda host, desk: Ending("ok"), usd)()


def test_its_turns_and_its_own_costs_share_its_budget(hermes, job):
    hermes.configure(models={"scripted/model": {"input_usd": 1, "output_usd": 1}})
    hermes.model.reply("One.")

    def work(host, desk):
        first = desk.turn("work", {}, "reviewer", "Go.", Place(hermes.workspace))
        desk.note("agent", {}, "It says that it cost $1.", usd=1)
        second = desk.turn("work", {}, "reviewer", "Go.", Place(hermes.workspace))
        return Ending("stopped", desk.spent_up(), f"{first.status} {second.status}")

    run = job(work)()

    assert (run.answer, run.reason) == ("ok stopped", "it reached its limit (usd = 1)")
    assert run.usage.usd > 1
    assert len(hermes.host().log.tree(run)) == 3


def test_its_worker_gets_no_connector_that_reaches_outside(hermes, board, job):
    hermes.model.call("board_post", text="one").reply("No.")

    def work(host, desk):
        desk.turn("work", {}, "poster", "Post.", Place(hermes.workspace))
        return Ending("ok")

    assert (job(work)().status, board.posts()) == ("ok", [])


def test_a_decision_reaches_a_job_within_a_job(hermes, job):
    def work(host, desk):
        if desk.run.state.get("is_child"):
            if desk.decision:
                return Ending("ok", answer=desk.decision.reason)
            return Ending("waiting", pending=desk.question("diff", {}, "+x", "digest"))
        earlier = [receipt.run for receipt in desk.run.receipts]
        child = desk.go_on(*earlier) if earlier else desk.job("part", {}, "test", {"is_child": 1})
        return Ending(child.status, answer=child.answer, pending=child.pending)

    waiting = job(work)()
    run = hermes.host().deny(waiting.id, "Not so.")

    assert (waiting.pending.shown, run.id, run.answer) == ("+x", waiting.id, "Not so.")
    assert [receipt.status for receipt in run.receipts] == ["ok"]


@pytest.mark.parametrize("dies", [("one", "before"), ("one", "after"), ("two", "before")])
def test_a_jobs_write_happens_once(hermes, board, job, killed, dies):
    def work(host, desk):
        for text in ("one", "two"):
            host.call_tool("board_post", {"text": text}, within=desk)
        return Ending("ok")

    job(work)
    run = hermes.host().jobs.resume(killed("test", {}, *dies))

    assert (run.status, board.posts()) == ("ok", ["one", "two"])
    assert [receipt.status for receipt in run.receipts] == ["ok", "ok"]


def test_a_jobs_write_whose_answer_was_lost_is_looked_up_first(hermes, board, job):
    def work(host, desk):
        return Ending(host.call_tool("board_post", {"text": "one"}, within=desk).status)

    board.dies = ("one", "answer")
    assert (failed := job(work)()).status == "failed"
    assert (hermes.host().jobs.resume(failed.id).status, board.posts()) == ("ok", ["one"])


def test_a_call_by_a_program_needs_online_and_leaves_a_receipt(hermes, board):
    host = hermes.host()
    with pytest.raises(InvalidInput, match="online"):
        host.call_tool("board_post", {"text": "one"})
    receipt = host.call_tool("board_post", {"text": "one"}, online=True)
    assert (host.log.get("last").receipts, board.posts()) == ((receipt,), ["one"])
