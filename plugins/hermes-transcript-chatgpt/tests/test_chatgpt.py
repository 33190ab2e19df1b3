import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_hookspecs.testing.contracts.transcript import TranscriptContract, read

PLUGIN = "transcript:chatgpt"
SAMPLES = Path(__file__).parents[4] / "shared/samples/chatgpt"


def message(role, *parts, kind="text", **more):
    return {"author": {"role": role}, "content": {"content_type": kind, "parts": parts}, **more}


def name(number):
    return str(UUID(int=number))


def chat(*messages, parents=None, **more):
    """Messages are numbered from 1, and each follows the last unless `parents` says otherwise."""
    mapping = {name(0): {"message": None, "parent": None}}
    for n, each in enumerate(messages, 1):
        written = {"id": name(n), "create_time": 1_700_000_000.5 + n, **each}
        mapping[name(n)] = {"message": written, "parent": name((parents or {}).get(n, n - 1))}
    about = {"conversation_id": "c1", "title": "Bread", "create_time": 1_700_000_000}
    return {**about, "mapping": mapping, "current_node": name(len(messages)), **more}


ASKED, ANSWERED = message("user", "Rye?"), message("assistant", "Yes.")
EXCHANGE = [("user", "Rye?"), ("assistant", "Yes.")]


@pytest.fixture
def export(hermes):
    def read_export(value, **style):
        return read(hermes, PLUGIN, hermes.write("any.JSON", json.dumps(value, **style)))

    return read_export


class TestContract(TranscriptContract):
    @pytest.fixture
    def plugin(self):
        return PLUGIN

    @pytest.fixture
    def sample(self, hermes):
        return hermes.write("conversations.json", json.dumps([chat(ASKED, ANSWERED)]))


def test_every_layout_and_order_of_keys_reads_the_same(export):
    one = chat(ASKED, message("assistant", "long " * 60_000))
    expected = export([one])
    assert len(expected.said) == 2
    assert export(one, indent=4, sort_keys=True) == expected
    assert export({"conversations": [dict(reversed(one.items()))]}) == expected


def test_a_message_has_its_time_or_else_the_start(export):
    first, second = export(chat(ASKED, {**ANSWERED, "create_time": None}, title=None)).said
    assert first.at == datetime(2023, 11, 14, 22, 13, 21, 500_000, UTC)
    assert second.at == datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)
    assert (first.session, first.id, first.title) == ("c1", name(1), None)


@pytest.mark.parametrize(("leaf", "kept"), [(name(2), "Yes."), (None, "No."), ("gone", "No.")])
def test_only_the_current_branch_or_else_the_newest_is_kept(export, leaf, kept):
    again = message("assistant", "No.")
    reading = export(chat(ASKED, ANSWERED, again, parents={3: 1}, current_node=leaf))
    assert reading.texts == [("user", "Rye?"), ("assistant", kept)]
    assert reading.left_out == {"abandoned branch": 1}


def test_a_cycle_ends_the_branch(export):
    assert export(chat(ASKED, ANSWERED, parents={1: 2})).texts == EXCHANGE


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (message("user", kind="user_editable_context"), "injected context"),
        (
            message("user", "x", metadata={"is_visually_hidden_from_conversation": True}),
            "injected context",
        ),
        (message("system", "x"), "injected context"),
        (message("assistant", "x", recipient="python"), "tool call"),
        (message("tool", "x", kind="tether_quote"), "tool result"),
        ({**ANSWERED, "content": {"content_type": "thoughts", "thoughts": [{}]}}, "reasoning"),
        (message("assistant", kind="reasoning_recap"), "reasoning"),
        (message("assistant", "x", channel="analysis"), "reasoning"),
        (message("assistant", "x", kind="system_error"), "error notice"),
        (message("assistant", ""), "empty message"),
        (message("assistant", "x", kind="hologram"), "unknown type"),
        (message("critic", "x"), "unknown type"),
    ],
)
def test_what_is_not_dialogue_is_counted(export, other, reason):
    reading = export(chat(ASKED, other, ANSWERED))
    assert (reading.texts, reading.left_out) == (EXCHANGE, {reason: 1})


def test_words_beside_assets_are_kept_and_so_is_speech(export):
    image = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://a"}
    speech = {"content_type": "audio_transcription", "text": "Is it done?"}
    files = {"attachments": [{"name": "a.png"}, {"name": "b.pdf"}]}
    mixed = message("user", image, "Look.", speech, kind="multimodal_text", metadata=files)
    reading = export(chat(mixed))
    assert reading.texts == [("user", "Look.\n\nIs it done?")]
    assert reading.left_out == {"attachment": 2}


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("\ue203Rye rises.\ue204 \ue200cite\ue202turn0search3\ue201", "Rye rises."),
        ('In \ue200entity\ue202["city","Lisboa",0]\ue201.', "In Lisboa."),
        ("See \ue200url\ue202the mill\ue202turn0search1\ue201.", "See the mill."),
        ("Rye【6†source】 is 【重要】.", "Rye is 【重要】."),
        ("An open \ue200mark keeps the rest.", "An open mark keeps the rest."),
    ],
)
def test_citation_codes_go_and_answer_text_stays(export, written, kept):
    assert export(chat(message("assistant", written))).texts == [("assistant", kept)]


def test_only_the_last_message_can_be_unfinished(export):
    stuck = {**ANSWERED, "status": "in_progress"}
    reading = export(chat(ASKED, stuck, stuck))
    assert (reading.texts, reading.left_out) == (EXCHANGE, {"unfinished message": 1})


def test_a_bad_message_or_conversation_costs_only_itself(export):
    reading = export([{"mapping": 1}, chat(ASKED, {"author": 1}, message("assistant", "\udcb2"))])
    assert reading.texts == [("user", "Rye?"), ("assistant", "\ufffd")]
    assert len(reading.unreadable) == 2


def test_a_refreshed_zip_with_a_branched_chat_adds_only_what_is_new(hermes):
    first = hermes.write("conversations.json", json.dumps([chat(ASKED, ANSWERED)]))
    assert hermes.host().import_(first, agent="ada", write=True).new == 2
    with zipfile.ZipFile(later := hermes.workspace / "export.zip", "w") as archive:
        archive.writestr("user.json", '{"id": "user-1", "email": "someone@example.com"}')
        archive.writestr("conversations-000.json", json.dumps([chat(ASKED, ANSWERED, title="New")]))
        branched = chat(ASKED, ANSWERED, ASKED, conversation_id="c2")
        archive.writestr("conversations-001.json", json.dumps([branched]))
    assert hermes.host().import_(later, agent="ada", write=True).new == 1
    assert hermes.files_with("someone@example.com") == []


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.dictionaries(st.integers(1, 4), st.integers(0, 6)), st.integers(0, 6))
def test_whatever_the_links_each_message_is_accounted_for_once(export, parents, leaf):
    reading = export(chat(*[ASKED] * 4, parents=parents, current_node=name(leaf)))
    assert len({each.key for each in reading.said}) + reading.left_out.total() == 4


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real exports are absent")
def test_real_exports(hermes):
    reading = read(hermes, PLUGIN, SAMPLES)
    assert [role for role, _ in reading.texts] == ["user", "assistant"] * 21
    assert len({each.key for each in reading.said if each.at}) == 42
    assert not any(set(text) & set("\ue200\ue203†") for _, text in reading.texts)
    assert (reading.left_out["abandoned branch"], reading.left_out["unknown type"]) == (15, 0)
    assert reading.unreadable == []
