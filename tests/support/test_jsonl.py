import json
from contextlib import nullcontext
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import InvalidInput, LeftOut, Said, Unreadable
from hermes_hookspecs.support import jsonl
from hermes_hookspecs.support.jsonl import Decoder, Replay, digest, first_lines, read_lines

QUICK = settings(derandomize=True, database=None, deadline=None)
TEXT = Decoder(str)


@dataclass
class Bytes:
    """A source whose head is ten bytes."""

    data: bytes
    stream: type = BytesIO
    opened: bool = False

    @property
    def head(self):
        return self.data[:10]

    def open(self):
        self.opened = True
        return nullcontext(self.stream(self.data))


class BreaksOff(BytesIO):
    def readline(self, size):
        if line := super().readline(size):
            return line
        raise InvalidInput("it breaks off")


class Notes(Replay):
    """A log of strings, in which "undo" withdraws the last."""

    def __init__(self):
        super().__init__()
        self.held = []

    def take(self, line):
        if not line:
            raise ValueError("it is empty")
        if line != "undo":
            self.held.append(Said(line, "s", "user", line, None))
            self.held_characters += len(line)
        elif self.held:
            self.held.pop()
            self.left_out["undone"] += 1

    def release(self):
        yield from self.held
        self.held = []


def values(data):
    return [value for _, value in read_lines(Bytes(data), TEXT)]


def replayed(*lines, stream=BytesIO):
    data = "".join(json.dumps(line) + "\n" for line in lines).encode()
    return (getattr(each, "text", each) for each in Notes().read(Bytes(data, stream), TEXT))


def test_what_python_writes_for_a_missing_number_is_null():
    decoded = Decoder(list[str | None])(rb'["\\", "\"NaN", NaN, -Infinity]')
    assert decoded == ["\\", '"NaN', None, None]


def test_only_a_line_feed_ends_a_line():
    data = '"a\u2028b\x85c"\r\n\n  \n"d"'.encode()
    assert list(read_lines(Bytes(data), TEXT)) == [(1, "a\u2028b\x85c"), (4, "d")]


def test_lone_surrogates_are_replaced_and_pairs_kept():
    assert values(rb'"\udcb2 \ud83d\ude42 \ud83d"') == ["\ufffd 🙂 \ufffd"]


def test_an_empty_file_has_no_lines():
    assert values(b"") == []


@pytest.mark.parametrize("last", [b'"half', '"é'.encode()[:-1]])
def test_a_half_written_last_line_is_no_error(last):
    assert values(b'"a"\n' + last) == ["a", LeftOut("unfinished last line")]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [(b"secret", "not JSON"), (b'"secret\xff"', "not UTF-8"), (b'["secret"]', "unexpected shape")],
)
def test_a_bad_line_costs_only_itself_and_is_not_quoted(bad, cause):
    unreadable, after = values(bad + b'\n"b"\n')
    assert cause in unreadable.reason
    assert "secret" not in unreadable.reason
    assert after == "b"


def test_deep_nesting_is_refused():
    with pytest.raises(ValueError, match="nested too deeply"):
        Decoder(Any)(b"[" * 100_000)


def test_an_overlong_line_is_passed_over():
    data = b"x" * (jsonl.MAX_LINE_BYTES + 5) + b'\n"b"\n'
    assert values(data) == [Unreadable("line 1: it is over 64,000,000 bytes long"), "b"]


def test_first_lines_open_the_source_only_when_the_head_is_not_enough():
    source = Bytes(b'"a"\n\n{\n"longer than the head"\n' + b'"b"\n' * 100)
    lines = first_lines(source, TEXT)
    assert (next(lines), source.opened) == ("a", False)
    assert list(lines) == ["longer than the head", *["b"] * (jsonl.FIRST_LINES - 3)]


def test_a_digest_keeps_its_parts_apart():
    assert len({digest("ab", "c"), digest("a", "bc"), digest(None), digest("None")}) == 4


def test_a_replay_withdraws_counts_and_names_bad_lines():
    expected = [Unreadable("line 3: it is empty"), "a", LeftOut("undone")]
    assert list(replayed("a", "b", "", "undo")) == expected


def test_a_replay_holds_only_so_much():
    long = "x" * (jsonl.MAX_HELD_CHARACTERS + 1)
    assert list(replayed(long, "undo", "b", "undo")) == [long, LeftOut("undone")]


def test_a_replay_that_breaks_off_gives_what_came_before():
    items = replayed("a", stream=BreaksOff)
    assert next(items) == "a"
    with pytest.raises(InvalidInput):
        next(items)


@QUICK
@given(st.binary(), st.text())
def test_any_bytes_leave_the_next_line_readable(noise, text):
    assert values(noise + b"\n" + json.dumps(text, ensure_ascii=False).encode())[-1] == text
