import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_hookspecs.testing.contracts.transcript import TranscriptContract, read

PLUGIN = "transcript:claude-web"
SAMPLES = Path(__file__).parents[4] / "shared/samples/claude-ai"
PLACEHOLDER = "```\nThis block is not supported on your current device yet.\n```\n"


def uuid(number):
    return f"00000000-0000-4000-8000-{number:012}"  # number 0 is the root


def message(number, *blocks, after=None, **more):
    """Odd numbers are the person's."""
    return {
        "uuid": uuid(number),
        "sender": "human" if number % 2 else "assistant",
        "created_at": f"2025-03-01T10:00:{number:02}Z",
        "text": "",
        "content": [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks],
        **({} if after is None else {"parent_message_uuid": uuid(after)}),
        **more,
    }


def chat(*messages, **more):
    about = {"uuid": "c1", "name": "Kites", "created_at": "2025-03-01T09:00:00Z"}
    return {**about, "chat_messages": messages, **more}


def texts(reading):
    return [each.text for each in reading.said]


@pytest.fixture
def account(hermes):
    def read_account(*chats):
        return read(hermes, PLUGIN, hermes.write("conversations.json", json.dumps(chats)))

    return read_account


class TestContract(TranscriptContract):
    @pytest.fixture
    def plugin(self):
        return PLUGIN

    @pytest.fixture
    def sample(self, hermes):
        return hermes.write("kites.json", json.dumps(chat(message(1, "Wind?"), message(2, "Yes"))))


def test_a_message_has_its_role_its_title_and_its_time_or_else_the_start(account):
    first, second = account(chat(message(1, "Wind?"), message(2, "Yes", created_at=None))).said
    assert (first.role, second.role, first.session, first.title) == (
        "user",
        "assistant",
        "c1",
        "Kites",
    )
    assert first.at == datetime(2025, 3, 1, 10, 0, 1, tzinfo=UTC)
    assert second.at == datetime(2025, 3, 1, 9, tzinfo=UTC)


def test_a_long_lone_conversation_is_recognised_with_its_keys_sorted(hermes):
    text = json.dumps(chat(message(1, "long " * 60_000)), sort_keys=True, indent=2)
    assert len(read(hermes, PLUGIN, hermes.write("Kites.JSON", text)).said) == 1


def test_blocks_are_preferred_to_the_flattened_text(account):
    kinds = ["thinking", "tool_use", "tool_result", "token_budget", "hologram"]
    blocks = [
        "First.",
        *({"type": kind} for kind in kinds),
        {"type": "voice_note", "text": "Next."},
    ]
    reading = account(chat(message(2, *blocks, text=f"Let me think.{PLACEHOLDER}First.")))
    assert texts(reading) == ["First.\n\nNext."]
    reasons = ["reasoning", "tool call", "tool result", "bookkeeping", "unknown type"]
    assert reading.left_out == dict.fromkeys(reasons, 1)


def test_flattened_text_serves_without_blocks_but_never_gives_reasoning(account):
    asked = message(1, text="Wind?", content=None)
    thought = message(2, {"type": "thinking"}, text="Let me think.")
    reading = account(chat(asked, thought, message(4, text=f"{PLACEHOLDER}Yes")))
    assert texts(reading) == ["Wind?", "Yes"]


@pytest.mark.parametrize(
    ("number", "written", "kept"),
    [
        (2, "A <antThinking>x\ny</antThinking>\nB <antThinking>z</antThinking>C", "A B C"),
        (2, "A\n<antThinking>cut of", "A"),
        (2, "The `<antThinking>` tag is old.", None),
        (1, "Why <antThinking>this</antThinking>?", None),
    ],
)
def test_thinking_tags_are_taken_out_of_replies(account, number, written, kept):
    assert texts(account(chat(message(number, written)))) == [kept or written]


def test_pasted_documents_are_not_the_persons_words(account):
    pasted = [{"extracted_content": "A long manual"}]
    reading = account(chat(message(1, "Read it", attachments=pasted, files=[{}])))
    assert (texts(reading), reading.left_out) == (["Read it"], {"attachment": 2})


def test_blank_conversations_are_counted(account):
    reading = account(chat(), chat(message(1, ""), message(2, "x", sender="narrator")))
    assert reading.left_out == {"not a conversation": 1, "empty message": 1, "unknown type": 1}


@pytest.mark.parametrize(("leaf", "kept"), [(uuid(2), ["a", "b"]), (None, ["c", "d"])])
def test_only_the_current_branch_or_else_the_newest_is_kept(account, leaf, kept):
    old = message(1, "a", after=0), message(2, "b", after=1)
    edited = message(3, "c", after=0), message(4, "d", after=3)
    reading = account(chat(*edited, *old, current_leaf_message_uuid=leaf))
    assert (texts(reading), reading.left_out) == (kept, {"abandoned branch": 2})


def test_a_bad_message_or_conversation_costs_only_itself(account):
    bad = message(2, after=1, content=7)
    reading = account(
        {"uuid": 1}, chat(message(1, "a", after=0), bad, message(3, "\ud83d", after=2))
    )
    assert texts(reading) == ["a", "\ufffd"]
    assert len(reading.unreadable) == 2


def test_a_refreshed_export_in_several_zips_adds_only_what_is_new(hermes):
    said = [message(1, "yes"), message(2, "Sure?"), message(3, "yes")]
    first = hermes.write("conversations.json", json.dumps([chat(*said[:2])]))
    assert hermes.host().import_(first, agent="ada", write=True).new == 2
    folder = hermes.write("later/manifest.json", '{"data_files": [{"export_url": "x"}]}').parent
    with zipfile.ZipFile(folder / "conversations-000.zip", "w") as archive:
        archive.writestr("users.json", '[{"uuid": "u", "email_address": "someone@example.com"}]')
        archive.writestr("conversations.json", json.dumps([chat(*said, name="Renamed")]))
    assert hermes.host().import_(folder, agent="ada", write=True).new == 1
    assert hermes.files_with("someone@example.com") == []


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(st.integers(1, 5), st.none() | st.integers(0, 6)), min_size=1))
def test_cycles_gaps_and_repeats_leave_each_message_accounted_for_once(account, links):
    reading = account(chat(*(message(number, "yes", after=after) for number, after in links)))
    assert len({each.key for each in reading.said}) + reading.left_out.total() == len(links)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real exports are absent")
def test_real_exports(hermes):
    reading = read(hermes, PLUGIN, SAMPLES)
    assert [each.role for each in reading.said] == ["user", "assistant"] * 8
    assert "antThinking" not in "".join(texts(reading))
    assert (reading.left_out["empty message"], reading.left_out["reasoning"]) == (547, 3)
    assert reading.unreadable == []
