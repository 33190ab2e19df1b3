import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_hookspecs.testing.contracts.transcript import TranscriptContract, read

PLUGIN = "transcript:gemini"
SAMPLES = Path(__file__).parents[4] / "shared/samples/gemini-cli"
HEADER = {"sessionId": "s1", "projectHash": "h", "startTime": "2026-02-01T08:00:00Z"}
TOUCH = {"$set": {"lastUpdated": "2026-02-01T09:00:00Z"}}


def user(id, *parts, **more):
    content = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {
        "id": id,
        "timestamp": "2026-02-01T09:00:00Z",
        "type": "user",
        "content": content,
    } | more


def gemini(id, *parts, **more):
    return user(id, *parts, type="gemini") | more


def snapshot(*messages):
    return {"$set": {"messages": messages}}


def lines(*records):
    texts = (r if isinstance(r, str) else json.dumps(r, ensure_ascii=False) for r in records)
    return "".join(f"{text}\n" for text in texts)


def ids(reading):
    return [each.id for each in reading.said]


CONTEXT = user("ctx", "<session_context>\n- **Workspace Directories:**\n  - /src/mill\n")
TALK = [user("u1", "yes"), gemini("g1", "Sure?"), user("u2", "yes"), gemini("g2", "Done now.")]
COMPRESSED = [
    user("r1", "<scratchpad>…</scratchpad>\n<state_snapshot>All of it</state_snapshot>"),
    gemini("r2", "Got it. Thanks for the additional context!"),
    user("c1", "yes"),
    gemini("c2", "Done", " now."),
]


@pytest.fixture
def log(hermes):
    def read_log(*records, header=HEADER):
        return read(hermes, PLUGIN, hermes.write("session-1.JSONL", lines(header, *records)))

    return read_log


class TestContract(TranscriptContract):
    @pytest.fixture
    def plugin(self):
        return PLUGIN

    @pytest.fixture(params=["json", "jsonl"])
    def sample(self, hermes, request):
        text = json.dumps(HEADER | {"messages": TALK}) if request.param == "json" else None
        return hermes.write(f"any.{request.param}", text or lines(HEADER, *TALK))


def test_the_title_is_the_summary_or_else_the_folder(log):
    (said,) = log(snapshot(CONTEXT), user("u", "hi", timestamp=None)).said
    assert (said.session, said.title) == ("s1", "/src/mill")
    assert said.at == datetime(2026, 2, 1, 8, tzinfo=UTC)
    assert log(CONTEXT, TALK[0], {"$set": {"summary": "Milling"}}).said[0].title == "Milling"


def test_a_repeated_id_replaces_the_message_and_a_draft_does_not_hide_it(log):
    draft, whole = gemini("g", content="I will"), gemini("g", content="I will look.")
    called = whole | {"toolCalls": [{}], "thoughts": [{}, {}]}
    reading = log(draft, whole, called)
    assert reading.texts == [("assistant", "I will look.")]
    assert reading.left_out == {"bookkeeping": 1, "second copy": 2, "tool call": 1, "reasoning": 2}
    assert log(draft).said[0].key != reading.said[0].key == log(whole).said[0].key


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (CONTEXT, "injected context"),
        (user("x", "<hook_context>Be brief</hook_context>"), "injected context"),
        (user("x", "Here is the user's editor context as a JSON object."), "injected context"),
        (user("x", "Please continue.", displayContent="the last prompt"), "injected context"),
        (user("x", {"functionResponse": {}}, "the file's text"), "tool result"),
        (user("x", {"inlineData": {}}), "attachment"),
        (gemini("x", {"text": "Hmm", "thought": True}), "reasoning"),
        (gemini("x", {"functionCall": {}}), "tool call"),
        (gemini("x", content=""), "empty message"),
        (user("x", "Quota", type="error"), "error notice"),
        (user("x", "Hello", type="narrator"), "unknown type"),
        ({"$undo": 1}, "unknown type"),
    ],
)
def test_what_is_not_dialogue_is_counted(log, other, reason):
    reading = log(other)
    assert (reading.said, reading.left_out) == ([], {"bookkeeping": 1, reason: 1})


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        (user("u", "/usr/bin/mill crashes"), "/usr/bin/mill crashes"),
        (user("u", "?why"), "?why"),
        (user("u", content={"text": "a\u2028b"}), "a\u2028b"),
        (user("u", "Go", "<hook_context>Be brief</hook_context>"), "Go"),
        (user("u", "See @a", "\n--- Content from referenced files ---", "its text"), "See @a"),
        (user("u", content="See @a\n--- Content from referenced files ---\nits text"), "See @a"),
        (user("u", "A long template", displayContent=[{"text": "/review a"}]), "/review a"),
        (user("u", "I ran the following shell command:\n```sh\nls\n```\n\nThis produced"), "!ls"),
        (
            user("u", "<state_snapshot>mine</state_snapshot>"),
            "<state_snapshot>mine</state_snapshot>",
        ),
    ],
)
def test_what_was_typed_is_kept_and_nothing_else(log, message, typed):
    assert log(message).texts == [("user", typed)]


@pytest.mark.parametrize(("to", "kept"), [("u2", ["u1", "g1", "u3"]), ("gone", ["u3"])])
def test_a_rewind_abandons_that_message_and_the_later_ones(log, to, kept):
    reading = log(*TALK, {"$rewindTo": to}, user("u3", "no"))
    assert ids(reading) == kept
    assert reading.left_out["abandoned branch"] == 5 - len(kept)


def test_a_snapshot_brings_back_what_it_lists(log):
    assert ids(log(*TALK, {"$rewindTo": "gone"}, snapshot(*TALK[:2]))) == ["u1", "g1"]


def test_resuming_repeats_nothing_and_leaks_no_reasoning(log):
    resumed = gemini("g1", {"text": "Hmm", "thought": True}, "Sure?")
    assert log(*TALK[:2], snapshot(TALK[0], resumed), *TALK[2:]).said == log(*TALK).said
    assert log(snapshot(TALK[0], resumed), *TALK[2:]).said == log(*TALK).said


@pytest.mark.parametrize(
    "compression",
    [
        [snapshot(*COMPRESSED)],
        [*COMPRESSED, {"$patch": {"removeIds": [each["id"] for each in TALK]}}],
    ],
    ids=["$set", "$patch"],
)
def test_compression_loses_no_original_and_adds_no_copy(log, compression):
    reading = log(*TALK, TOUCH, *compression, user("u3", "yes"))
    assert ids(reading) == ["u1", "g1", "u2", "g2", "u3"]
    assert (reading.left_out["recap"], reading.left_out["second copy"]) == (2, 2)
    again = snapshot(*(each | {"id": each["id"] + "'"} for each in COMPRESSED))
    assert ids(log(*TALK, TOUCH, *compression, again)) == ["u1", "g1", "u2", "g2"]
    assert ids(log(*TALK, TOUCH, *compression, again, {"$rewindTo": "c1'"})) == ["u1", "g1"]


def test_retained_turns_are_kept_where_their_originals_are_not(log):
    assert ids(log(snapshot(*COMPRESSED))) == ["c1", "c2"]


def test_a_subagent_was_not_prompted_by_a_person(log):
    reading = log(*TALK[:2], header=HEADER | {"kind": "subagent"})
    assert [(each.role, each.speaker) for each in reading.said] == [("assistant", "subagent")]
    assert reading.left_out["prompt to a subagent"] == 1


def test_a_bad_line_costs_only_itself(log):
    surrogate = json.dumps(user("u9", "\udcb2"))
    damage = ["", '{"id": "u2", "ty', {"$rewindTo": "u2"}, snapshot(*TALK[:2], 7), surrogate]
    reading = log(TOUCH, *TALK[:2], *damage, header="{a header that is damaged")
    assert [each.text for each in reading.said] == ["yes", "Sure?", "\ufffd"]
    assert [reason[:6] for reason in reading.unreadable] == ["line 1", "line 6", "line 8"]


def test_an_old_file_is_read_in_any_order_of_keys_and_up_to_where_it_is_cut(hermes):
    whole = HEADER | {"messages": [user("u0", "long " * 60_000), *TALK]}
    in_order = hermes.write("a.json", json.dumps(whole, sort_keys=True, indent=2))
    assert len(read(hermes, PLUGIN, in_order).said) == 5
    cut = read(hermes, PLUGIN, hermes.write("b.json", json.dumps(whole)[:-3]))
    assert (ids(cut), len(cut.unreadable)) == (["u0", "u1", "g1", "u2"], 1)


def test_an_old_file_that_was_resumed_and_grows_adds_only_what_is_new(hermes):
    old = hermes.write("chats/session-1.json", json.dumps(HEADER | {"messages": TALK}))
    grown = lines(HEADER, *TALK, snapshot(*COMPRESSED), user("u3", "yes"), gemini("g3", "Again."))
    news = []
    for text in ("", grown[:-20], grown):
        hermes.write("chats/session-1.jsonl", text)
        news.append(hermes.host().import_(old.parent, agent="ada", write=True).new)
    assert news == [4, 1, 1]


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(["yes", "no", 0, 1, 3]), max_size=12))
def test_no_run_of_compressions_changes_what_was_said(log, steps):
    """A number compresses the history, and retains that many messages."""
    records, seen, said = [], [], []
    for n, step in enumerate(steps):
        if isinstance(step, str):
            records.append(user(f"u{n}", step))
            seen.append(step)
            said.append(f"u{n}")
        else:
            seen = seen[-step:] if step else []
            retained = COMPRESSED[:2] + [user("", text) for text in seen]
            records.append(snapshot(*(m | {"id": f"{n}.{i}"} for i, m in enumerate(retained))))
    assert ids(log(*records)) == said


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real sessions are absent")
def test_real_sessions(hermes):
    reading = read(hermes, PLUGIN, SAMPLES)
    roles = "".join(each.role[0] for each in reading.said)
    assert roles == "uaa" + "ua" * 6
    assert len({each.key for each in reading.said if each.title.endswith("/cwd")}) == 15
    counts = [reading.left_out[why] for why in ("recap", "abandoned branch", "unknown type")]
    assert (counts, reading.unreadable) == ([2, 2, 0], [])
