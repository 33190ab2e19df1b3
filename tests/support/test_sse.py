import time
from itertools import pairwise, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import HermesError
from hermes_hookspecs.support.sse import events

LINES = st.lists(st.text("a :ç\u2028\x85\x0b😀", max_size=6), min_size=1, max_size=3)


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.lists(LINES, max_size=4), st.sampled_from(["\n", "\r\n", "\r"]), st.data())
def test_events_survive_any_split_and_line_ending(sent, ending, data):
    text = "".join(
        ": comment\nevent: x\n" + "".join(f"data: {line}\n" for line in lines) + "\n"
        for lines in sent
    )
    raw = text.replace("\n", ending).encode()
    cuts = sorted(data.draw(st.lists(st.integers(0, len(raw)), max_size=30)))
    chunks = [raw[start:end] for start, end in pairwise([0, *cuts, len(raw)])]
    assert list(events(chunks)) == ["\n".join(lines) for lines in sent]


def test_a_byte_order_mark_and_an_unfinished_event_are_dropped():
    assert list(events([b"\xef\xbb\xbfdata:one\n\ndata: two\n"])) == ["one"]


def test_an_event_is_yielded_before_more_is_read():
    chunks = iter([b"data: one\n\n", b"data: two\n\n"])
    assert next(events(chunks)) == "one"
    assert list(chunks) == [b"data: two\n\n"]


@pytest.mark.parametrize("chunk", [b"endless", b"data: x\n"])
def test_an_endless_event_meets_the_limit(chunk):
    with pytest.raises(HermesError, match="limit of 1,000 bytes"):
        list(events(repeat(chunk), max_bytes=1000))


def test_a_long_event_in_small_chunks_takes_linear_time():
    started = time.process_time()
    (event,) = events([b"data: ", *repeat(b"x" * 100, 100_000), b"\n\n"])
    assert len(event) == 10_000_000
    assert time.process_time() - started < 3  # copying the line for each chunk takes minutes
