"""The contract of a substore. The fixture must give it empty storage."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from threading import Barrier

import pytest

from hermes_hookspecs import Found, Record, Substore

from ..kit import Kit
from .common import ODD_TEXT, PluginContract

Open = Callable[..., Substore]


def a_record(record_id: str, text: str = "text", agent: str = "ada", day: int | None = 1) -> Record:
    at = None if day is None else f"2030-01-{day:02}T09:00:00Z"
    return Record(record_id, agent, "semantic", at, text, "stated", 1.0)


def ids(found: Found) -> list[str]:
    return [hit.record.id for hit in found.hits]


class SubstoreContract(PluginContract):
    @pytest.fixture
    def open_store(self, hermes: Kit, plugin: str) -> Open:
        """Each call gives a new instance, as another process would have."""
        return partial(hermes.host().plugins.supply, plugin, name="semantic")

    def test_a_record_comes_back_whole_in_another_instance(self, open_store: Open) -> None:
        record = replace(a_record("a", ODD_TEXT), confidence=0.4, associations=("x:1", "y"))
        open_store().append([record])
        assert [hit.record for hit in open_store().newest(None, 10).hits] == [record]

    def test_the_latest_comes_first_and_the_undated_last(self, open_store: Open) -> None:
        days = {"b": 2, "undated": None, "c": 3, "a": 1, "b-again": 2}
        open_store().append([a_record(name, day=day) for name, day in days.items()])
        assert ids(open_store().newest(["ada"], 10)) == ["c", "b-again", "b", "a", "undated"]
        assert ids(open_store().newest(["ada"], 2)) == ["c", "b-again"]

    def test_appending_an_id_again_changes_nothing(self, open_store: Open) -> None:
        assert open_store().append([a_record("a", "first"), a_record("a", "second")]) == 1
        assert open_store().append([a_record("a", "third"), a_record("b", "other")]) == 1
        assert [hit.record.text for hit in open_store().newest(None, 10).hits] == ["other", "first"]

    def test_concurrent_writers_lose_and_double_nothing(self, open_store: Open) -> None:
        stores, together = [open_store() for _ in range(4)], Barrier(4)

        def write(writer: int) -> int:
            together.wait()
            batches = ([a_record(f"{writer}-{n}"), a_record(f"shared-{n}")] for n in range(5))
            return sum(map(stores[writer].append, batches))

        with ThreadPoolExecutor(4) as pool:
            assert sum(pool.map(write, range(4))) == 25
        stored = ids(open_store().newest(None, 100))
        assert (len(stored), len(set(stored))) == (25, 25)

    def test_no_record_of_another_agent_is_returned(self, open_store: Open) -> None:
        store = open_store()
        store.append([a_record(agent, "walrus", agent) for agent in ("ada", "adam", "bob")])
        assert ids(store.newest(["ada"], 10)) == ids(store.search("walrus", ["ada"], 10)) == ["ada"]
        assert sorted(ids(store.search("walrus", ["ada", "bob"], 10))) == ["ada", "bob"]
        assert ids(store.newest([], 10)) == ids(store.search("walrus", [], 10)) == []

    def test_substores_do_not_mix(self, open_store: Open) -> None:
        open_store().append([a_record("a")])
        assert ids(open_store(name="decision").newest(None, 10)) == []

    def test_search_gives_the_best_match_first(self, open_store: Open) -> None:
        texts = {"one": "a grey walrus", "both": "Walrus tusks", "x": "x", "y": "y", "z": "z"}
        open_store().append([a_record(name, text) for name, text in texts.items()])
        found = open_store().search("walrus TUSKS", ["ada"], 10)
        assert ids(found) == ["both", "one"]
        assert found.hits[0].score > found.hits[1].score
        assert ids(open_store().search("walrus tusks", ["ada"], 1)) == ["both"]

    def test_any_text_is_a_valid_query(self, open_store: Open) -> None:
        store = open_store()
        store.append([a_record("a", "walrus")])
        for noise in ('"', "(", "*", "AND NOT", "a:b", "'; --", "%", "\\", "\0", ODD_TEXT):
            assert ids(store.search(f"{noise} walrus", ["ada"], 10)) == ["a"]
        assert ids(store.search("", ["ada"], 10)) == []

    def test_a_preview_leaves_every_file_as_it_was(self, hermes: Kit, open_store: Open) -> None:
        for expected in ([], ["a"]):
            before = hermes.files()
            store = open_store(writable=False)
            assert ids(store.search("text", ["ada"], 10)) == ids(store.newest(None, 10)) == expected
            assert hermes.files() == before
            open_store().append([a_record("a")])
