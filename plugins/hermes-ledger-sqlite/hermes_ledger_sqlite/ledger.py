"""The ledger: a row of JSON for each run and each receipt, and a file lock for each live run."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from json import dumps
from pathlib import Path
from threading import RLock
from typing import Any
from weakref import finalize

import msgspec

from hermes_hookspecs import HermesError, Receipt, Run, Selection, Spending
from hermes_hookspecs.support.files import is_there
from hermes_hookspecs.support.locks import Locks
from hermes_hookspecs.support.sqlite import connect, scrub

from .schema import prepare, store

_decode_run = msgspec.json.Decoder(Run).decode
_decode_receipt = msgspec.json.Decoder(Receipt).decode


class SqliteLedger:
    def __init__(self, home: Path) -> None:
        self._path = home / "ledger.db"
        self._locks = Locks(home / "running")
        self._database: sqlite3.Connection | None = None
        self._in_use = RLock()

    def save(self, run: Run) -> None:
        with self._opened() as database:
            store(database, run)

    def swap(self, old: Run, new: Run) -> bool:
        with self._opened() as database, database:
            database.execute("BEGIN IMMEDIATE")
            stored = self.get(old.id)
            if unchanged := stored is not None and replace(stored, receipts=old.receipts) == old:
                self.save(new)
            return unchanged

    def save_receipt(self, run_id: str, receipt: Receipt) -> None:
        with self._opened() as database:
            row = (run_id, receipt.number, msgspec.json.encode(receipt).decode())
            database.execute("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?)", row)

    def get(self, run_id: str) -> Run | None:
        return next(iter(self._runs("WHERE id = ?", run_id)), None)

    def newest(self, selection: Selection, limit: int) -> list[Run]:
        tests = {
            "employee = ?": selection.employee,
            "status = ?": selection.status,
            "kind = ?": selection.kind,
            "subject = ?": selection.subject,
            "+is_root = ?": selection.roots or None,  # the + keeps it from choosing an index
            "position < (SELECT position FROM runs WHERE id = ?)": selection.before,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        clause = f"WHERE {' AND '.join(given) or 1} ORDER BY position DESC LIMIT ?"
        return self._runs(clause, *given.values(), limit, whole=selection.receipts)

    def spending(self, since: str) -> list[Spending]:
        rows = self._rows(
            "SELECT day, employee, count(*), sum(usd), sum(tokens), sum(unpriced) FROM runs"
            " WHERE is_root = 1 AND day >= ? GROUP BY day, employee ORDER BY day, employee",
            since,
        )
        return [Spending(*row) for row in rows]

    def entries(self, shelf: str | None, key: str | None) -> list[tuple[str, str, str]]:
        given = {name: v for name, v in (("shelf = ?", shelf), ("key = ?", key)) if v is not None}
        query = f"SELECT * FROM entries WHERE {' AND '.join(given) or 1} ORDER BY shelf, key"
        return self._rows(query, *given.values())

    def update(self, shelf: str, key: str, change: Callable[[str | None], str | None]) -> None:
        with self._opened() as database, database:
            database.execute("BEGIN IMMEDIATE")
            old = next((text for _, _, text in self.entries(shelf, key)), None)
            if (new := change(old)) is None:
                database.execute("DELETE FROM entries WHERE shelf = ? AND key = ?", (shelf, key))
            elif new != old:
                database.execute("REPLACE INTO entries VALUES (?, ?, ?)", (shelf, key, new))

    def scan(self) -> Iterator[Run]:
        after = "WHERE position > (SELECT position FROM runs WHERE id = ?)"
        runs = self._runs("ORDER BY position LIMIT 100")
        while runs:
            yield from runs
            runs = self._runs(f"{after} ORDER BY position LIMIT 100", runs[-1].id)

    def purge(self) -> None:
        if is_there(self._path):
            with self._opened() as database:
                scrub(database)

    @contextmanager
    def hold(self, name: str) -> Iterator[None]:
        with ExitStack() as stack:
            with self._explained():
                stack.enter_context(self._locks.hold(name))
            yield

    def is_held(self, name: str) -> bool:
        with self._explained():
            return self._locks.is_held(name)

    def _runs(self, clause: str, *values: object, whole: bool = True) -> list[Run]:
        rows = self._rows(f"SELECT json FROM runs {clause}", *values)
        with self._explained():
            runs = [_decode_run(text) for (text,) in rows]
            own = self._receipts([run.id for run in runs]) if whole else {}
        return [replace(r, receipts=tuple(own[r.id])) if r.id in own else r for r in runs]

    def _receipts(self, run_ids: list[str]) -> dict[str, list[Receipt]]:
        among = "WHERE run IN (SELECT value FROM json_each(?)) ORDER BY run, number"
        found: dict[str, list[Receipt]] = {}
        for run_id, text in self._rows(f"SELECT run, json FROM receipts {among}", dumps(run_ids)):
            found.setdefault(run_id, []).append(_decode_receipt(text))
        return found

    def _rows(self, query: str, *values: object) -> list[Any]:
        if self._database is None and not is_there(self._path):  # reading must not make one
            return []
        with self._opened() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with self._in_use, self._explained():
            if self._database is None:
                database = connect(self._path)
                finalize(self, database.close)
                prepare(database, self._path)
                self._database = database
            yield self._database

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            raise HermesError(f"cannot use {self._path}: {error}") from error
