"""The ledger: a row of JSON for each run and each receipt, and a file lock for each live run."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock
from weakref import finalize

import msgspec
from filelock import FileLock, Timeout

from hermes_hookspecs import HermesError, InvalidInput, Receipt, Run
from hermes_hookspecs.support.sqlite import connect, scrub

FORMAT_VERSION = 1
_HANDOVER_SECONDS = 1  # for a reader, or a turn that has just begun to wait, to let go

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, employee TEXT NOT NULL,
    json TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_by_employee ON runs (employee, position);
CREATE TABLE IF NOT EXISTS receipts (
    run TEXT NOT NULL, number INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (run, number)
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class SqliteLedger:
    def __init__(self, home: Path) -> None:
        self._path = home / "ledger.db"
        self._locks = home / "running"
        self._database: sqlite3.Connection | None = None
        self._in_use = RLock()

    def save(self, run: Run) -> None:
        with self._opened() as database:
            database.execute(
                "INSERT INTO runs (id, employee, json) VALUES (?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET json = excluded.json",
                (run.id, run.employee, _json(replace(run, receipts=()))),
            )

    def swap(self, old: Run, new: Run) -> bool:
        with self._opened() as database, database:
            database.execute("BEGIN IMMEDIATE")
            stored = self.get(old.id)
            if unchanged := stored is not None and replace(stored, receipts=old.receipts) == old:
                self.save(new)
            return unchanged

    def save_receipt(self, run_id: str, receipt: Receipt) -> None:
        with self._opened() as database:
            row = (run_id, receipt.number, _json(receipt))
            database.execute("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?)", row)

    def get(self, run_id: str) -> Run | None:
        return next(iter(self._runs("WHERE id = ?", run_id)), None)

    def newest(self, employee: str | None, limit: int) -> list[Run]:
        if employee is None:
            return self._runs("ORDER BY position DESC LIMIT ?", limit)
        return self._runs("WHERE employee = ? ORDER BY position DESC LIMIT ?", employee, limit)

    def scan(self) -> Iterator[Run]:
        after = "WHERE position > (SELECT position FROM runs WHERE id = ?)"
        runs = self._runs("ORDER BY position LIMIT 100")
        while runs:
            yield from runs
            runs = self._runs(f"{after} ORDER BY position LIMIT 100", runs[-1].id)

    def purge(self) -> None:
        if self._path.exists():
            with self._opened() as database:
                scrub(database)

    @contextmanager
    def hold(self, run_id: str) -> Iterator[None]:
        """The system frees a file lock when its process dies, however it dies."""
        path = self._locks / run_id
        with ExitStack() as stack:
            with self._explained():
                self._locks.mkdir(mode=0o700, exist_ok=True)
                try:
                    stack.enter_context(FileLock(path, timeout=_HANDOVER_SECONDS))
                except Timeout:
                    raise InvalidInput(f"someone else is at work on run {run_id}") from None
            try:
                yield
            finally:  # whoever takes a waiting run up may already have this file open
                with suppress(HermesError, OSError):
                    run = self.get(run_id)
                    if not (run and run.status in ("waiting", "running")):
                        path.unlink()

    def is_held(self, run_id: str) -> bool:
        path = self._locks / run_id
        if not path.exists():
            return False
        with self._explained(), suppress(Timeout), FileLock(path, blocking=False):
            return False
        return True

    def _runs(self, clause: str, *values: object) -> list[Run]:
        if not self._path.exists():  # reading must not make one
            return []
        with self._opened() as database:
            rows = database.execute(f"SELECT id, json FROM runs {clause}", values).fetchall()
            return [
                replace(msgspec.json.decode(text, type=Run), receipts=_receipts(database, run_id))
                for run_id, text in rows
            ]

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with self._in_use, self._explained():
            if self._database is None:
                database = connect(self._path)
                finalize(self, database.close)
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT_VERSION:
                    raise HermesError(
                        f"{self._path} has format {version}, and this Hermes knows "
                        f"{FORMAT_VERSION}; upgrade Hermes"
                    )
                if version == 0:
                    database.executescript(_SCHEMA)
                self._database = database
            yield self._database

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            raise HermesError(f"cannot use {self._path}: {error}") from error


def _receipts(database: sqlite3.Connection, run_id: str) -> tuple[Receipt, ...]:
    rows = database.execute("SELECT json FROM receipts WHERE run = ? ORDER BY number", (run_id,))
    return tuple(msgspec.json.decode(text, type=Receipt) for (text,) in rows)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
