import json
import socket
from types import SimpleNamespace

import pytest

from hermes_hookspecs import Connector, HermesError, hookimpl
from hermes_hookspecs.support.tools import tool

AT_ONCE = {"retry-after-ms": "0"}


def sent(hermes, index=-1):
    return json.dumps(hermes.model.requests[index].body)


def test_a_turn_reads_a_real_file_and_leaves_a_receipt(hermes, turn, protocol):
    hermes.write("src/app.py", "print('walrus')\n")
    hermes.model.call("workspace_read", path="src/app.py").reply("src/app.py prints a word.")
    streamed = []
    run = turn(on_text=streamed.append)
    (receipt,) = run.receipts
    assert (receipt.tool, receipt.arguments) == ("workspace_read", {"path": "src/app.py"})
    assert (receipt.status, run.status, run.unsupported) == ("ok", "ok", ())
    assert "walrus" in sent(hermes)
    assert "".join(streamed) == run.answer
    assert (run.usage.input_tokens, run.usage.output_tokens, run.usage.usd) == (200, 40, None)
    assert hermes.host().log.get(run.id) == run


@pytest.mark.parametrize("kind", ["anthropic", "openai-responses"])
def test_signed_thinking_goes_back_to_the_model_and_into_no_record(hermes, turn, kind):
    hermes.model.reply(thinking="Musing.", calls=[("workspace_list", {})]).reply("Done.")
    hermes.configure(providers={"scripted": {"kind": kind}})
    run = turn()
    assert "scripted-signature" in sent(hermes)
    assert "Musing" not in repr(run)


def test_overload_is_waited_out(hermes, turn, protocol):
    hermes.model.fail(429, headers=AT_ONCE).fail(529, headers=AT_ONCE).reply("Done.")
    assert turn().answer == "Done."


def test_a_cut_stream_is_paid_for_and_asked_again(hermes, turn, protocol):
    hermes.model.reply("The first try.", broken=True).reply("The second.")
    run = turn()
    assert (run.status, run.answer, run.usage.estimated) == ("ok", "The second.", True)
    assert run.usage.input_tokens > 100
    assert "asking again" in run.warnings[0]


def test_replies_that_stay_empty_fail_the_turn(hermes, turn, protocol):
    hermes.model.reply("").reply(" ").reply("")
    run = turn()
    assert (run.status, run.reason, run.answer) == ("failed", "the reply was empty", None)
    assert hermes.host().memory.newest("episodic") == []


def test_a_truncated_call_is_never_run(hermes, turn, protocol):
    hermes.write("a.txt", "walrus")
    hermes.model.reply(calls=[("workspace_read", {"path": "a.txt"})], stop="cut")
    run = turn()
    assert (run.status, run.receipts[0].status) == ("stopped", "failed")
    assert run.receipts[0].result.startswith("not run")


@pytest.mark.parametrize("arguments", ['{"path": ', "[1]", '{"path": 5}', "{}", "[" * 5000])
def test_bad_arguments_fail_the_call_and_the_model_may_mend_them(hermes, turn, protocol, arguments):
    hermes.model.reply(calls=[("workspace_read", arguments)]).call("workspace_list").reply("Done.")
    run = turn()
    assert ([each.status for each in run.receipts], run.status) == (["failed", "ok"], "ok")


def test_a_refusal_fails_the_turn(hermes, turn, protocol):
    hermes.model.reply("No.", stop="refused")
    run = turn()
    assert (run.status, run.answer) == ("failed", None)


def test_a_paused_reply_is_sent_back_and_joined(hermes, turn):
    hermes.model.reply("First half, ", stop="paused").reply("second half.")
    hermes.configure(providers={"scripted": {"kind": "anthropic"}})
    assert turn().answer == "First half, second half."


def test_a_providers_error_is_the_runs_reason(hermes, turn):
    hermes.model.fail(401, "bad key")
    run = turn()
    assert (run.status, "401: bad key" in run.reason) == ("failed", True)
    assert hermes.host().log.get("last").status == "failed"


def test_the_same_call_with_the_same_result_three_times_stops_the_turn(hermes, turn):
    for _ in range(5):
        hermes.model.call("workspace_read", path="gone.txt").call("workspace_list")
    run = turn()
    assert (run.status, len(run.receipts)) == ("stopped", 5)
    assert "same call" in run.reason


@pytest.fixture
def counter(hermes):
    state = {"value": 0}

    def look() -> str:
        """Look."""
        return "the same"

    def bump(by: int) -> str:
        """Change."""
        state["value"] += by
        return "done"

    tools = [tool(look, effect="read"), tool(bump, effect="write")]
    hermes.use("connector:c", SimpleNamespace(hermes_connector=hookimpl(lambda: Connector(tools))))
    return state


def test_a_change_in_between_makes_a_repeat_worth_while(hermes, turn, counter):
    hermes.employee("ada", connectors=["c"], permissions={"allow": ["c_bump"]})
    for by in (1, 2, 3):
        hermes.model.call("c_look").call("c_bump", by=by)
    hermes.model.reply("Done.")
    assert (turn(employee="ada").status, counter["value"]) == ("ok", 6)


def test_a_write_without_permission_is_not_offered_and_is_denied(hermes, turn, counter):
    hermes.employee("ada", connectors=["c"])
    hermes.model.call("c_bump", by=1).reply("I changed it.")
    run = turn(employee="ada")
    assert "c_bump" not in sent(hermes, 0)
    assert (run.receipts[0].status, run.status, counter["value"]) == ("denied", "unverified", 0)


def test_a_conversation_that_outgrows_the_context_sheds_old_results(hermes, turn):
    for name in "abc":
        hermes.write(f"{name}.txt", f"{name * 40} line\n" * 150)
        hermes.model.call("workspace_read", path=f"{name}.txt")
    hermes.model.reply("a.txt is long.")
    hermes.configure(models={"scripted/model": {"context": 8000}})
    run = turn()
    assert ("a" * 40 in sent(hermes), "c" * 40 in sent(hermes)) == (False, True)
    assert (run.status, "shed" in run.warnings[0]) == ("ok", True)
    assert "a" * 40 in run.receipts[0].result


def test_the_servers_own_word_on_the_context_also_sheds_and_voids_thinking(hermes, turn):
    hermes.write("a.txt", "walrus\n" * 100)
    hermes.model.reply(thinking="Hm.", calls=[("workspace_read", {"path": "a.txt"})])
    hermes.model.fail(400, "prompt is too long").reply("Done.")
    hermes.configure(providers={"scripted": {"kind": "anthropic"}})
    assert turn().status == "ok"
    assert ("walrus" in sent(hermes), "signature" in sent(hermes)) == (False, False)


def test_a_prompt_too_long_with_nothing_to_shed_fails_with_advice(hermes, turn):
    hermes.model.fail(400, "too long", code="context_length_exceeded")
    run = turn()
    assert (run.status, "never cut" in run.reason) == ("failed", True)


def test_the_first_available_model_is_used_and_the_others_are_explained(hermes, turn):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        down = {"kind": "openai", "base_url": f"http://127.0.0.1:{closed.getsockname()[1]}"}
    hermes.model.reply("Hello.")
    hermes.configure(providers={"down": down})
    models = ["anthropic/a", "olama/b", "down/c", "scripted/d"]
    hermes.employee("ada", soul={"model_preferences": models}, connectors=["workspace"])
    run = turn(employee="ada")
    assert (run.model, hermes.model.requests[0].body["model"]) == ("scripted/d", "d")
    reasons = ["set ANTHROPIC_API_KEY", "did you mean 'ollama'", "cannot connect"]
    assert all(reason in warning for reason, warning in zip(reasons, run.warnings, strict=True))


def test_with_no_model_the_error_says_what_to_set(hermes, turn):
    with pytest.raises(HermesError, match=r'(?s)--model PROVIDER/MODEL.*model = ".*config\.toml'):
        turn()
    with pytest.raises(HermesError, match="openai/gpt is not available: set OPENAI_API_KEY"):
        turn(model="openai/gpt")


def test_the_model_can_read_the_files_of_a_bound_skill_only(hermes, turn):
    hermes.write(hermes.skill("tidy", "See the references.") / "references/a.md", "Fold socks.")
    hermes.write(hermes.home / "skills/tidy/.env", "A=1")
    hermes.write(hermes.skill("other", "Unbound.") / "b.md", "Hidden.")
    hermes.employee("ada", skills=["tidy"])
    asked = [("tidy", "."), ("tidy", "references/a.md"), ("other", "b.md")]
    asked += [("tidy", "../other/b.md"), ("tidy", ".env")]
    hermes.model.reply(calls=[("skill_read", {"skill": s, "path": p}) for s, p in asked])
    hermes.model.reply("Done.")
    listing, read, *refused = turn(employee="ada").receipts
    assert (listing.result, read.result) == ("SKILL.md\nreferences/", "1\tFold socks.")
    assert [each.status for each in refused] == ["denied"] * 3
