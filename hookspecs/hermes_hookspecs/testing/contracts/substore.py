"""The contract of a substore. The fixture must give it empty storage."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from threading import Barrier

import pytest

from hermes_hookspecs import Found, Record, Substore
from hermes_hookspecs.support.words import terms

from ..kit import Kit
from .common import ODD_TEXT, PluginContract

type Open = Callable[..., Substore]


def a_record(record_id: str, text: str = "text", agent: str = "ada", day: int | None = 1) -> Record:
    at = None if day is None else f"2030-01-{day:02}T09:00:00Z"
    return Record(record_id, agent, "semantic", at, text, "stated", 1.0)


def a_message(record_id: str, session: str, agent: str = "ada") -> Record:
    return replace(a_record(record_id, agent=agent), associations=(f"session:{session}",))


def ids(found: Found) -> list[str]:
    return [hit.record.id for hit in found.hits]


class SubstoreContract(PluginContract):
    @pytest.fixture
    def open_store(self, hermes: Kit, plugin: str) -> Open:
        """Each call gives a new instance, as another process would have."""
        return partial(hermes.host().plugins.supply, plugin, name="semantic")

    def test_a_record_comes_back_whole_in_another_instance(self, open_store: Open) -> None:
        record = replace(a_record("a", ODD_TEXT), confidence=0.4, associations=("x:1", "y"))
        record = replace(record, role="user", speaker="Zoë", quote="as she said")
        open_store().append([record])
        assert [hit.record for hit in open_store().newest(None, 10).hits] == [record]

    def test_the_latest_comes_first_and_the_undated_last(self, open_store: Open) -> None:
        days = {"b": 2, "undated": None, "c": 3, "a": 1, "b-again": 2}
        open_store().append([a_record(name, day=day) for name, day in days.items()])
        assert ids(open_store().newest(["ada"], 10)) == ["c", "b-again", "b", "a", "undated"]
        assert ids(open_store().newest(["ada"], 2)) == ["c", "b-again"]

    def test_the_list_goes_on_after_any_record(self, open_store: Open) -> None:
        store, days = open_store(), [2, None, 3, 2, None, 1, 2]
        assert list(store.agents()) == []
        store.append([a_record(str(n), "", "ab"[n % 2], day) for n, day in enumerate(days)])
        assert sorted(store.agents()) == ["a", "b"]
        for agents, order in ((None, "2630541"), (["a"], "2604")):
            for place, last in enumerate(order, 1):
                assert ids(store.newest(agents, 2, last)) == list(order[place : place + 2])
        assert ids(store.newest(None, 2, "missing")) == []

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
        assert (
            ids(store.newest(["ada"], 10)) == ids(store.search(["walrus"], ["ada"], 10)) == ["ada"]
        )
        assert sorted(ids(store.search(["walrus"], ["ada", "bob"], 10))) == ["ada", "bob"]
        assert ids(store.newest([], 10)) == ids(store.search(["walrus"], [], 10)) == []

    def test_substores_do_not_mix(self, open_store: Open) -> None:
        open_store().append([a_record("a")])
        assert ids(open_store(name="decision").newest(None, 10)) == []

    def test_fractions_of_a_second_are_ordered_as_times(self, open_store: Open) -> None:
        seconds = ["01", "00.500", "00.123", "00"]
        open_store().append([replace(a_record(s), at=f"2030-01-01T09:00:{s}Z") for s in seconds])
        assert ids(open_store().newest(None, 10)) == seconds

    def test_get_gives_just_the_ids_that_are_stored(self, open_store: Open) -> None:
        assert ids(open_store().get(["a"])) == []
        open_store().append([a_record("a"), a_record("ab"), a_record(ODD_TEXT, "", "bob")])
        wanted = ["a", "a", ODD_TEXT, *map(str, range(5000))]
        assert sorted(ids(open_store().get(wanted))) == [ODD_TEXT, "a"]

    def test_scan_gives_an_agent_or_a_session_in_the_order_stored(self, open_store: Open) -> None:
        store = open_store()
        assert list(store.scan(None, None)) == []
        d, c, b, a = (
            a_message("d", "1"),
            a_message("c", "1", "bob"),
            a_record("b"),
            a_message("a", "1"),
        )
        store.append([d, c, b, a])
        assert list(store.scan(None, None)) == [d, c, b, a]
        assert list(store.scan("ada", None)) == [d, b, a]
        assert list(store.scan("ada", "1")) == [d, a]
        assert list(store.scan(None, "1")) == [d, c, a]
        assert list(store.scan("eve", None)) == list(store.scan("ada", "2")) == []

    def test_neighbours_have_the_same_agent_and_session(self, open_store: Open) -> None:
        store, talk = open_store(), [a_message(str(n), "talk") for n in range(6)]
        for n, message in enumerate(talk):
            others = [a_message(f"b{n}", "talk", "bob"), a_message(f"o{n}", "other")]
            store.append([message, *others, a_record(f"alone{n}")])
        hits = store.around(["1", "3", "alone2", "missing"], 2).hits
        assert {hit.record.id: (list(hit.before), list(hit.after)) for hit in hits} == {
            "1": (talk[:1], talk[2:4]),
            "3": (talk[1:3], talk[4:]),
            "alone2": ([], []),
        }

    def test_what_is_removed_is_in_no_byte(self, hermes: Kit, open_store: Open) -> None:
        store, reader = open_store(), open_store()
        assert store.remove(["a"]) == 0
        store.append([a_record("a", "walrus quokka"), a_record("b", "walrus")])
        assert ids(reader.search(["quokka"], ["ada"], 10)) == ["a"]
        assert store.remove(["a", "missing"]) == 1
        assert hermes.files_with("quokka") == []
        assert ids(reader.search(["quokka", "walrus"], ["ada"], 10)) == ["b"]
        assert store.append([a_record("a"), a_record("b")]) == 1

    def test_search_keeps_the_best_candidates(self, open_store: Open) -> None:
        texts = {"one": "a walrus", "both": "Walrus tusks", "two": "the walrus", "none": "x"}
        store = open_store()
        store.append([a_record(name, text) for name, text in texts.items()])
        assert sorted(ids(store.search(["walrus", "tusk"], ["ada"], 10))) == ["both", "one", "two"]
        assert ids(store.search(["walrus", "tusk"], ["ada"], 10))[0] == "both"
        assert ids(store.search(["walrus", "tusk"], ["ada"], 1)) == ["both"]

    def test_search_counts_the_records_of_these_agents(self, open_store: Open) -> None:
        texts = ["walrus walrus", "walrus tusks", "x"]
        open_store().append([*(a_record(t, t) for t in texts), a_record("b", "tusks", "bob")])
        found = open_store().search(["walrus", "tusk"], ["ada"], 1)
        assert (found.searched, dict(found.holding)) == (3, {"walrus": 2, "tusk": 1})

    def test_every_term_of_a_text_finds_it(self, open_store: Open) -> None:
        store, text = open_store(), f"{ODD_TEXT} AND NOT src/parseTotal.py #12 हिन्दी"
        store.append([a_record("a", text), a_record("b", "walrus")])
        for term in terms(text):
            assert ids(store.search([term], ["ada"], 10)) == ["a"]
        assert ids(store.search([], ["ada"], 10)) == []

    def test_a_preview_leaves_every_file_as_it_was(self, hermes: Kit, open_store: Open) -> None:
        for expected in ([], ["a"]):
            before = hermes.files()
            store = open_store(writable=False)
            assert ids(store.search(["text"], ["ada"], 10)) == ids(store.get(["a"])) == expected
            assert ids(store.newest(None, 10)) == [r.id for r in store.scan(None, None)] == expected
            assert hermes.files() == before
            open_store().append([a_record("a")])
