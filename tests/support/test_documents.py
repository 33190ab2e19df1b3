import io
import json
import tracemalloc
from contextlib import suppress
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import InvalidInput, Unreadable
from hermes_hookspecs.support import documents
from hermes_hookspecs.support.documents import opens_with, read_documents
from hermes_hookspecs.support.jsonl import Decoder

decode = Decoder(dict[str, Any])
quick = settings(derandomize=True, database=None, deadline=None, max_examples=25)
awkward = st.text('"\\[]{}:, aé\u2028', max_size=8)
values = st.recursive(
    st.none() | awkward,
    lambda inner: st.lists(inner) | st.dictionaries(awkward, inner),
    max_leaves=6,
)


def source(data, name="a.json"):
    data = data.encode() if isinstance(data, str) else data
    path = PurePosixPath(name)
    return SimpleNamespace(path=path, head=data[:1000], open=lambda: io.BytesIO(data))


def read(data, **options):
    found = read_documents(source(data), decode, **options)
    return [each.reason if isinstance(each, Unreadable) else each for each in found]


def has_turns(data, name="a.json"):
    return opens_with(source(data, name), ["turns"], decode, lambda each: "turns" in each)


@quick
@given(
    st.lists(st.dictionaries(awkward, values, max_size=3), min_size=1, max_size=3),
    st.integers(1, 30),
    st.sampled_from([None, 1]),
)
def test_each_layout_reads_as_json_does_wherever_chunks_end(objects, chunk, indent):
    wrapped = {"a": [{"b": 1}], "conversations": objects, "z": {"c": [{"d": {}}]}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "_CHUNK_BYTES", chunk)
        assert read(json.dumps(objects, indent=indent)) == objects
        assert read(json.dumps(wrapped, indent=indent)) == objects
        assert read(json.dumps(objects[0], indent=indent)) == objects[:1]


@quick
@given(st.lists(st.sampled_from([*b'[]{}",:\\1\xff']), max_size=20).map(bytes))
def test_any_bytes_give_values_or_reasons(data):
    assert not has_turns(b'["turns",' + data)
    with suppress(InvalidInput):
        assert read(b"[" + data, salvage=True)


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (b'{"a": nope}', "not JSON"),
        (b'{"a": "\xff"}', "not UTF-8"),
        (b"[1]", "unexpected shape"),
        (b'{"a":' + b"[" * 50_000 + b"]" * 50_000 + b"}", "deeper than the limit of 500"),
        (b'{"a": "' + b"x" * 200_000 + b'"}', "larger than the limit of 150,000"),
    ],
    ids=["syntax", "encoding", "shape", "depth", "size"],
)
def test_a_bad_conversation_costs_only_itself(bad, why, monkeypatch):
    monkeypatch.setattr(documents, "MAX_BYTES", 150_000)
    first, reason, last = read(b'[{"n": 1},' + bad + b',{"n": 3}]')
    assert (first, last) == ({"n": 1}, {"n": 3})
    assert reason.startswith("conversation 2:")
    assert why in reason
    assert has_turns(b'[{"turns": 1, "a":' + bad + b'}, {"turns": []}]')


def test_endless_nesting_is_given_up():
    with pytest.raises(InvalidInput, match="nested"):
        read("[" * 5_000_000)


def test_brackets_that_do_not_match_end_the_reading():
    found = read_documents(source('[{"n": 1}, {"n": 2}}, {"n": 3}]'), decode)
    assert [next(found), next(found)] == [{"n": 1}, {"n": 2}]
    with pytest.raises(InvalidInput, match="brackets"):
        next(found)


def test_lone_surrogates_are_replaced():
    assert read(r'[{"a": "x\udcb2 \ud83d\ude42"}]') == [{"a": "x\ufffd 🙂"}]


@pytest.mark.parametrize("rest", ["", ",", ', {"n": "tw'])
def test_a_file_cut_short_keeps_what_came_before_and_says_so(rest):
    first, reason = read('[{"n": 1}' + rest)
    assert first == {"n": 1}
    assert "the file ends" in reason


def test_only_whole_messages_are_salvaged():
    cut = '{"id": 1, "turns": [{"parts": ["a"]}, {"parts": ["b"], "more": "c'
    reason = "conversation 1: the file ends in the middle of it"
    assert read(cut, salvage=True) == [{"id": 1, "turns": [{"parts": ["a"]}]}, reason]
    assert read(cut) == [reason]
    assert has_turns(cut)


def test_memory_does_not_grow_with_the_file():
    large = source(json.dumps([{"text": "x" * 20_000}] * 500))
    tracemalloc.start()
    count = sum(1 for _ in read_documents(large, decode))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 500
    assert peak < 2_000_000  # a fifth of the file


def test_it_is_recognised_by_keys_and_not_by_talk_of_them():
    assert has_turns('[{"bad": nope}, {"turns": []}]', "A.JSON")
    assert not has_turns('[{"title": "turns", "inner": {"turns": []}}]')


def test_another_suffix_is_not_opened():
    unopenable = SimpleNamespace(path=PurePosixPath("a.png"))
    assert not opens_with(unopenable, ["turns"], decode, bool)
