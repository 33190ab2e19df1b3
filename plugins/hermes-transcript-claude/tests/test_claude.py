import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_hookspecs import Unreadable
from hermes_hookspecs.testing.contracts.transcript import TranscriptContract, read
from hermes_transcript_claude import hermes_transcript
from hermes_transcript_claude.branches import abandoned
from hermes_transcript_claude.typed import typed

PLUGIN = "transcript:claude"
SAMPLES = Path(__file__).parents[4] / "shared" / "samples"
QUICK = settings(
    derandomize=True, database=None, deadline=None, max_examples=50,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "


def line(kind, uuid, parent=None, **more):
    common = {"sessionId": "s1", "cwd": "/srv/my-shop", "timestamp": "2026-01-02T03:04:05.000Z"}
    return {"type": kind, "uuid": uuid, "parentUuid": parent, **common, **more}


def blocks(content):
    if isinstance(content, str):
        return content
    return [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]


def user(uuid, content, parent=None, **more):
    return line("user", uuid, parent, message={"content": blocks(content)}, **more)


def reply(uuid, content, parent=None, **more):
    message = {"id": "msg_1", "model": "<synthetic>", "content": blocks([content])}
    return line("assistant", uuid, parent, message=message, **more)


def queued(uuid, prompt, mode="prompt"):
    attachment = {"type": "queued_command", "prompt": prompt, "commandMode": mode}
    return line("attachment", uuid, attachment=attachment)


def result(content, **more):
    return {"type": "tool_result", "tool_use_id": "t1", "content": content, **more}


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
        return hermes.write("s1.jsonl", jsonl(user("a", "hello"), reply("b", "hi", "a")))


class TestWhatIsKept:
    def test_a_message_has_its_id_time_session_and_folder(self, reading):
        [said] = reading({"type": "mode", "sessionId": "s1"}, user("a", "hello")).said
        assert (said.id, said.session, said.title) == ("a", "s1", "/srv/my-shop")
        assert said.at == datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)

    def test_a_message_without_a_time_has_the_conversations_start(self, reading):
        first, second = reading(user("a", "one"), user("b", "two", "a", timestamp=None)).said
        assert second.at == first.at is not None

    def test_every_line_of_a_streamed_reply_is_read(self, reading):
        found = reading(
            reply("a", {"type": "thinking", "thinking": "hm"}),
            reply("b", "First.", "a"),
            reply("c", {"type": "tool_use", "input": {"text": 1}}, "b"),
            user("d", [result([{"type": "text", "text": "output"}])], "c"),
            reply("e", "Second.", "d"),
        )
        assert found.texts == [("assistant", "First."), ("assistant", "Second.")]
        assert found.left_out == {"reasoning": 1, "tool call": 1, "tool result": 1}

    @pytest.mark.parametrize(
        ("content", "expected"),
        [
            ("<command-name>/fix</command-name>\n <command-args>a\nb</command-args>", "/fix a\nb"),
            ("<command-message>go…</command-message>\n<command-name>/go</command-name>", "/go"),
            ("<bash-input>ls <dir></bash-input>", "!ls <dir>"),
            ("<user-memory-input>use tabs</user-memory-input>", "# use tabs"),
            (["<ide_opened_file>a.py</ide_opened_file>", "why?"], "why?"),
            ("<ide_selection>x\ny</ide_selection>\nwhy?", "why?"),
            ("why?\n<system-reminder>x</system-reminder>", "why?"),
            (["[Request interrupted by user]", "stop"], "stop"),
            ([{"type": "image", "source": {}}, "this"], "this"),
            ([result("output"), "and this"], "and this"),
            ([result(f"{REFUSED}To proceed, the user said:\nuse uv", is_error=True)], "use uv"),
            ([result(f"{REFUSED}The reason for the rejection:  no", is_error=True)], "no"),
        ],
    )
    def test_what_was_typed_is_found_in_disguise(self, reading, content, expected):
        assert reading(user("a", content, origin={"kind": "human"})).texts == [("user", expected)]

    @pytest.mark.parametrize(
        "text",
        [
            "<div>a</div>",
            "<bash-stdout> means?",
            "is <ide_selection>x</ide_selection> ok",
            "Warmup",
        ],
    )
    def test_a_prompt_that_only_resembles_a_wrapper_is_whole(self, reading, text):
        assert words(reading(user("a", text))) == [text]

    def test_a_queued_prompt_is_kept_once(self, reading):
        enqueued = {"type": "queue-operation", "sessionId": "s1", "content": "wait"}
        found = reading(enqueued, queued("a", "wait"), queued("b", blocks(["and this"])))
        assert found.texts == [("user", "wait"), ("user", "and this")]

    def test_a_command_filed_under_system_is_kept(self, reading):
        contents = ["<command-name>/model</command-name>", "<local-command-stdout>"]
        lines = [line("system", each, subtype="local_command", content=each) for each in contents]
        assert reading(*lines).texts == [("user", "/model")]

    def test_the_best_title_is_taken_wherever_it_comes(self, reading):
        lines = [user("a", "hello")]
        for more, title in [
            ({"type": "summary", "summary": "Other", "leafUuid": "elsewhere"}, "/srv/my-shop"),
            ({"type": "summary", "summary": "Ours", "leafUuid": "a"}, "Ours"),
            ({"type": "custom-title", "customTitle": "Mine"}, "Mine"),
            ({"type": "ai-title", "aiTitle": "A model's"}, "Mine"),
        ]:
            lines.append(more)
            assert [each.title for each in reading(*lines).said] == [title]


class TestWhatIsLeftOut:
    @pytest.mark.parametrize(
        ("unsaid", "reason"),
        [
            (user("a", "A skill's body", isMeta=True), "injected context"),
            (user("a", "Wake up", promptSource="system"), "injected context"),
            (user("a", "Another Claude session sent a message:\nhi"), "injected context"),
            (user("a", "So far…", isCompactSummary=True), "recap"),
            (user("a", "This session is being continued from a previous conversation"), "recap"),
            (user("a", "done", origin={"kind": "a-new-kind"}), "injected context"),
            (user("a", "<local-command-stdout>x</local-command-stdout>"), "tool result"),
            (user("a", "<bash-stdout>x</bash-stdout><bash-stderr></bash-stderr>"), "tool result"),
            (user("a", "<task-notification>x</task-notification>\nRead it"), "injected context"),
            (user("a", "<ide_opened_file>x</ide_opened_file>"), "injected context"),
            (user("a", "[Request interrupted by user for tool use]"), "injected context"),
            (user("a", "<command-message>a skill</command-message>"), "injected context"),
            (user("a", [result(f"{REFUSED}STOP.", is_error=True)]), "tool result"),
            (user("a", [result(f"{REFUSED}the user said: a file's text")]), "tool result"),
            (user("a", [{"type": "document"}]), "attachment"),
            (user("a", " \n"), "empty message"),
            (user("a", []), "empty message"),
            (queued("a", "done", "task-notification"), "injected context"),
            (reply("a", "API Error", isApiErrorMessage=True), "error notice"),
            (reply("a", "No response requested."), "bookkeeping"),
            (reply("a", {"type": "hologram"}), "unknown type"),
            (reply("a", "So far…", isSidechain=True, agentId="acompact-1f"), "recap"),
            (reply("a", "Ready!", isSidechain=True, version="2.0.42"), "bookkeeping"),
            (line("attachment", "a", attachment={"type": "hook_success"}), "injected context"),
            (line("system", "a", subtype="away_summary", content="So far…"), "recap"),
            (line("hologram", "a", message="new", content={}), "unknown type"),
            ({"type": "summary", "summary": "A title", "leafUuid": "x"}, "bookkeeping"),
            ({"type": "file-history-snapshot", "snapshot": {}}, "bookkeeping"),
            ({"display": "hi", "timestamp": 1767323045000, "project": "/"}, "not a conversation"),
        ],
    )
    def test_it_is_counted_by_reason(self, reading, unsaid, reason):
        found = reading(unsaid)
        assert (found.said, found.left_out, found.unreadable) == ([], {reason: 1}, [])

    @pytest.mark.parametrize(
        "name", ["s1.jsonl", "agent-1.jsonl", "s1/subagents/workflows/a.jsonl"]
    )
    def test_only_a_subagents_own_work_is_kept(self, reading, name):
        lines = [
            user("a", "Warmup"),
            reply("b", "Ready!", "a"),
            user("c", "Find it", "b"),
            reply("d", "Found.", "c"),
        ]
        found = reading(*({**each, "isSidechain": True} for each in lines), name=name)
        assert [(s.text, s.speaker, s.session) for s in found.said] == [
            ("Found.", "subagent", "s1")
        ]
        assert found.left_out == {"prompt to a subagent": 2, "bookkeeping": 1}


class TestBranches:
    START = (user("a", "start"), reply("b", "ok", "a"), user("c", "red", "b"), reply("d", "R", "c"))

    def test_a_rewound_prompt_goes_with_all_below_it(self, reading):
        found = reading(*self.START, user("e", "darker", "d"), user("f", "blue", "b"))
        assert words(found) == ["start", "ok", "blue"]
        assert found.left_out == {"abandoned branch": 3}

    @pytest.mark.parametrize(
        "more",
        [
            [user("e", [result("parallel"), "note"], "b")],
            [user("e", "dangling", "gone"), user("f", "dangling too", "gone")],
            [user("e", "another root")],
            [user("e", "<bash-input>ls</bash-input>", "b")],
            [user("e", "second terminal", "b"), reply("f", "first goes on", "d")],
            [line("system", "e", logicalParentUuid="d"), user("f", "after compaction", "e")],
            [user("e", "loop", "f"), user("f", "pool", "e")],
        ],
    )
    def test_what_only_looks_like_a_rewind_loses_nothing(self, reading, more):
        found = reading(*self.START, *more)
        assert len(found.said) == 4 + sum(each["type"] != "system" for each in more)

    @QUICK
    @given(st.lists(st.integers(0, 12), min_size=1, max_size=12))
    def test_the_latest_line_and_its_ancestors_always_stand(self, links):
        parents = {str(n): str(link % n) if n else None for n, link in enumerate(links)}
        lost, latest = abandoned(parents, list(parents)), str(len(links) - 1)
        while latest:
            assert latest not in lost
            latest = parents[latest]


class TestIdentity:
    LINES = (user("a", "yes"), queued(None, "yes"), queued(None, "yes"), user("b", "yes", "a"))

    def test_the_same_word_again_is_another_message(self, reading):
        assert len(set(keys(reading(*self.LINES)))) == 4

    def test_growth_and_forks_change_no_key(self, reading):
        fork = [{**each, "sessionId": "s2"} for each in self.LINES]
        assert keys(reading(*fork, name="fork.jsonl"))[:2] == keys(reading(*self.LINES[:2]))

    def test_a_repeated_uuid_is_a_copy_unless_its_words_differ(self, reading):
        again = user("a", "yes", timestamp="2026-02-02T00:00:00Z")
        found = reading(user("a", "yes"), again, user("a", "no"))
        assert (words(found), found.left_out) == (["yes", "no"], {"second copy": 1})
        assert len(set(keys(found))) == 2

    def test_one_file_can_hold_two_sessions(self, reading):
        found = reading(user("a", "one"), user("b", "two", "a", sessionId="s2"))
        assert [each.session for each in found.said] == ["s1", "s2"]


class TestFiles:
    @pytest.mark.parametrize(
        "opening",
        [
            [{"type": "summary", "summary": "x", "leafUuid": "x"}] * 200,
            [{"type": "new"}],
            [user("z", [{"type": "image", "source": "x" * 300_000}])],
        ],
    )
    def test_any_opening_is_recognised(self, reading, opening):
        assert words(reading(*opening, user("a", "hello"), name="NOTES.JSONL")) == ["hello"]

    @pytest.mark.parametrize(
        ("name", "first"),
        [
            ("a.json", user("a", "hello")),
            ("a.jsonl", {"type": "message", "role": "user", "content": "x", "sessionId": "s"}),
            ("a.jsonl", {"type": "session_meta", "payload": {}}),
            ("a.jsonl", {"sessionId": "s", "projectHash": "p"}),
        ],
    )
    def test_other_formats_are_not(self, hermes, name, first):
        [source] = hermes.host().sources(hermes.write(name, jsonl(first, user("b", "x"))))
        assert not hermes_transcript().recognises(source)

    @pytest.mark.parametrize("text", ["\0\1", "[]\n", jsonl({"role": "user", "content": "x"})])
    def test_a_foreign_file_read_by_force_is_unreadable(self, hermes, text):
        [source] = hermes.host().sources(hermes.write("a.txt", text))
        assert Unreadable in map(type, hermes_transcript().read(source))

    def test_a_bad_line_costs_only_itself(self, hermes):
        text = jsonl(user("a", "\udcb2"), line("user", "b"), user("c", "two")) + '{"type": "us'
        found = read(hermes, PLUGIN, hermes.write("a.jsonl", text))
        assert (words(found), found.unreadable) == (
            ["\ufffd", "two"],
            ["line 2: it has no message"],
        )
        assert found.left_out == {"unfinished last line": 1}

    def test_any_value_in_any_field_costs_only_its_line(self, hermes):
        host = hermes.host()
        fields = st.sampled_from([*user("a", ""), "attachment", "origin", "subtype", "content"])
        values = st.sampled_from([None, 1, "", "local_command", [], [{}], {}, {"content": [{}]}])

        @QUICK
        @given(st.lists(st.dictionaries(fields, values, max_size=3), max_size=4))
        def check(changes):
            lines = [{**user("a", "x"), **each} for each in changes]
            [source] = host.sources(hermes.write("a.jsonl", jsonl(*lines, user("z", "last"))))
            assert "last" in [getattr(i, "text", None) for i in hermes_transcript().read(source)]

        check()

    @QUICK
    @given(st.text())
    def test_any_words_survive_a_wrapper(self, text):
        assert typed(f"<ide_selection>x</ide_selection>a{text}")[0] == f"a{text}".strip()


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real samples are not beside the repository")
def test_real_sessions(hermes):
    found = read(hermes, PLUGIN, SAMPLES)
    prompts = [text for role, text in found.texts if role == "user"]
    assert (found.unreadable, found.left_out["unknown type"]) == ([], 0)
    assert (len(prompts), found.left_out["abandoned branch"]) == (36, 6)
    assert {"/init", "!uv run ty check", "how to test", "use pnpm"} <= set(prompts)
    assert not [text for text in prompts if text.startswith(("<", "[", "Caveat", "You are"))]
    assert len(set(keys(found))) == len(found.said)
    assert all(each.at and each.title for each in found.said)
