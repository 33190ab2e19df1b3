import json
from compression import zstd
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_hookspecs import Unreadable
from hermes_hookspecs.testing.contracts.transcript import TranscriptContract, read
from hermes_transcript_codex import hermes_transcript

PLUGIN = "transcript:codex"
SAMPLES = Path(__file__).parents[4] / "shared" / "samples"
SUBAGENT = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}
SHELL = "<user_shell_command>\n<command>\nls\n</command>\n<result>a</result></user_shell_command>"


def at(second):
    return datetime(2026, 1, 2, tzinfo=UTC) + timedelta(seconds=second)


def line(kind, second=0, /, **payload):
    return {"timestamp": at(second).isoformat(), "type": kind, "payload": payload}


def header(id="parent", second=0, **more):
    start = at(second).isoformat()
    return line("session_meta", second, **{"id": id, "timestamp": start, "cwd": "/srv", **more})


def event(kind, **more):
    return line("event_msg", type=kind, **more)


def turn(second):
    time = f"{int(at(second).timestamp() * 1000):012x}"
    return event("task_started", turn_id=f"{time[:8]}-{time[8:]}-7000-8000-{'0' * 12}")


def message(role, *texts, second=0, **more):
    content = [{"type": "input_text", "text": t} if isinstance(t, str) else t for t in texts]
    return line("response_item", second, type="message", role=role, content=content, **more)


def exchange(prompt, second, turns=True):
    said = [
        message("user", prompt, second=second + 1),
        message("assistant", "ok", second=second + 2),
    ]
    return [turn(second), *said] if turns else said


def copied(lines, second):
    return [{**each, "timestamp": at(second).isoformat()} for each in lines]


def jsonl(*lines):
    return "".join(json.dumps(each) + "\n" for each in lines)


def words(reading):
    return [each.text for each in reading.said]


def keys(reading):
    return [each.key for each in reading.said]


@pytest.fixture
def reading(hermes):
    return lambda *lines, name="a.jsonl": read(hermes, PLUGIN, hermes.write(name, jsonl(*lines)))


class TestContract(TranscriptContract):
    @pytest.fixture
    def plugin(self):
        return PLUGIN

    @pytest.fixture
    def sample(self, hermes):
        return hermes.write("rollout.jsonl", jsonl(header(), *exchange("hello", 10)))


class TestLayouts:
    def test_flat_messages_have_the_headers_time(self, reading):
        context = "<environment_context><cwd>/srv</cwd></environment_context>"
        items = [message("user", context), message("user", "hi"), message("assistant", "ok")]
        found = reading(
            {"id": "old", "timestamp": at(5).isoformat(), "instructions": None},
            {"record_type": "state"},
            *(each["payload"] for each in items),
            {"type": "function_call", "id": "f", "arguments": "{}"},
            name="rollout-2020-01-01T00-00-00-other.jsonl",
        )
        assert found.texts == [("user", "hi"), ("assistant", "ok")]
        assert {(s.session, s.at, s.title) for s in found.said} == {("old", at(5), "/srv")}
        assert found.left_out == {"bookkeeping": 2, "injected context": 1, "tool call": 1}

    @pytest.mark.parametrize(
        "copy",
        [
            event("user_message", message="hi"),
            event("item_completed", item={"type": "UserMessage"}),
        ],
    )
    def test_what_is_stored_twice_is_read_once(self, reading, copy):
        found = reading(header(session_id="other"), message("user", "hi", second=9, id="m"), copy)
        assert [(s.text, s.at, s.id, s.session) for s in found.said] == [
            ("hi", at(9), "m", "parent")
        ]
        assert found.left_out["second copy"] == 1

    def test_commentary_and_the_answer_are_both_kept(self, reading):
        replies = [
            message("assistant", each, phase=each) for each in ("commentary", "final_answer")
        ]
        assert words(reading(header(), *replies)) == ["commentary", "final_answer"]


class TestWhatWasTyped:
    @pytest.mark.parametrize(
        "context",
        [
            "# AGENTS.md instructions for /srv\n\nBe brief.",
            '<hook_prompt hook_run_id="1">x</hook_prompt>',
            "Automation: Scan\nAutomation ID: scan\nAutomation memory: m.md\n\nScan.",
            "Warning: apply_patch was requested via shell.",
            *(
                f"<{tag}>\nx\n</{tag}>"
                for tag in (
                    *("user_instructions", "environment_context", "turn_aborted", "skill"),
                    *("subagent_notification", "recommended_plugins"),
                )
            ),
        ],
    )
    def test_each_block_is_judged_by_itself(self, reading, context):
        found = reading(header(), message("user", context, "mine", context))
        assert (words(found), found.left_out["injected context"]) == (["mine"], 2)

    @pytest.mark.parametrize(
        ("blocks", "expected"),
        [
            (["# Context from my IDE setup:\na.py\n## My request for Codex:\nwhy?\n"], "why?"),
            (["# Files mentioned by the user:\n## a.py: /a.py\n## My request:\nwhy?"], "why?"),
            (["<in-app-browser-context a=1>x</in-app-browser-context>\n## My request:\nso"], "so"),
            (["<skill>x</skill>\n# AGENTS.md instructions for /srv\nBe brief.", "mine"], "mine"),
            ([SHELL], "!ls"),
            (["<image name=[Image #1]>", {"type": "input_image"}, "</image>", "this"], "this"),
            (["<skill>x</skill>\n<turn_aborted>y</turn_aborted>\nmine"], "mine"),
            (["<skill> is not closed"], "<skill> is not closed"),
            (["drop ## My request for Codex: here"], "drop ## My request for Codex: here"),
        ],
    )
    def test_the_persons_words_are_found(self, reading, blocks, expected):
        assert reading(header(), message("user", *blocks)).texts == [("user", expected)]

    @pytest.mark.parametrize(
        ("unsaid", "reason"),
        [
            (message("developer", "Rules."), "injected context"),
            (message("user", "Another language model started to solve this problem"), "recap"),
            (message("user"), "empty message"),
            (message("user", {"type": "input_image"}), "attachment"),
            (
                message("assistant", '{"author":"/root","trigger_turn":true}'),
                "prompt to a subagent",
            ),
            (line("response_item", type="reasoning", content=None), "reasoning"),
            (line("response_item", type="custom_tool_call"), "tool call"),
            (line("response_item", type="function_call_output", output={}), "tool result"),
            (line("compacted", message="", replacement_history=[message("user", "x")]), "recap"),
            (event("error", message="x"), "error notice"),
            ({**line("hologram"), "payload": []}, "unknown type"),
        ],
    )
    def test_the_rest_is_counted_by_reason(self, reading, unsaid, reason):
        found = reading(header(), unsaid)
        assert (found.said, found.left_out) == ([], {"bookkeeping": 1, reason: 1})

    def test_a_recap_recorded_as_a_reply_is_left_out(self, reading):
        recap = [message("assistant", "So far."), line("compacted", message="Preface:\nSo far.")]
        assert words(reading(header(), *exchange("hi", 10), *recap)) == ["hi", "ok"]


class TestRollback:
    @pytest.mark.parametrize(("turns", "standing"), [(0, 4), (1, 2), (2, 0), (9, 0), (-1, 4)])
    def test_the_last_turns_are_withdrawn(self, reading, turns, standing):
        aborted = message("user", "<turn_aborted>x</turn_aborted>")
        back = event("thread_rolled_back", num_turns=turns)
        found = reading(
            header(), *exchange("a", 10), *exchange("b", 20), aborted, back, *exchange("c", 30)
        )
        assert words(found) == [*["a", "ok", "b", "ok"][:standing], "c", "ok"]
        assert found.left_out["abandoned branch"] == 4 - standing

    def test_an_image_begins_a_turn_and_a_shell_escape_does_not(self, reading):
        image = exchange({"type": "input_image"}, 20)
        back = event("thread_rolled_back", num_turns=1)
        found = reading(header(), *exchange("a", 10), *image, message("user", SHELL), back)
        assert words(found) == ["a", "ok"]


@pytest.mark.parametrize("turns", [True, False], ids=["with turn ids", "without"])
class TestCopies:
    def test_a_fork_and_its_fork_give_copies_the_parents_keys(self, reading, turns):
        parent = [header(), *exchange("yes", 10, turns), *exchange("yes", 20, turns)]
        fork = [header("fork", 50, forked_from_id="parent"), *copied(parent, 50)]
        fork += exchange("yes", 60, turns)
        third = [header("third", 90, forked_from_id="fork"), *copied(fork, 90)]
        found = reading(*fork)
        assert keys(found)[:4] == keys(reading(*parent))
        assert keys(found) == keys(reading(*third))
        assert len(set(keys(found))) == 6
        assert [each.session for each in found.said] == ["parent"] * 4 + ["fork"] * 2
        assert max(each.at for each in found.said[:4]) <= at(20)

    def test_a_reverted_thread_repeats_no_key_and_takes_none(self, reading, turns):
        start = [header(), *exchange("a", 10, turns)]
        old = keys(reading(*start, *exchange("b", 20, turns)))
        new = keys(reading(*start, *exchange("c", 30, turns), name="a_2.jsonl"))
        assert old[:2] == new[:2]
        assert len({*old, *new}) == 6

    def test_two_threads_share_no_key_even_in_one_file(self, reading, turns):
        other = [header("other", 50), *exchange("yes", 60, turns)]
        found = reading(header(), *exchange("yes", 10, turns), *other)
        assert len(set(keys(found))) == 4
        assert keys(found)[2:] == keys(reading(*other))

    def test_a_subagents_prompt_is_not_the_persons(self, reading, turns):
        parent = [header(), *exchange("mine", 10, turns)]
        own = header("child", 50, forked_from_id="parent", source=SUBAGENT)
        found = reading(own, *copied(parent[:-1], 50), *exchange("count them", 50, turns))
        assert words(found) == ["mine", "ok"][0 if turns else 1 :]
        assert (found.said[-1].session, found.said[-1].speaker) == ("child", "subagent")
        assert keys(found)[:-1] == keys(reading(*parent))[: 1 if turns else 0]


class TestIdentity:
    def test_a_paginated_subagent_starts_at_its_own_ordinal(self, reading):
        own = header("child", 50, source=SUBAGENT, subagent_history_start_ordinal=4)
        lines = [own, *exchange("mine", 10), *exchange("count them", 51)]
        found = reading(*({**each, "ordinal": n} for n, each in enumerate(lines)))
        assert [(each.text, each.at) for each in found.said] == [("ok", at(53))]
        assert found.left_out["second copy"] == 2

    def test_a_fork_that_points_at_its_history_has_only_its_own(self, reading):
        own = header("fork", 50, forked_from_id="parent", history_base={"thread_id": "parent"})
        found = reading(own, *exchange("yes", 60))
        assert {each.session for each in found.said} == {"fork"}
        assert not set(keys(found)) & set(keys(reading(header(), *exchange("yes", 10))))

    def test_turn_ids_that_are_only_counters_do_not_join_threads(self, reading):
        lines = [event("task_started", turn_id="1"), message("user", "yes")]
        assert keys(reading(header("a"), *lines)) != keys(reading(header("b"), *lines))

    def test_any_log_has_distinct_keys_that_growth_does_not_change(self, hermes):
        host = hermes.host()
        lines = [turn(1), turn(2), header(), message("user", "yes"), message("assistant", "yes")]

        def keys_of(log):
            [source] = host.sources(hermes.write("a.jsonl", jsonl(header(), *log)))
            return [each.key for each in hermes_transcript().read(source) if hasattr(each, "key")]

        @settings(
            derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
        )
        @given(st.lists(st.sampled_from(lines), max_size=12), st.integers(0, 12))
        def check(log, cut):
            early, late = keys_of(log[:cut]), keys_of(log)
            assert late[: len(early)] == early
            assert len(set(late)) == sum(each in lines[3:] for each in log)

        check()


class TestFiles:
    @pytest.mark.parametrize(
        "entry", [{"session_id": "s", "ts": 1, "text": "hi"}, {"id": "s", "thread_name": "A"}]
    )
    def test_an_index_is_not_a_conversation(self, reading, entry):
        assert reading(entry).left_out == {"not a conversation": 1}

    def test_a_header_longer_than_the_head_is_recognised_when_packed(self, hermes):
        text = jsonl(header(instructions="x" * 300_000), *exchange("hi", 10))
        packed = hermes.write("A.JSONL.zst", "")
        packed.write_bytes(zstd.compress(text.encode()))
        assert words(read(hermes, PLUGIN, packed)) == ["hi", "ok"]

    def test_a_damaged_header_costs_only_itself(self, hermes, reading):
        found = read(hermes, PLUGIN, hermes.write("b.jsonl", "{\n" + jsonl(*exchange("hi", 10))))
        assert keys(found) == keys(reading(header(), *exchange("hi", 10)))
        assert found.unreadable == ["line 1: it is not JSON"]

    @pytest.mark.parametrize(
        "first",
        [
            {"id": "1", "timestamp": 1, "type": "message", "role": "user", "content": "x"},
            {"type": "user", "uuid": "a", "sessionId": "s", "message": {}},
            {"sessionId": "s", "projectHash": "p"},
            {"timestamp": 1, "type": "order_placed", "payload": {}},
        ],
    )
    def test_another_format_is_not_recognised_and_is_unreadable_by_force(self, hermes, first):
        [source] = hermes.host().sources(hermes.write("rollout.jsonl", jsonl(first)))
        assert not hermes_transcript().recognises(source)
        assert [type(each) for each in hermes_transcript().read(source)] == [Unreadable]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real samples are not beside the repository")
def test_real_rollouts(hermes):
    found = read(hermes, PLUGIN, SAMPLES)
    prompts = {each.key: each.text for each in found.said if each.role == "user"}
    assert (found.unreadable, found.left_out["unknown type"]) == ([], 0)
    assert len(prompts) == 18
    assert len(found.said) - len(set(keys(found))) == 4  # the two exchanges that a fork copied
    assert "!sleep 5" in prompts.values()
    assert not [text for text in prompts.values() if text.startswith(("<", "#", "Count the"))]
    assert all(each.at and each.title for each in found.said)
