import json
import resource
import signal
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import HermesError
from hermes_hookspecs.testing.contracts.substore import a_record, ids
from hermes_memory_jsonl.lines import encode
from hermes_memory_jsonl.store import JsonlSubstore

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "semantic.jsonl"


@pytest.fixture
def store(path):
    store = JsonlSubstore(path, writable=True)
    store.append([a_record("a", "walrus")])
    return store


def add_bytes(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_the_file_is_plain_json_lines_with_a_version(store, path):
    line = json.loads(path.read_text())
    assert (line["v"], line["id"], line["text"], line["origin"]) == (1, "a", "walrus", "stated")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"v":1,"id":"torn","te', "not a record"),
        (b'{"hello": 1}\n', "not a record"),
        (b"\xff\xfe\n", "not a record"),
        (b'{"x":' + b"[" * 100_000 + b"\n", "not a record"),
        (b'{"v": 2, "id": "x"}\n', "format 2"),
        (encode(a_record("a", "walrus again")), "has its id"),
        (encode(replace(a_record("x"), substore="decision")), "another substore"),
        (encode(replace(a_record("x"), at="Tuesday")), "ISO 8601"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_costs_only_itself_and_is_reported_and_kept(store, path, line, reason):
    add_bytes(path, line)
    store.append([a_record("b", "walrus")])
    found = store.newest(None, 10)
    assert ids(found) == ["b", "a"]
    (problem,) = found.problems
    assert (problem.startswith(f"{path}: line 2 "), reason in problem) == (True, True)
    assert line in path.read_bytes()


def test_a_file_as_an_editor_saves_it_reads_the_same(store, path):
    other = encode(replace(a_record("b", "walrus"), at="2030-01-02 12:00:00+03:00"))
    path.write_bytes(
        b"\xef\xbb\xbf" + (path.read_bytes() + b"\n" + other).replace(b"\n", b"\r\n")[:-2]
    )
    found = store.newest(None, 10)
    assert [hit.record for hit in found.hits] == [
        a_record("b", "walrus", day=2),
        a_record("a", "walrus"),
    ]
    assert not found.problems


def test_an_edit_in_place_is_noticed(store, path):
    path.write_bytes(path.read_bytes().replace(b"walrus", b"beluga") + encode(a_record("b")))
    assert [ids(store.search([word], ["ada"], 5)) for word in ("walrus", "beluga")] == [[], ["a"]]


def test_a_line_that_was_read_half_written_is_read_again(store, path):
    line = encode(a_record("b"))
    add_bytes(path, line[:20])
    assert store.newest(None, 5).problems
    add_bytes(path, line[20:])
    found = store.newest(None, 5)
    assert (ids(found), found.problems) == (["b", "a"], [])


@pytest.mark.parametrize("writable", [True, False])
@pytest.mark.parametrize("damage", [None, lambda data: b"x" * 5000, lambda data: data[:5000]])
def test_a_lost_or_damaged_index_is_rebuilt(store, path, damage, writable):
    index = path.with_suffix(".index")
    index.write_bytes(damage(index.read_bytes())) if damage else index.unlink()
    assert ids(JsonlSubstore(path, writable).search(["walrus"], ["ada"], 5)) == ["a"]
    assert store.append([a_record("a")]) == 0


def test_a_write_that_runs_out_of_room_leaves_the_file_as_it_was(store, path):
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        with pytest.raises(HermesError, match=r"semantic\.jsonl"):
            store.append([a_record("b", "word " * 150_000)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert path.read_bytes() == before
    assert store.append([a_record("b")]) == 1


def test_appends_between_any_junk_all_come_back(tmp_path):
    numbers = count()

    @seeded
    @given(st.lists(st.text() | st.binary(max_size=20), max_size=6))
    def check(steps):
        path = tmp_path / str(next(numbers)) / "semantic.jsonl"
        store, texts = JsonlSubstore(path, writable=True), []
        for step in ["first", *steps]:
            if isinstance(step, bytes):
                add_bytes(path, step)
            else:
                store.append([a_record(str(len(texts)), step)])
                texts.insert(0, step)
        caught_up = store.newest(None, 10)
        path.with_suffix(".index").unlink()
        assert [hit.record.text for hit in caught_up.hits] == texts
        assert store.newest(None, 10) == caught_up

    check()
