"""Sorts messages into new, known and forgotten, a batch at a time, and stores the new."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

from hermes_hookspecs import Record, Said

from ..memory.bookkeeping import Bookkeeping
from .report import Imported
from .stamping import Stamper
from .unchanged import Tally
lazy from ..host import Host

_BATCH_MESSAGES = 2_000
_BATCH_CHARACTERS = 4_000_000

type OnRecords = Callable[[Sequence[Record]], object]  # given every message's record, new or known


class Intake(ExitStack):
    def __init__(
        self,
        host: Host,
        report: Imported,
        write: bool,
        include_forgotten: bool,
        on_records: OnRecords | None,
    ) -> None:
        super().__init__()
        self.store = host.memory.store("transcript", writable=write)
        self._books = Bookkeeping(host, writable=write)
        self._stamper = Stamper(report.agent, host.redact)
        self._report = report
        self._write = write
        self._include_forgotten = include_forgotten
        self._on_records = on_records
        self._batch: list[tuple[str, Said, Tally]] = []
        self._characters = 0
        # A dry run has no store to tell it what it has met. This spills to a temporary file.
        self._met = self.enter_context(closing(sqlite3.connect("")))
        self._met.execute("CREATE TABLE met (id PRIMARY KEY) WITHOUT ROWID")

    def add(self, said: Said, tally: Tally) -> None:
        self._batch.append((self._stamper.id_of(tally.format, said), said, tally))
        self._characters += len(said.text)
        if len(self._batch) >= _BATCH_MESSAGES or self._characters >= _BATCH_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        batch, self._batch, self._characters = self._batch, [], 0
        ids = [record_id for record_id, _, _ in batch]
        # In this order: `forget` marks a record before it removes it, so none slips between.
        known = self.store.holds(ids) if ids else set()
        forgotten = self._books.forgotten([each for each in ids if each not in known])
        new = []
        for record_id, said, tally in batch:
            if record_id in forgotten and not self._include_forgotten:
                tally.skip("forgotten")
                continue
            tally.count(record_id, said.session)
            if record_id not in known and (self._write or self._is_first(record_id)):
                record, secrets = self._stamper.record(record_id, tally.format, said)
                new.append(record)
                known.add(record_id)
                self._report.redacted += secrets
        self._report.new += len(new)
        if self._write and new:
            self._report.written += self.store.append(new)
        if self._on_records and ids:  # as stored: a fork's copies stay with their first session
            records = {record.id: record for record in (*new, *self.store.get(ids))}
            self._on_records([records[each] for each in ids if each in records])

    def _is_first(self, record_id: str) -> bool:
        return bool(
            self._met.execute("INSERT OR IGNORE INTO met VALUES (?)", (record_id,)).rowcount
        )
