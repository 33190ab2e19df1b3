import json
import signal
import subprocess
import sys
import time

import pytest

from hermes_hookspecs import InvalidInput


def test_a_resumed_turn_has_the_conversation_and_its_evidence(hermes, turn, protocol):
    hermes.write("sub/a.txt", "walrus")
    hermes.model.call("workspace_read", path="a.txt").reply("One.").reply("Two.").reply(
        "See a.txt."
    )
    first = turn("First goal.", workspace="sub")
    second = turn("Second goal.", resume=first.id)
    third = turn("Third goal.", resume="last")
    assert (third.status, third.resumes, third.workspace) == ("ok", second.id, first.workspace)
    sent = json.dumps(hermes.model.requests[-1].body)
    assert all(words in sent for words in ("First goal.", "walrus", "One.", "Second goal.", "Two."))


def test_no_other_employee_can_resume_it_even_under_the_same_id(hermes, turn):
    hermes.employee("ada")
    namesake = hermes.write("reviewer.toml", '[soul]\nidentity = "Another."')
    hermes.model.reply("One.")
    run = turn()
    for other in ("ada", namesake):
        with pytest.raises(InvalidInput, match="belongs to 'reviewer'"):
            turn(employee=other, resume=run.id)
    with pytest.raises(InvalidInput, match="no run 'last'"):
        turn(employee="ada", resume="last")


def test_memory_that_is_no_longer_bound_does_not_return_through_a_resume(hermes, turn):
    hermes.employee("ada", memory={"substores": ["semantic"]})
    hermes.host().memory.add("semantic", "walrus tusks", agent="ada")
    hermes.model.call("memory_search", query="walrus").reply("One.").reply("Two.")
    run = turn("walrus", "ada")
    hermes.employee("ada")
    turn("Go on.", "ada", resume=run.id)
    assert "tusks" not in json.dumps(hermes.model.requests[-1].body)


@pytest.mark.parametrize(
    ("sign", "exit_code", "reason"),
    [(signal.SIGINT, 3, "interrupted"), (signal.SIGKILL, -9, "its process ended")],
)
def test_receipts_outlive_the_process(hermes, turn, sign, exit_code, reason):
    hermes.model.call("workspace_list").reply("Late.", delay=60).reply("Resumed.")
    command = [sys.executable, "-m", "hermes_host", "run", "reviewer", "--goal", "Go.", "--online"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while len(hermes.model.requests) < 2 and process.poll() is None:
            time.sleep(0.01)
        assert hermes.host().log.get("last").status == "running"
        with pytest.raises(InvalidInput, match="still running"):
            turn(resume="last")
        process.send_signal(sign)
        assert "Traceback" not in process.communicate()[1]
    (run,) = hermes.command("log", "list", "--json").json
    assert (process.returncode, run["status"], reason in run["reason"]) == (
        exit_code,
        "stopped",
        True,
    )
    assert [receipt["status"] for receipt in run["receipts"]] == ["ok"]
    assert turn(resume=run["id"]).answer == "Resumed."


def test_a_call_that_was_killed_midway_has_a_receipt(hermes, install):
    source = """
        import os

        def die() -> str:
            "Die."
            os.kill(os.getpid(), 9)

        hermes_connector = hookimpl(lambda: Connector([tool(die, effect="read")]))
    """
    install("connectors", "c", source)
    hermes.employee("ada", connectors=["c"])
    hermes.model.reply(calls=[("c_die", {}), ("c_next", {})]).reply("Resumed.")
    assert hermes.command("run", "ada", "--goal", "Go.", "--online").exit_code == -9
    (receipt,) = hermes.host().log.get("last").receipts
    assert (receipt.status, "outcome is unknown" in receipt.result) == ("failed", True)
    assert hermes.host().run("ada", "Go on.", online=True, resume="last").answer == "Resumed."
