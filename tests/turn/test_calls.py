from threading import Barrier, Event
from types import SimpleNamespace

import pytest

from hermes_hookspecs import CallFinished, Connector, ToolResult, Unavailable, hookimpl
from hermes_hookspecs.support.tools import tool


@pytest.fixture
def give(hermes):
    """Gives the employee ada these tools, as the connector `kit`."""

    def write(*tools, **keys):
        hook = hookimpl(lambda: Connector(tools))
        hermes.use("connector:kit", SimpleNamespace(hermes_connector=hook))
        allowed = {"allow": [f"kit_{each.name}" for each in tools]}
        hermes.employee("ada", **{"connectors": ["kit"], "permissions": allowed} | keys)

    return write


def command(line: str, code: int):
    """Run a command."""
    return ToolResult(f"{line}\nsee src/output.py", exit_code=code)


def test_reads_run_side_by_side_and_a_write_alone(hermes, give, turn):
    together, events = Barrier(3, timeout=10), []

    def look(n: int):
        """Look."""
        together.wait()
        events.append("look")
        return str(n)

    def change():
        """Change."""
        events.append("change")
        return "changed"

    give(tool(look, effect="read"), tool(change, effect="write"))
    looks = [("kit_look", {"n": n}) for n in range(3)]
    hermes.model.reply(calls=[*looks, ("kit_change", {}), *looks]).reply("Done.")
    run = turn(employee="ada")
    assert [each.result for each in run.receipts] == [*"012", "changed", *"012"]
    assert events == [*["look"] * 3, "change", *["look"] * 3]
    assert hermes.host().log.get(run.id).receipts == run.receipts


def test_a_slow_call_does_not_hold_back_its_neighbours_receipt(hermes, give, turn):
    released = Event()

    def look(slowly: bool):
        """Look."""
        return str(slowly and released.wait(5))

    def interrupt(event):
        if isinstance(event, CallFinished) and event.receipt.number == 2:
            raise KeyboardInterrupt

    give(tool(look, effect="read"))
    hermes.model.reply(calls=[("kit_look", {"slowly": each}) for each in (True, False)])
    with pytest.raises(KeyboardInterrupt):
        turn(employee="ada", on_event=interrupt)
    released.set()
    slow, quick = hermes.host().log.get("last").receipts
    assert ("outcome is unknown" in slow.result, quick.status) == (True, "ok")


def test_a_hung_tool_does_not_outlast_the_turn(hermes, give, turn):
    released = Event()

    def hang():
        """Hang."""
        return str(released.wait(60))

    give(tool(hang, effect="read"), limits={"seconds": 2})
    hermes.model.call("kit_hang")
    run = turn(employee="ada")
    released.set()
    assert (run.status, "outcome is unknown" in run.receipts[0].result) == ("stopped", True)


@pytest.mark.parametrize(("codes", "status"), [((1, 0), "ok"), ((0, 1), "unverified")])
def test_the_last_command_decides_whatever_the_model_says(hermes, give, turn, codes, status):
    give(tool(command, effect="write"), connectors=["kit", "workspace"])
    for code in codes:
        hermes.model.call("kit_command", line="pytest", code=code)
    hermes.model.call("workspace_list").reply("All tests pass.")
    run = turn(employee="ada")
    assert [(each.status, each.exit_code) for each in run.receipts[:2]] == [
        ("ok", c) for c in codes
    ]
    assert run.status == status


def test_a_command_that_echoes_its_words_shows_nothing(hermes, give, turn):
    give(tool(command, effect="write"))
    hermes.model.call("kit_command", line="echo src/made.py", code=0)
    hermes.model.reply("See src/made.py and src/output.py.")
    assert turn(employee="ada").unsupported == ("src/made.py",)


def test_a_tool_that_cannot_work_is_unwired_only_if_it_is_wanted(hermes, give, turn):
    def check():
        raise Unavailable("install it")

    give(needy := tool(command, effect="write", check=check))
    hermes.model.call("kit_command", line="x", code=0).reply("No.")
    run, employees = turn(employee="ada"), hermes.host().employees
    assert (run.tools, run.receipts[0].status) == ((), "denied")
    assert "the tool kit_command is unwired: install it" in run.warnings
    (unwired,) = employees.connectors("ada", online=True).unwired
    assert (unwired.name, unwired.reason) == ("kit_command", "install it")
    assert employees.check("ada")[0].level == "error"
    give(needy, permissions={})
    assert hermes.host().employees.check("ada")[0].level == "ok"
