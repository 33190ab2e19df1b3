"""The index of one file. It holds nothing that the file does not, and catches up by itself."""

import os
import sqlite3
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from hermes_hookspecs import Found, Hit, Record
from hermes_hookspecs.support import words

from . import lines
from .postings import Postings

VERSION = zlib.crc32(f"2 {words.VERSION}".encode()) >> 1  # an index of any other is rebuilt
_SHOWN_PROBLEMS = 5
_BATCH_BYTES = 1 << 20
_IDS_AT_ONCE = 500

# A record's place is its agent's number, then its own among that agent's records.
_PLACES = 1 << 32
_TABLES = (
    "CREATE TABLE progress (stamp, size, lines, checksum, ends_whole)",
    "INSERT INTO progress VALUES ('', 0, 0, 0, 1)",
    "CREATE TABLE agents (number INTEGER PRIMARY KEY, name UNIQUE, records)",
    "CREATE TABLE records (place INTEGER PRIMARY KEY, offset, length, id UNIQUE, at, session)",
    "CREATE INDEX by_time ON records (place >> 32, at)",
    "CREATE INDEX by_session ON records (session) WHERE session IS NOT NULL",
    "CREATE TABLE problems (line INTEGER PRIMARY KEY, reason)",
    f"PRAGMA user_version = {VERSION}",
)


class Progress(NamedTuple):
    """How much of the file is indexed."""

    stamp: str
    size: int
    lines: int
    checksum: int
    ends_whole: bool


class Index:
    """Use it within one transaction of `database`."""

    def __init__(self, database: sqlite3.Connection, file: BinaryIO, substore: str) -> None:
        self.database = database
        self.file = file
        self._sql = database.execute
        self._substore = substore

    def is_current(self) -> bool:
        return self._has_tables() and self.progress().stamp == self._stamp()

    def progress(self) -> Progress:
        if not (row := self._sql("SELECT * FROM progress").fetchone()):
            raise sqlite3.DatabaseError("the index has lost its place")
        return Progress(*row)

    def catch_up(self) -> None:
        """Index what is new. If what was indexed has been edited, start again."""
        if self.is_current():
            return
        if not (self._has_tables() and self._only_grew(self.progress())):
            self.clear()
        stamp = self._stamp()
        _, size, count, checksum, ends_whole = self.progress()
        self.file.seek(size)
        batch: list[tuple[int, int, bytes]] = []
        while line := self.file.readline(lines.MAX_LINE_BYTES):
            if ends_whole and line.strip():
                batch.append((count + 1, size, line))
            ends_whole = line.endswith(b"\n")
            size, count, checksum = size + len(line), count + ends_whole, zlib.crc32(line, checksum)
            if batch and size - batch[0][1] > _BATCH_BYTES:
                self._add_lines(batch)
                batch = []
        self._add_lines(batch)
        self._save(Progress(stamp, size, count, checksum, ends_whole))

    def add(self, records: Iterable[tuple[int, Record]]) -> None:
        """Index new records, each with the offset of its line."""
        by_agent = defaultdict(list)
        for offset, record in records:
            by_agent[record.agent].append((offset, record))
        for agent, own in by_agent.items():
            ((number, count),) = (self._agents([agent]) or {self._new_agent(agent): 0}).items()
            rows = [
                (place, offset, len(record.text), record.id, _sortable(record.at), record.session)
                for place, (offset, record) in enumerate(own, number * _PLACES + count)
            ]
            self.database.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)", rows)
            self._sql("UPDATE agents SET records = ? WHERE name = ?", (count + len(own), agent))
            Postings(self.database, number, count).add(record.text for _, record in own)

    def grew_by(self, data: bytes) -> None:
        """Note that whole lines, whose records were added, are now at the end of the file."""
        _, size, count, checksum, _ = self.progress()
        count, checksum = count + data.count(b"\n"), zlib.crc32(data, checksum)
        self._save(Progress(self._stamp(), size + len(data), count, checksum, True))

    def clear(self) -> None:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage"
        for (table,) in self._sql(tables).fetchall():  # virtual tables first, with their shadows
            self._sql(f'DROP TABLE IF EXISTS "{table}"')
        for statement in _TABLES:
            self._sql(statement)

    def holds(self, ids: Sequence[str]) -> set[str]:
        return {record_id for record_id, *_ in self._located(ids)}

    def around(self, ids: Sequence[str], distance: int) -> Found:
        select = "SELECT offset FROM records WHERE session = ? AND place BETWEEN ? AND ?"
        read: dict[int, Record] = {}  # the surroundings of several records often overlap

        def side(order: str, session: str | None, low: int, high: int) -> list[Record]:
            query = f"{select} ORDER BY place {order} LIMIT ?"
            rows = self._sql(query, (session, low, high, distance)) if distance > 0 else ()
            return [read.get(at) or read.setdefault(at, self._read(at)) for (at,) in rows]

        hits = []
        for _, place, offset, session in self._located(ids):
            first = place - place % _PLACES
            before = side("DESC", session, first, place - 1)[::-1]
            after = side("ASC", session, place + 1, first + _PLACES - 1)
            hits.append(Hit(self._read(offset), before, after))
        return Found(hits)

    def offsets(self, agent: str | None, session: str | None) -> Sequence[int]:
        """Return where these records start, in the order stored."""
        conditions = ["1" if session is None else "session = :session"]
        if agent is not None:
            first = next(iter(self._agents([agent])), 0) * _PLACES
            conditions.append(f"place BETWEEN {first} AND {first + _PLACES - 1}")
        order = "offset" if agent is None else "place"
        query = f"SELECT offset FROM records WHERE {' AND '.join(conditions)} ORDER BY {order}"
        return array("q", (offset for (offset,) in self._sql(query, {"session": session})))

    def agents(self) -> list[str]:
        return [name for (name,) in self._sql("SELECT name FROM agents")]

    def newest(self, agents: Sequence[str] | None, limit: int, before: str | None) -> Found:
        select = "SELECT at, offset FROM records WHERE place >> 32 = ?1"
        older = "(?3 IS NULL OR (at, offset) < (SELECT at, offset FROM records WHERE id = ?3))"
        latest = "coalesce((SELECT at FROM records WHERE id = ?3), '~')"  # lets it use the index
        query = f"{select} AND at <= {latest} AND {older} ORDER BY at DESC, place DESC LIMIT ?2"
        rows = [*self._sql(query, (n, limit, before)) for n in self._agents(agents)]
        return Found([Hit(self._read(offset)) for _, offset in sorted(rows)[::-1][:limit]])

    def search(self, terms: Sequence[str], agents: Sequence[str], limit: int) -> Found:
        sizes, holding, ranked = self._agents(agents), Counter[str](), []
        for number, size in sizes.items():
            best, counts = Postings(self.database, number, size).best(terms, 3 * limit)
            holding.update(counts)
            places = ",".join(str(number * _PLACES + row) for row in best)
            query = f"SELECT place, offset, length FROM records WHERE place IN ({places})"
            for place, offset, length in self._sql(query):
                by_chance = 1 + min(length, 4000) / 2000  # a long text holds more of any terms
                ranked.append((best[place % _PLACES] / by_chance, offset))
        hits = [Hit(self._read(offset)) for _, offset in sorted(ranked)[::-1][:limit]]
        return Found(hits, searched=sum(sizes.values()), holding=dict(holding))

    def problems(self) -> list[str]:
        (count,) = self._sql("SELECT count(*) FROM problems").fetchone()
        first = self._sql("SELECT line, reason FROM problems LIMIT ?", (_SHOWN_PROBLEMS,))
        shown = [f"line {line} was skipped: {reason}" for line, reason in first]
        more = count - len(shown)
        return [*shown, f"{more} more lines were skipped"] if more else shown

    def _add_lines(self, batch: Sequence[tuple[int, int, bytes]]) -> None:
        decoded, new, problems = [], [], []
        for number, offset, line in batch:
            try:
                decoded.append((number, offset, lines.decode(line, self._substore)))
            except ValueError as error:
                problems.append((number, str(error)))
        seen = self.holds([record.id for *_, record in decoded])
        for number, offset, record in decoded:
            if record.id in seen:
                problems.append((number, "an earlier line has its id"))
            else:
                seen.add(record.id)
                new.append((offset, record))
        self.add(new)
        self.database.executemany("INSERT INTO problems VALUES (?, ?)", problems)

    def _located(self, ids: Sequence[str]) -> Iterator[tuple[str, int, int, str | None]]:
        ids = list(dict.fromkeys(ids))
        for start in range(0, len(ids), _IDS_AT_ONCE):
            some = ids[start : start + _IDS_AT_ONCE]
            select = "SELECT id, place, offset, session FROM records"
            yield from self._sql(f"{select} WHERE id IN ({','.join('?' * len(some))})", some)

    def _read(self, offset: int) -> Record:
        try:
            return lines.read(self.file, offset, self._substore)
        except ValueError as error:
            raise sqlite3.DatabaseError("the index does not fit the file") from error

    def _agents(self, names: Sequence[str] | None) -> dict[int, int]:
        """Return how many records each of them has, by its number."""
        rows = self._sql("SELECT number, name, records FROM agents")
        return {number: size for number, name, size in rows if names is None or name in names}

    def _new_agent(self, name: str) -> int:
        number = self._sql("INSERT INTO agents VALUES (NULL, ?, 0)", (name,)).lastrowid or 0
        Postings(self.database, number, 0).create()
        return number

    def _save(self, progress: Progress) -> None:
        self._sql("DELETE FROM progress")
        self._sql("INSERT INTO progress VALUES (?, ?, ?, ?, ?)", progress)

    def _has_tables(self) -> bool:
        return bool(self._sql("PRAGMA user_version").fetchone()[0] == VERSION)

    def _stamp(self) -> str:
        status = os.fstat(self.file.fileno())
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"

    def _only_grew(self, progress: Progress) -> bool:
        self.file.seek(0)
        left, checksum = progress.size, 0
        while chunk := self.file.read(min(left, 1 << 20)):
            left, checksum = left - len(chunk), zlib.crc32(chunk, checksum)
        unchanged = not left and checksum == progress.checksum
        return unchanged and (progress.ends_whole or self.file.read(1) in (b"", b"\n"))


def _sortable(at: str | None) -> str:
    """Spell a time so that it sorts as text, with or without a fraction of a second."""
    whole, _, fraction = (at or "").removesuffix("Z").partition(".")
    return whole + fraction.rstrip("0")
