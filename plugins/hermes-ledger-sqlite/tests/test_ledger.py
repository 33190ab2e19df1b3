import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import count

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_hookspecs import HermesError, Receipt, Run, Selection
from hermes_ledger_sqlite.ledger import SqliteLedger

RUN = Run("r1", "ada", "Go.", "ok", "2030-01-01T09:00:00Z")
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


def test_any_text_and_arguments_come_back_the_same(tmp_path):
    ledger, numbers = SqliteLedger(tmp_path), count()

    @settings(derandomize=True, database=None, deadline=None, max_examples=50)
    @given(st.text(), JSON)
    def check(text, arguments):
        run = replace(RUN, id=str(next(numbers)), goal=text)
        receipt = Receipt(1, text, arguments, "ok", text, RUN.started)
        ledger.save(run)
        ledger.save_receipt(run.id, receipt)
        assert ledger.get(run.id) == replace(run, receipts=(receipt,))

    check()


def test_reading_makes_no_file(tmp_path):
    ledger = SqliteLedger(tmp_path)
    assert (ledger.newest(Selection(), 5), ledger.get("r1"), ledger.is_held("r1")) == (
        [],
        None,
        False,
    )
    assert list(tmp_path.iterdir()) == []


def test_format_1_opens_whole(tmp_path):
    receipt = Receipt(1, "workspace_list", {}, "ok", "a.py", RUN.started)
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as database, database:
        database.execute("CREATE TABLE runs (position INTEGER PRIMARY KEY, id, employee, json)")
        database.execute("CREATE TABLE receipts (run, number, json, PRIMARY KEY (run, number))")
        database.execute("INSERT INTO runs VALUES (1, 'r1', 'ada', ?)", [msgspec.json.encode(RUN)])
        database.execute("INSERT INTO receipts VALUES ('r1', 1, ?)", [msgspec.json.encode(receipt)])
        database.execute("PRAGMA user_version = 1")
    found = SqliteLedger(tmp_path).newest(Selection(status="ok"), 5)
    assert found == [replace(RUN, receipts=(receipt,))]


def test_a_newer_format_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as database:
        database.execute("PRAGMA user_version = 9")
    with pytest.raises(HermesError, match=r"ledger\.db has format 9"):
        SqliteLedger(tmp_path).save(RUN)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "ledger.db").write_text("mine" * 100)
    with pytest.raises(HermesError, match=r"ledger\.db: file is not a database"):
        SqliteLedger(tmp_path).save(RUN)
    assert (tmp_path / "ledger.db").read_text() == "mine" * 100
