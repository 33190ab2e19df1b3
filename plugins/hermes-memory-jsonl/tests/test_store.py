import json
import resource
import signal
import sqlite3
from contextlib import closing
from dataclasses import replace
from io import BytesIO
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import HermesError
from hermes_hookspecs.testing.contracts.substore import a_message, a_record, ids
from hermes_memory_jsonl.lines import encode, torn_end
from hermes_memory_jsonl.store import JsonlSubstore

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)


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
        (b'{"v":1,"id":"edited","text":"a"b"}', "not a record"),
        (b'{"id":"typed","te', "not a record"),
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
    preview = JsonlSubstore(path, writable=False)
    assert preview.newest(None, 5).problems
    add_bytes(path, line[20:])
    found = preview.newest(None, 5)
    assert (ids(found), found.problems) == (["b", "a"], [])


def test_a_line_is_known_as_torn_wherever_it_breaks_off():
    line = encode(replace(a_message("b", "1", "ada"), text='é "😀"\0\n', confidence=0.5))
    starts = {torn_end(BytesIO(b"{}\n" + line[:n])) for n in range(7, len(line) - 1)}
    assert (starts, torn_end(BytesIO(line[:-1]))) == ({3}, None)


def test_the_words_of_a_killed_write_do_not_stay(store, path):
    add_bytes(path, encode(a_record("b", "quokka"))[:-30])
    assert "torn" in store.newest(None, 5).problems[0]
    assert path.read_bytes() == encode(a_record("a", "walrus"))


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


def test_an_index_whose_contents_are_wrong_is_rebuilt(store, path):
    for damage in (
        "UPDATE records SET offset = 3",
        "DROP TABLE terms1_idx",
        "DELETE FROM progress",
    ):
        with closing(sqlite3.connect(path.with_suffix(".index"))) as database, database:
            database.execute(damage)
        assert ids(store.search(["walrus"], ["ada"], 5)) == ["a"]


def test_reading_a_missing_file_creates_nothing(tmp_path):
    store = JsonlSubstore(tmp_path / "memory" / "semantic.jsonl", writable=True)
    assert (ids(store.get(["a"])), list(store.scan(None, None)), store.remove(["a"])) == ([], [], 0)
    assert list(tmp_path.iterdir()) == []


def test_a_preview_reads_past_a_stale_index_and_leaves_it_stale(store, path):
    add_bytes(path, encode(a_record("b", "walrus")))
    before = path.with_suffix(".index").read_bytes()
    assert ids(JsonlSubstore(path, writable=False).newest(None, 5)) == ["b", "a"]
    assert path.with_suffix(".index").read_bytes() == before


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (replace(a_record("b"), substore="decision"), "another substore"),
        (replace(a_record("b"), at="Tuesday"), "ISO 8601"),
        (a_record("b", "\0" * 3_000_000), "larger than the limit"),
    ],
)
def test_a_record_that_could_not_be_read_back_is_refused(store, record, cause):
    with pytest.raises(HermesError, match=rf"semantic\.jsonl.*{cause}"):
        store.append([a_record("c"), record])
    assert ids(store.newest(None, 5)) == ["a"]


def test_removing_takes_torn_copies_and_old_drafts_and_keeps_other_lines(store, path):
    secret, others = a_record('sé"cret', "quokka"), b'not json\n{"v": 2, "id": "x"}\n'
    add_bytes(path, others + encode(secret).partition(b'"origin"')[0] + b"\n")
    store.append([secret])
    add_bytes(path, json.dumps(vars(secret)).encode())
    path.with_name("semantic.jsonl.draft").write_bytes(path.read_bytes())
    path.chmod(0o640)
    assert store.remove([secret.id]) == 1
    assert path.read_bytes() == encode(a_record("a", "walrus")) + others
    assert path.stat().st_mode & 0o777 == 0o640
    assert [each for each in path.parent.iterdir() if b"quokka" in each.read_bytes()] == []


def test_removing_scrubs_an_index_that_another_process_holds_open(store, path):
    with closing(sqlite3.connect(path.with_suffix(".index"))) as other:
        other.execute("SELECT * FROM progress").fetchall()
        store.append([a_record("b", "quokka")])
        assert store.remove(["b"]) == 1
        assert [each for each in path.parent.iterdir() if b"quokka" in each.read_bytes()] == []


def test_removing_scrubs_the_index_of_a_line_that_was_deleted_by_hand(store, path):
    store.append([a_record("b", "quokka")])
    with closing(sqlite3.connect(path.with_suffix(".index"))) as other:
        other.execute("SELECT * FROM progress").fetchall()
        path.write_bytes(encode(a_record("a", "walrus")))
        assert store.remove(["b"]) == 0
        assert [each for each in path.parent.iterdir() if b"quokka" in each.read_bytes()] == []


def test_a_scan_goes_on_while_records_are_removed(store):
    store.append([a_record("b"), a_record("c")])
    assert [store.remove([record.id]) for record in store.scan("ada", None)] == [1, 1, 1]
    assert ids(store.newest(None, 5)) == []


def test_an_old_record_is_found_by_terms_too_common_to_read_in_full(store):
    texts = ["alpha beta", "gamma rare", *["delta rare"] * 20, *["alpha", "beta", "gamma"] * 4500]
    store.append([a_record(str(n), text) for n, text in enumerate(texts)])
    found = store.search(["alpha", "beta"], ["ada"], 1)
    assert (ids(found), found.holding["alpha"]) == (["0"], pytest.approx(4501, rel=0.01))
    assert ids(store.search(["gamma", "rare"], ["ada"], 1)) == ["1"]


def test_any_appends_and_removals_leave_what_a_dictionary_would(tmp_path):
    numbers, names = count(), st.sampled_from("abcdef")
    messages = st.builds(a_message, names, st.sampled_from("12"), st.sampled_from(["ada", "bob"]))

    @seeded
    @given(st.lists(st.lists(messages, max_size=4) | names, max_size=6))
    def check(steps):
        store = JsonlSubstore(tmp_path / str(next(numbers)) / "semantic.jsonl", writable=True)
        expected = {}
        for step in steps:
            if isinstance(step, str):
                assert store.remove([step]) == bool(expected.pop(step, None))
            else:
                store.append(step)
                for record in step:
                    expected.setdefault(record.id, record)
        own = [r for r in expected.values() if (r.agent, r.session) == ("ada", "1")]
        assert list(store.scan(None, None)) == list(expected.values())
        assert list(store.scan("ada", "1")) == own

    check()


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
