import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import Unreadable
from hermes_hookspecs.testing.contracts.transcript import TranscriptContract, read
from hermes_transcript_messages import hermes_transcript
from hermes_transcript_messages.timestamps import time_of

PLUGIN = "transcript:messages"
SHARED = Path(__file__).parents[4] / "shared"
QUICK = settings(derandomize=True, database=None, deadline=None)
TIME = datetime(2024, 1, 31, 9, 30, tzinfo=UTC)


def line(content="yes", role="user", **more):
    return {"role": role, "content": content, **more}


def jsonl(*lines):
    return "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in lines)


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
        return hermes.write("chat.jsonl", jsonl(line(), line("ok", "assistant")))


class TestLines:
    def test_every_field_is_read(self, reading):
        [said] = reading(line(id=0, session=7.0, name="Ana", timestamp=TIME.isoformat())).said
        assert (said.id, said.session, said.speaker, said.at) == ("0", "7", "Ana", TIME)

    def test_nulls_blank_lines_and_crlf_are_harmless(self, reading):
        nulls = json.dumps(line(id=None, session=None, name=None, timestamp=None))
        found = reading("\r", f"{nulls}\r", "", line(42), name="A.NDJSON")
        assert (found.texts, found.unreadable) == ([("user", "yes"), ("user", "42")], [])

    def test_roles_have_several_spellings(self, reading):
        found = reading(*(line(role=r) for r in ["USER", " Human", "AI", "model", "Bot"]))
        assert [role for role, _ in found.texts] == ["user"] * 2 + ["assistant"] * 3

    def test_the_text_of_parts_is_joined(self, reading):
        found = reading(line([{"type": "text", "text": "a"}, {"type": "image_url"}, "b"]))
        assert (found.texts, found.left_out) == ([("user", "a\n\nb")], {"attachment": 1})

    @pytest.mark.parametrize(
        ("unsaid", "reason"),
        [
            (line(role="System"), "injected context"),
            (line(role="developer"), "injected context"),
            (line(role="tool"), "tool result"),
            (line([{"type": "tool_result", "content": "x"}]), "tool result"),
            (line(None, "assistant", tool_calls=[{}]), "tool call"),
            (line([{"type": "reasoning", "text": "hm"}], "assistant"), "reasoning"),
            (line({"parts": ["x"]}), "unknown type"),
            (line(" "), "empty message"),
            (line(None), "empty message"),
        ],
    )
    def test_the_rest_is_counted_by_reason(self, reading, unsaid, reason):
        found = reading(unsaid)
        assert (found.said, found.left_out) == ([], {reason: 1})

    @pytest.mark.parametrize(
        ("bad", "cause"),
        [
            ("{oops", "not JSON"),
            ({"content": "x"}, "`role`"),
            ({"role": "user", "text": "x"}, "`content`"),
            (line(role="Ana"), "role is unknown"),
            (line(timestamp="01/02/2024"), "ambiguous"),
        ],
    )
    def test_a_bad_line_is_named_and_costs_only_itself(self, reading, bad, cause):
        found = reading(bad, line())
        [reason] = found.unreadable
        assert reason.startswith("line 1: ")
        assert cause in reason
        assert found.texts == [("user", "yes")]

    def test_a_message_without_a_time_has_its_own_sessions_start(self, reading):
        found = reading(line(session=1, timestamp=1706693400), line(session=2), line(session=1))
        assert [each.at for each in found.said] == [TIME, None, TIME]


class TestIdentity:
    @pytest.mark.parametrize("more", [{}, {"session": "s"}, {"timestamp": 1706693400}, {"id": 1}])
    def test_yes_twice_is_two_messages_whose_keys_survive_growth_and_a_move(self, reading, more):
        early = keys(reading(line(**more), line(**more)))
        late = keys(reading(*[line(**more)] * 3, name="moved/b.jsonl"))
        assert late[:2] == early
        assert len(set(late)) == 3

    def test_an_id_counts_within_its_session(self, reading):
        one, other, again = keys(reading(*(line(id=1, session=s) for s in (1, 2, "1"))))
        assert one == again != other

    def test_files_numbered_alike_do_not_collide(self, reading):
        one, other = (reading(line(text, id=1), line(id=2)) for text in ("tea?", "coffee?"))
        assert len({*keys(one), *keys(other)}) == 4
        assert one.said[0].session == one.said[1].session != other.said[1].session

    def test_different_words_never_share_a_key(self, reading):
        assert len(set(keys(reading(*(line(text, id=1, session=1) for text in "ab"))))) == 2

    @pytest.mark.parametrize("broken", [0, 1])
    def test_mending_a_time_adds_only_that_message(self, reading, broken):
        lines = [line(timestamp=f"2024-02-0{day}") for day in (1, 2, 3)]
        mended = keys(reading(*lines))
        lines[broken] = line(timestamp="01/02/2024")
        del mended[broken]
        assert keys(reading(*lines)) == mended


class TestFiles:
    def test_a_first_line_longer_than_the_head_is_recognised(self, reading):
        assert len(reading(line("x" * 300_000)).said) == 1

    @pytest.mark.parametrize(
        "first",
        [
            {"id": "s", "timestamp": "2024-01-31", "instructions": None},
            {"type": "system", "content": "x"},
            {"sessionId": "s", "projectHash": "p"},
        ],
    )
    def test_another_tools_file_is_not(self, reading, first):
        assert reading(first, line(type="message")).said == []

    @pytest.mark.parametrize("text", ["\0\1", "[]", '{"type": "user"}\n'])
    def test_a_foreign_file_read_by_force_is_unreadable(self, hermes, text):
        [source] = hermes.host().sources(hermes.write("a.txt", text))
        assert Unreadable in map(type, hermes_transcript().read(source))


class TestTimestamps:
    @pytest.mark.parametrize(
        "written",
        [
            *(1706693400, 1706693400.0, "1706693400", 1706693400000, "1706693400000000"),
            *("2024-01-31T06:30:00-03:00", "2024-01-31 09:30", "2024/01/31 09:30", 202401310930),
            *("31/01/2024 09:30", "1/31/2024 9:30 AM", "9:30 am on 31 January, 2024"),
            *("Wed, 31 Jan 2024 09:30:00 GMT", "2024-01-31 09:30:00 UTC"),
            "Wed Jan 31 2024 10:30:00 GMT+0100 (Central European Standard Time)",
        ],
    )
    def test_any_spelling_with_one_meaning_is_read(self, written):
        assert time_of(written) == TIME

    @pytest.mark.parametrize(
        "written",
        [
            *("01/02/2024", "1.2.2024", "09:30 01/02/2024", "31/01/24", "January 2024", "09:30"),
            *("2024-01-31 09:30 CST", "yesterday", "2024-13-45", "2024", 3, -1, True, [], {}),
        ],
    )
    def test_nothing_is_guessed(self, written):
        with pytest.raises(ValueError, match="write it as"):
            time_of(written)

    @QUICK
    @given(
        st.datetimes(datetime(1990, 1, 1), datetime(2099, 1, 1)),
        st.sampled_from(["%Y/%m/%d %H:%M:%S", "%d %b %Y %X", "%c", "%Y%m%d%H%M%S"]),
    )
    def test_a_written_time_reads_back(self, time, spelling):
        assert time_of(time.strftime(spelling)) == time.replace(microsecond=0, tzinfo=UTC)

    @QUICK
    @given(st.lists(st.sampled_from(["2024", "0001", "1", "99", *"/-:+. TZ", "Jan", "GMT", "١"])))
    def test_any_text_gives_a_zoned_time_or_advice(self, pieces):
        try:
            outcome = time_of("1" + "".join(pieces)).tzinfo
        except ValueError as error:
            outcome = str(error)
        assert outcome is UTC or "write it as" in outcome


@pytest.mark.skipif(not SHARED.is_dir(), reason="the real samples are not beside the repository")
def test_real_conversations_are_read_whole_and_other_tools_files_not_at_all(hermes):
    file = SHARED / "locomo" / "conversations" / "conv-26.jsonl"
    found = read(hermes, PLUGIN, file)
    assert len(set(keys(found))) == file.read_bytes().count(b"\n")
    assert all(each.at and each.speaker and each.id for each in found.said)
    assert not any(map(hermes_transcript().recognises, hermes.host().sources(SHARED / "samples")))
