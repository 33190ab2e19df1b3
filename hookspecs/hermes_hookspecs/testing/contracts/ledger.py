"""The contract of a ledger. The fixture must give it empty storage."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import compress, islice
from threading import Barrier

import pytest

from hermes_hookspecs import Busy, Ledger, Selection, Spending, Spent, Usage

from ..kit import Kit
from .common import PluginContract, a_receipt, a_run

type Open = Callable[[], Ledger]


class LedgerContract(PluginContract):
    @pytest.fixture
    def open_ledger(self, hermes: Kit, plugin: str) -> Open:
        """Each call gives a new instance, as another process would have."""
        return partial(hermes.host().plugins.supply, plugin)

    def test_a_run_comes_back_whole_in_another_instance(self, open_ledger: Open) -> None:
        open_ledger().save(a_run("r1"))
        assert open_ledger().get("r1") == a_run("r1")
        assert [open_ledger().get(other) for other in ("r", "r2", "../r1", "%")] == [None] * 4

    def test_saving_again_replaces_the_run_and_keeps_its_receipts(self, open_ledger: Open) -> None:
        ledger = open_ledger()
        ledger.save(replace(a_run("r1"), status="running"))
        ledger.save_receipt("r1", a_receipt(1))
        ledger.save(a_run("r1"))
        assert list(ledger.newest(Selection(), 10)) == [
            replace(a_run("r1"), receipts=(a_receipt(1),))
        ]

    def test_receipts_keep_their_order_and_can_be_completed(self, open_ledger: Open) -> None:
        ledger, receipts = open_ledger(), tuple(a_receipt(number) for number in range(1, 12))
        ledger.save(a_run("r1"))
        for receipt in (a_receipt(1, "begun"), *receipts[::-1]):
            ledger.save_receipt("r1", receipt)
        assert open_ledger().get("r1") == replace(a_run("r1"), receipts=receipts)

    def test_the_last_begun_comes_first_and_only_the_employees_own(self, open_ledger: Open) -> None:
        ledger = open_ledger()
        for run_id, employee in (("b", "ada"), ("c", "bob"), ("a", "ada"), ("b", "ada")):
            ledger.save(a_run(run_id, employee))
        assert [run.id for run in ledger.newest(Selection(), 2)] == ["a", "c"]
        assert [run.id for run in ledger.newest(Selection("ada"), 10)] == ["a", "b"]

    def test_runs_are_selected_as_they_are_now_and_paged(self, open_ledger: Open) -> None:
        ledger = open_ledger()
        ledger.save(replace(a_run("d"), status="waiting"))
        ledger.save(replace(a_run("c"), kind="loop", subject="s"))
        ledger.save(replace(a_run("b"), parent="c", status="waiting"))
        ledger.save(replace(a_run("a"), status="waiting"))
        ledger.save(a_run("d"))
        wanted = {
            Selection(status="waiting"): "ab",
            Selection(status="waiting", roots=True): "a",
            Selection(kind="loop"): "c",
            Selection(subject="s", receipts=False): "c",
            Selection(before="b"): "cd",
        }
        found = {each: "".join(run.id for run in ledger.newest(each, 9)) for each in wanted}
        assert found == wanted

    def test_spending_sums_the_roots_by_day_and_employee(self, open_ledger: Open) -> None:
        ledger = open_ledger()
        run = replace(a_run("a"), started="2030-01-02T23:59:59Z", usage=Usage(3, 4, usd=0.5))
        ledger.save(replace(run, usage=Usage(usd=9)))
        ledger.save(run)
        ledger.save(replace(run, id="b", usage=Usage(1, 0), spent=Spent(usd=0.25)))
        ledger.save(replace(run, id="child", parent="a"))
        ledger.save(replace(run, id="early", started="2030-01-01T00:00:00Z"))
        assert list(ledger.spending("2030-01-02")) == [
            Spending("2030-01-02", run.employee, 2, 0.75, 8, 1)
        ]

    def test_entries_are_written_listed_and_removed(self, open_ledger: Open) -> None:
        for shelf, key in (("t", "a"), ("s", "b%"), ("s", "a"), ("s", "gone")):
            open_ledger().update(shelf, key, lambda text: "é")
        open_ledger().update("s", "gone", lambda text: None)
        with pytest.raises(ZeroDivisionError):
            open_ledger().update("s", "a", lambda text: str(1 / 0))
        entries = [("s", "a", "é"), ("s", "b%", "é"), ("t", "a", "é")]
        assert list(open_ledger().entries(None, None)) == entries
        assert list(open_ledger().entries("s", "a")) == entries[:1]

    def test_no_update_comes_between_anothers_reading_and_writing(self, open_ledger: Open) -> None:
        def add_one(text: str | None) -> str:
            time.sleep(0.005)
            return str(int(text or 0) + 1)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: open_ledger().update("s", "n", add_one), range(8)))
        assert list(open_ledger().entries("s", None)) == [("s", "n", "8")]

    def test_of_several_swaps_at_once_exactly_one_succeeds(self, open_ledger: Open) -> None:
        open_ledger().save(old := a_run("r1"))
        open_ledger().save_receipt("r1", a_receipt(1))
        together = Barrier(4)

        def swap(answer: str) -> bool:
            ledger = open_ledger()
            together.wait()
            return ledger.swap(old, replace(old, answer=answer))

        with ThreadPoolExecutor(4) as pool:
            (winner,) = compress("abcd", pool.map(swap, "abcd"))
        assert open_ledger().get("r1") == replace(old, answer=winner, receipts=(a_receipt(1),))

    def test_a_scan_gives_each_run_once_while_runs_are_saved(self, open_ledger: Open) -> None:
        ledger, ids, scanned = open_ledger(), ["b", "c", "a"], []
        for run_id in ids:
            ledger.save(a_run(run_id))
        for run in islice(ledger.scan(), 10):
            ledger.save(replace(run, answer="changed"))
            scanned.append(run.id)
        assert scanned == ids

    def test_a_purge_leaves_no_replaced_word(self, hermes: Kit, open_ledger: Open) -> None:
        ledger = open_ledger()
        for text in ("walrus " * 2000, "nothing"):
            ledger.save(replace(a_run("r1"), answer=text))
            ledger.save_receipt("r1", a_receipt(1, text))
        ledger.purge()
        assert hermes.files_with("walrus") == []

    def test_concurrent_writers_lose_nothing(self, open_ledger: Open) -> None:
        def write(writer: int) -> None:
            ledger = open_ledger()
            for number in range(5):
                ledger.save(a_run(f"{writer}-{number}"))
                ledger.save_receipt(f"{writer}-{number}", a_receipt(1))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, range(4)))
        assert [len(run.receipts) for run in open_ledger().newest(Selection(), 100)] == [1] * 20

    def test_a_run_is_held_only_within_the_block(self, open_ledger: Open) -> None:
        with open_ledger().hold("r1"):
            assert (open_ledger().is_held("r1"), open_ledger().is_held("r2")) == (True, False)
        assert not open_ledger().is_held("r1")

    def test_a_name_has_one_holder_even_within_one_instance(self, open_ledger: Open) -> None:
        ledger = open_ledger()
        with ledger.hold("../a b"), pytest.raises(Busy), ledger.hold("../a b"):
            pass

    @pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
    @pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
    def test_a_dead_process_holds_nothing_and_loses_nothing(self, open_ledger: Open) -> None:
        if (child := os.fork()) == 0:
            try:
                ledger = open_ledger()
                with ledger.hold("r1"):
                    ledger.save(a_run("r1"))
                    os._exit(0)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        assert (open_ledger().is_held("r1"), open_ledger().get("r1")) == (False, a_run("r1"))
