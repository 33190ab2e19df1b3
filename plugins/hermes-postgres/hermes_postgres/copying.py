"""Copies memory, runs and shelves between a home's own files and Postgres.

Each step can be cut short and made again. Where it cannot be told which of two is the newer, the
target keeps its own, and the report says so.
"""

import json
import os
from collections.abc import Iterator, Set
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from hashlib import blake2b
from itertools import batched

from hermes_hookspecs import Busy, Ledger, Record, Run, Substore
from hermes_host import Host

BOOKKEEPING = "bookkeeping"  # the host's substore of ids that were forgotten or distilled
_SHELF = "postgres-copies"  # in Postgres, its identity; at home, the entries as last copied
_BATCH = 2000
_STAGES = {"running": 0, "waiting": 2, "queued": 3}


@dataclass
class Tally:
    new: int = 0
    updated: int = 0
    known: int = 0
    left_out: int = 0


@dataclass
class Copied:
    """What was copied or, without `write`, would be."""

    written: bool
    records: Tally = field(default_factory=Tally)
    runs: Tally = field(default_factory=Tally)
    entries: Tally = field(default_factory=Tally)
    forgotten: list[str] = field(default_factory=list)  # records that the target loses
    notes: list[str] = field(default_factory=list)


def copy(host: Host, *, back: bool = False, write: bool = False) -> Copied:
    """Preview a copy of the home's records into Postgres, or `back`. With `write`, make it."""
    config = host.config
    ledger, substore = (
        default if chosen.lower() == "postgres" else chosen.lower()
        for chosen, default in ((config.ledger, "sqlite"), (config.substore, "jsonl"))
    )
    home = Side(host, ledger, substore, write and back)
    server = Side(host, "postgres", "postgres", write and not back)
    source, target = (server, home) if back else (home, server)
    if write:
        host.prepare_home()
    copying = Copying(source, target, Copied(write))
    copying.memory_and_runs()
    copying.entries(home.ledger, server.ledger)
    return copying.report


class Side:
    """The home as it would be with this ledger and substore."""

    def __init__(self, host: Host, ledger: str, substore: str, writable: bool) -> None:
        names = host.memory.substores()
        tables = {n: t for n, t in host.config.substores.items() if n not in names}
        tables |= {name: {"kind": substore} for name in names}
        chosen = {"ledger": ledger, "substore": substore, "substores": tables}
        self.host = Host(host.home, clock=host.clock, warn=host.warn)
        self.host.config = host.config.model_copy(update=chosen)
        store = partial(self.host.plugins.supply, f"substore:{substore}", writable=writable)
        self.ledger: Ledger = self.host.plugins.supply(f"ledger:{ledger}")
        self.stores: dict[str, Substore] = {name: store(name=name) for name in names}
        self.marks: Substore = store(name=BOOKKEEPING)

    def held(self, ids: list[str]) -> set[str]:
        return set().union(*(_held(store, ids) for store in self.stores.values()))

    def forgotten(self) -> Iterator[list[str]]:
        """A record that was imported again keeps its mark, and is not forgotten."""
        for marks in _batches(self.marks):
            ids = [mark.id for mark in marks]
            yield sorted({*ids} - self.held(ids))

    def forget(self, ids: list[str], write: bool) -> tuple[list[str], list[str]]:
        """Return the records that go, and the runs that are scrubbed."""
        # A turn's record that only echoes another is not named, or its run would lose more words.
        causes = [each for each in ids if not each.startswith("run-")]
        follow = {*self.host.memory.forget(causes).ids} if causes else set()
        named = causes + [each for each in ids if each not in follow]
        gone = self.host.memory.forget(named, write=write)
        return gone.ids, gone.runs


class Copying:
    def __init__(self, source: Side, target: Side, report: Copied) -> None:
        self.report = report
        self._source = source
        self._target = target
        self._write = report.written

    def memory_and_runs(self) -> None:
        self._pass_on_forgetting()
        records, runs = self._withheld()
        for name, store in self._source.stores.items():
            for batch in _batches(store):
                self._records(batch, self._target.stores[name], records)
        for run in self._source.ledger.scan():
            if run.id in runs:
                self.report.runs.left_out += 1
            else:
                self._run(run)
        # Last, since a mark without its record would keep that out of a second try.
        for marks in _batches(self._source.marks) if self._write else ():
            self._target.marks.append(marks)

    def entries(self, home: Ledger, server: Ledger) -> None:
        """An entry has no time, so each is compared with what it was at the last copy."""
        if self._write:
            server.update(_SHELF, "identity", lambda known: known or os.urandom(8).hex())
        identity = next((text for *_, text in server.entries(_SHELF, "identity")), "")
        last = json.loads(next((text for *_, text in home.entries(_SHELF, identity)), "{}"))
        ours, theirs = _entries(self._source.ledger), _entries(self._target.ledger)
        agreed = {}
        for place in sorted({*ours, *theirs}):
            name = _digest(repr(place))
            text, was = ours.get(place), last.get(name, "")
            is_same = self._entry(place, text, theirs.get(place), was)
            agreed[name] = _digest(text) if is_same else was
        if self._write:
            home.update(_SHELF, identity, lambda old: json.dumps(agreed))

    def _entry(self, place: tuple[str, str], text: str | None, other: str | None, was: str) -> bool:
        """Say whether both sides now have the same."""
        tally = self.report.entries
        if text == other or _digest(text) == was:
            tally.known += text is not None
            return text == other
        if _digest(other) != was:
            tally.left_out += 1
            self.report.notes.append(
                f"the entry {'/'.join(place)} differs, and the target keeps its own"
            )
            return False
        tally.new += other is None
        tally.updated += other is not None
        if self._write:
            self._target.ledger.update(*place, lambda now: text if now == other else now)
        return True

    def _pass_on_forgetting(self) -> None:
        target, doomed = self._target, list[str]()
        for ids in self._source.forgotten():
            held = sorted(target.held(ids))
            again = _held(target.marks, held)
            doomed += [each for each in held if each not in again]
            self.report.notes += [
                f"the record {each} was forgotten, but the target has it again" for each in again
            ]
        if doomed:
            self.report.forgotten = target.forget(doomed, self._write)[0]

    def _withheld(self) -> tuple[Set[str], Set[str]]:
        """Return the records and runs with words that the target has forgotten."""
        ids = [*self._source.held(batch) for batch in self._target.forgotten()]
        if not ids:
            return set(), set()
        records, runs = self._source.forget(ids, write=False)
        self.report.notes.append(
            "what the target has forgotten is left out, with the runs that recalled it. "
            "A copy the other way forgets it in the source too, and lets those runs come"
        )
        return {*records}, {*runs}

    def _records(self, batch: list[Record], store: Substore, withheld: Set[str]) -> None:
        known = _held(store, [each.id for each in batch])
        missing = [each for each in batch if each.id not in known]
        marked = _held(self._target.marks, [each.id for each in missing])  # perhaps just now
        new = [each for each in missing if each.id not in withheld and each.id not in marked]
        if new and self._write:
            store.append(new)
        self.report.records.known += len(known)
        self.report.records.new += len(new)
        self.report.records.left_out += len(missing) - len(new)

    def _run(self, run: Run) -> None:
        tally, stored = self.report.runs, self._target.ledger.get(run.id)
        if stored and (stored == run or _goes_on_from(stored, run)):
            tally.known += 1
        elif stored and not _goes_on_from(run, stored):
            tally.left_out += 1
            self.report.notes.append(f"run {run.id} differs, and the target keeps its own")
        elif not self._stored(run, stored):
            tally.left_out += 1
            self.report.notes.append(f"run {run.id} is running; copy again once it has ended")
        else:
            tally.new += stored is None
            tally.updated += stored is not None

    def _stored(self, run: Run, old: Run | None) -> bool:
        """A live run's copy would read as killed, and could be taken up a second time."""
        target = self._target.ledger
        if run.status == "running" and self._source.ledger.is_held(run.id):
            return False
        if not self._write:
            return True
        is_quiet = old is None and _stage(run) > max(_STAGES.values())
        with suppress(Busy), nullcontext() if is_quiet else target.hold(run.id):
            if is_quiet or target.get(run.id) == old:
                target.save(run)
                for receipt in run.receipts:
                    target.save_receipt(run.id, receipt)
                return True
        return False


def _goes_on_from(later: Run, earlier: Run) -> bool:
    """Say whether it has made the same calls, and has come further."""

    def progress(run: Run) -> tuple[float, ...]:
        finished = sum(not each.unfinished for each in run.receipts)
        return len(run.replies), len(run.receipts), finished, run.spent.seconds, _stage(run)

    is_same_path = all(
        (old.at, old.tool) == (new.at, new.tool)
        and (old.unfinished or old.status in (new.status, "waiting"))
        for old, new in zip(earlier.receipts, later.receipts, strict=False)
    )
    has_all = len(later.receipts) >= len(earlier.receipts) and later.started == earlier.started
    return has_all and is_same_path and progress(later) > progress(earlier)


def _stage(run: Run) -> int:
    return _STAGES.get(run.status, 1 if run.interrupted else 4)


def _batches(store: Substore) -> Iterator[list[Record]]:
    return map(list, batched(store.scan(None, None), _BATCH, strict=False))


def _held(store: Substore, ids: list[str]) -> set[str]:
    return {hit.record.id for hit in store.get(ids).hits} if ids else set()


def _entries(ledger: Ledger) -> dict[tuple[str, str], str]:
    return {
        (shelf, key): text for shelf, key, text in ledger.entries(None, None) if shelf != _SHELF
    }


def _digest(text: str | None) -> str:
    if text is None:
        return ""
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
