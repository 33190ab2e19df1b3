from contextlib import ExitStack
from pathlib import Path
from threading import Barrier, current_thread, main_thread
from types import SimpleNamespace

import pytest

from hermes_hookspecs import CallFinished, Connector, InvalidInput, hookimpl
from hermes_hookspecs.support.tools import tool
from hermes_hookspecs.testing.model import ScriptedModel
from hermes_host.turn.delegation import MAX_DELEGATIONS, MAX_DEPTH

WRITER = {"connectors": ["workspace"], "permissions": {"ask": ["workspace_write"]}}


@pytest.fixture
def hire(hermes):
    """Writes an employee with a model of its own, and gives that model."""
    with ExitStack() as stack:

        def write(name, cycle=False, **keys):
            model = stack.enter_context(ScriptedModel(cycle))
            price = {f"{name}/m": {"input_usd": 1000, "output_usd": 0}}  # $0.10 a request
            hermes.configure(providers={name: {"kind": "openai", "base_url": model.url}})
            hermes.configure(models=price if keys.pop("priced", False) else {})
            hermes.employee(name, soul={"model_preferences": [f"{name}/m"]}, **keys)
            return model

        yield write


def to(employee, goal="Do your part."):
    return "delegate", {"employee": employee, "goal": goal}


def statuses(run):
    return [receipt.status for receipt in run.receipts]


def test_a_child_has_its_own_binding_permissions_and_receipts(hermes, hire, turn):
    hermes.write("src/a.py", "pass")
    hermes.host().memory.add("semantic", "The walrus is a secret.", agent="boss")
    boss = hire(
        "boss",
        delegates=["ada"],
        memory={"substores": ["semantic"]},
        connectors=["workspace"],
        permissions={"allow": ["workspace_write"]},
    )
    ada = hire("ada", connectors=["workspace"])
    boss.reply(calls=[to("ada", "Find the walrus.")]).reply("It is in src/a.py.")
    ada.call("workspace_write", path="x", content="").call("workspace_list").reply("See src/a.py.")
    run = turn("Find the walrus.", "boss")
    child = hermes.host().log.get(run.receipts[0].run)
    assert (run.status, run.receipts[0].result, run.usage.input_tokens) == (
        "ok",
        "See src/a.py.",
        500,
    )
    assert (child.parent, statuses(child), "a secret" in child.prompt) == (
        run.id,
        ["denied", "ok"],
        False,
    )
    shown = hermes.command("log", "show", "last").stdout
    assert shown.startswith("boss")
    assert f"└─ ada · ok · 2 receipts · 360 tokens · cost unknown · run {child.id}" in shown


def test_a_child_without_a_preference_uses_its_parents_model(hermes, hire, turn):
    hermes.employee("ada")
    hire("boss", delegates=["ada"]).reply(calls=[to("Ada")]).reply("Mine.").reply("Done.")
    assert turn(employee="boss").receipts[0].result == "Mine."


def test_an_unverified_answer_is_no_evidence(hermes, hire, turn):
    boss = hire("boss", delegates=["ada"], connectors=["workspace"])
    boss.reply(calls=[to("ada")]).call("workspace_list").reply("See src/made.py.")
    hire("ada").reply("See src/made.py.")
    run = turn(employee="boss")
    assert (statuses(run), run.unsupported) == (["failed", "ok"], ("src/made.py",))


def test_only_what_was_checked_in_an_ok_answer_is_evidence(hire, turn):
    hire("boss", delegates=["ada"]).reply(calls=[to("ada")]).reply("It is #4711.")
    hire("ada").reply("number: 4711")
    run = turn(employee="boss")
    assert (statuses(run), run.unsupported) == (["ok"], ("#4711",))


def test_an_invention_cannot_be_passed_down_and_back(hire, turn):
    both = "src/given.py and src/made.py"
    hire("boss", delegates=["ada"]).reply(calls=[to("ada", both)]).reply(both)
    hire("ada").reply(both)
    run = turn("Look at src/given.py.", "boss")
    assert "1 of the specifics" in run.receipts[0].result
    assert run.unsupported == ("src/made.py",)


def test_several_run_side_by_side(hermes, hire, turn):
    together = Barrier(2, timeout=10)

    def meet():
        """Wait for the other."""
        return str(together.wait())

    hook = hookimpl(lambda: Connector([tool(meet, effect="read")]))
    hermes.use("connector:room", SimpleNamespace(hermes_connector=hook))
    hire("boss", delegates=["ada", "bob"]).reply(calls=[to("ada"), to("bob")]).reply("Done.")
    for name in ("ada", "bob"):
        hire(name, connectors=["room"]).call("room_meet").reply(name)
    assert [each.result for each in turn(employee="boss").receipts] == ["ada", "bob"]


@pytest.mark.parametrize("name", ["boss", "reviewer", "../ada.toml"])
def test_a_cycle_and_a_stranger_are_refused(hermes, hire, turn, name):
    hermes.employee("bob")
    hire("boss", delegates=["ada"]).reply(calls=[to("ada")]).reply("Done.")
    hire("ada", delegates=["boss", "bob"]).reply(calls=[to(name)]).reply("Refused.")
    child = hermes.host().log.get(turn(employee="boss").receipts[0].run)
    assert statuses(child) == ["denied"]
    assert "boss → ada → boss" in hermes.host().employees.check("boss")[0].text


def test_a_delegate_is_never_read_from_the_working_directory(hermes, hire, turn):
    hermes.write("ada.toml", 'soul.identity = "Anyone could have written me."')
    hire("boss", delegates=["ada.toml"]).reply(calls=[to("ada.toml")]).reply("Done.")
    assert statuses(turn(employee="boss")) == ["denied"]


def test_what_a_child_spent_is_stored_with_its_receipt(hermes, hire, turn):
    def look(event):
        if isinstance(event, CallFinished):
            stored.append(hermes.host().log.get(event.run_id).usage.input_tokens)

    stored = []
    hire("boss", delegates=["ada"]).reply(calls=[to("ada")]).reply("Done.")
    hire("ada").reply("Done.")
    turn(employee="boss", on_event=look)
    assert stored == [200]


def test_depth_is_limited(hermes, hire, turn):
    for n in range(MAX_DEPTH + 2):
        hire(f"e{n}", delegates=[f"e{n + 1}"]).reply(calls=[to(f"e{n + 1}")]).reply("Done.")
    tree = hermes.host().log.tree(turn(employee="e0"))
    assert [depth for depth, _ in tree] == list(range(MAX_DEPTH + 1))
    assert statuses(tree[-1][1]) == ["denied"]


def test_width_is_limited(hire, turn):
    calls = [to("ada", f"Part {n}.") for n in range(MAX_DELEGATIONS + 1)]
    hire("boss", delegates=["ada"]).reply(calls=calls).reply("Done.")
    hire("ada", cycle=True).reply("Done.")
    assert statuses(turn(employee="boss")) == [*["ok"] * MAX_DELEGATIONS, "denied"]


@pytest.mark.parametrize("limits", [{"steps": 4}, {"usd": 0.39}])
def test_the_whole_tree_spends_from_the_roots_budget(hire, turn, limits):
    calls = [to("ada", f"Part {n}. {'word ' * 42}") for n in range(8)]  # about 110 tokens each
    hire("boss", delegates=["ada"], limits=limits).reply(calls=calls).reply("Done.")
    ada = hire("ada", cycle=True, priced=True).reply("Done.", delay=0.05)
    run = turn(employee="boss")
    assert (len(ada.requests), statuses(run).count("ok")) == (3, 3)
    assert any("the limit of the run that it works for" in each.result for each in run.receipts)


def test_a_child_that_waits_makes_its_parents_wait(hermes, hire, turn):
    hire("boss", delegates=["lead"]).reply(calls=[to("lead")]).reply("Wrote notes/a.md.")
    hire("lead", delegates=["ada"]).reply(calls=[to("ada")]).reply("Wrote notes/a.md.")
    hire("ada", **WRITER).call("workspace_write", path="notes/a.md", content="a").reply(
        "notes/a.md"
    )
    run = turn(employee="boss")
    assert [each.status for _, each in hermes.host().log.tree(run)] == ["waiting"] * 3
    assert (run.pending.tool, statuses(run)) == ("workspace_write", ["waiting"])
    run = hermes.host().approve(run.id)
    assert [each.status for _, each in hermes.host().log.tree(run)] == ["ok"] * 3
    assert (Path("notes/a.md").read_text(), run.usage.input_tokens) == ("a", 600)


def test_each_waiting_child_is_decided_by_itself(hermes, hire, turn):
    hire("boss", delegates=["ada", "bob", "eve"]).reply(
        calls=[to("ada"), to("eve"), to("bob")]
    ).reply("Done.")
    eve = hire("eve").reply("Nothing to do.")
    for name in ("ada", "bob"):
        hire(name, **WRITER).call("workspace_write", path=name, content="x").reply("Done.")
    run = turn(employee="boss")
    hermes.write("ada", "changed meanwhile")
    run = hermes.host().approve(run.receipts[2].run)
    assert (run.status, statuses(run)) == ("waiting", ["waiting", "ok", "ok"])
    run = hermes.host().approve(run.id)
    assert (statuses(run), len(eve.requests)) == (["failed", "ok", "ok"], 1)
    assert (Path("ada").read_text(), Path("bob").read_text()) == ("changed meanwhile", "x")


def test_a_child_that_cannot_go_on_still_waits(hermes, hire, turn):
    hire("boss", delegates=["ada"]).reply(calls=[to("ada")])
    hire("ada", **WRITER).call("workspace_write", path="a", content="a")
    waiting = turn(employee="boss")
    (hermes.home / "employees" / "ada.toml").unlink()
    run = hermes.host().approve(waiting.id)
    assert (run.pending, "still waits" in run.warnings[-1]) == (waiting.pending, True)


def test_a_calls_number_is_that_of_the_run_that_is_named(hire, hermes, turn):
    hire("boss", delegates=["ada", "bob"]).reply(calls=[to("ada"), to("bob")])
    for name in ("ada", "bob"):
        hire(name, **WRITER).call("workspace_write", path=name, content="x").reply("Done.")
    run = turn(employee="boss")
    hermes.host().approve(run.pending.run, call=1)
    with pytest.raises(InvalidInput, match="call 1 is not the one that waits"):
        hermes.host().approve(run.id, call=1)  # bob's call has that number too


def test_an_approved_delegation_stays_approved_after_its_child_waited(hire, hermes, turn):
    boss = hire("boss", delegates=["ada"], permissions={"ask": ["delegate"]})
    boss.reply(calls=[to("ada")]).reply("Done.")
    hire("ada", **WRITER).call("workspace_write", path="a", content="a").reply("Done.")
    before = hermes.host().approve(turn(employee="boss").id)
    hermes.now = hermes.now.replace(year=2031)
    (receipt,) = hermes.host().approve(before.id).receipts
    assert (receipt.status, receipt.approved, receipt.at) == ("ok", True, before.receipts[0].at)


def test_a_child_does_not_wait_on_after_its_parent_has_ended(hire, hermes, turn):
    def interrupt(event):
        if isinstance(event, CallFinished):
            raise KeyboardInterrupt

    hire("boss", delegates=["ada"]).reply(calls=[to("ada")])
    hire("ada", **WRITER).call("workspace_write", path="a", content="a")
    with pytest.raises(KeyboardInterrupt):
        turn(employee="boss", on_event=interrupt)
    child, _ = hermes.host().log.newest()
    assert (child.status, child.pending) == ("stopped", None)


def test_a_parent_whose_time_is_up_stops_instead_of_waiting(hire, hermes, turn):
    hire("boss", delegates=["ada", "bob"], limits={"seconds": 1}).reply(
        calls=[to("ada"), to("bob")]
    )
    hire("ada", **WRITER).call("workspace_write", path="a", content="a")
    hire("bob").reply("Late.", delay=60)
    tree = hermes.host().log.tree(turn(employee="boss"))
    assert {each.status for _, each in tree} == {"stopped"}


def test_ctrl_c_at_a_childs_question_ends_the_whole_tree(hire, hermes, turn):
    def ask(pending):
        assert current_thread() is main_thread()  # no other is ever interrupted
        raise KeyboardInterrupt

    hire("boss", delegates=["lead"]).reply(calls=[to("lead")])
    hire("lead", delegates=["ada"]).reply(calls=[to("ada"), to("ada", "More.")])
    hire("ada", cycle=True, **WRITER).call("workspace_write", path="a", content="a")
    with pytest.raises(KeyboardInterrupt):
        turn(employee="boss", on_ask=ask)
    assert {each.reason for each in hermes.host().log.newest()} == {"it was interrupted"}
    assert not Path("a").exists()


def test_of_two_approved_writes_to_one_file_neither_undoes_the_other(hire, turn):
    together = Barrier(2, timeout=10)

    def line_up(event):
        if getattr(event, "tool", "") == "workspace_write":
            together.wait()

    hire("boss", delegates=["ada", "bob"]).reply(calls=[to("ada"), to("bob")]).reply("Done.")
    for name in ("ada", "bob"):
        hire(name, **WRITER).call("workspace_write", path="a", content=name).reply("Done.")
    run = turn(employee="boss", on_ask=lambda pending: True, on_event=line_up)
    assert sorted(statuses(run)) == ["failed", "ok"]


def test_forgetting_follows_words_up_and_down_the_tree(hermes, hire, turn):
    record = hermes.host().memory.add("semantic", "The phrase is zebraquartz.", agent="ada")
    boss = hire("boss", delegates=["ada", "bob"], memory={"substores": ["episodic"]})
    boss.reply(calls=[to("ada", "The phrase?")]).reply(calls=[to("bob", "Use zebraquartz.")])
    boss.reply("It is zebraquartz.")
    hire("ada", memory={"substores": ["semantic"]}).reply("zebraquartz")
    hire("bob", memory={"substores": ["episodic"]}).reply("Used.")
    assert "zebraquartz" in turn(employee="boss").answer
    hermes.host().memory.forget([record.id], write=True)
    assert hermes.files_with("zebraquartz") == []
