"""The index of one file. It holds nothing that the file does not, and catches up by itself."""

import os
import re
import sqlite3
import zlib
from collections.abc import Sequence
from itertools import islice
from typing import BinaryIO, NamedTuple

from hermes_hookspecs import Hit, Record

from . import lines

VERSION = 1  # of the tables and the tokenizer; an index of any other is rebuilt
_SHOWN_PROBLEMS = 5
_MAX_TERMS = 64

_TABLES = (
    "CREATE TABLE progress (stamp, size, lines, checksum, ends_whole)",
    "INSERT INTO progress VALUES ('', 0, 0, 0, 1)",
    "CREATE TABLE agents (number INTEGER PRIMARY KEY, name UNIQUE)",
    "CREATE TABLE records (offset INTEGER PRIMARY KEY, id UNIQUE, agent, at)",
    "CREATE INDEX by_time ON records (agent, at)",
    "CREATE TABLE problems (line, reason)",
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
        self._sql = database.execute
        self._file = file
        self._substore = substore

    def is_current(self) -> bool:
        return self._has_tables() and self._progress().stamp == self._stamp()

    def catch_up(self, *, only_grown: bool = False) -> None:
        """Index what is new. If what was indexed has been edited, start again."""
        if self.is_current():
            return
        if not (only_grown or (self._has_tables() and self._only_grew(self._progress()))):
            self._start_again()
        stamp, agents = self._stamp(), self._agents(None)
        _, size, count, checksum, ends_whole = self._progress()
        self._file.seek(size)
        while line := self._file.readline(lines.MAX_LINE_BYTES):
            if ends_whole and line.strip():
                self._add(line, size, count + 1, agents)
            ends_whole = line.endswith(b"\n")
            size, count, checksum = size + len(line), count + ends_whole, zlib.crc32(line, checksum)
        self._sql("DELETE FROM progress")
        self._sql(
            "INSERT INTO progress VALUES (?,?,?,?,?)", (stamp, size, count, checksum, ends_whole)
        )

    def ends_whole(self) -> bool:
        return self._progress().ends_whole

    def has(self, record_id: str) -> bool:
        return bool(self._sql("SELECT 1 FROM records WHERE id = ?", (record_id,)).fetchone())

    def newest(self, agents: Sequence[str] | None, limit: int) -> list[Hit]:
        query = (
            "SELECT at, offset FROM records WHERE agent = ? ORDER BY at DESC, offset DESC LIMIT ?"
        )
        rows = [row for n in self._agents(agents).values() for row in self._sql(query, (n, limit))]
        rows.sort(key=lambda row: (row[0] or "", row[1]), reverse=True)
        return [Hit(self._read(offset)) for _, offset in rows[:limit]]

    def search(self, query: str, agents: Sequence[str], limit: int) -> list[Hit]:
        words = dict.fromkeys(re.findall(r"\w+", query.lower()))
        match = " OR ".join(f'"{word}"' for word in islice(words, _MAX_TERMS))
        rows: list[tuple[float, int]] = []
        for n in self._agents(agents).values() if match else ():
            select = f"SELECT -rank, rowid FROM words{n}(?) ORDER BY rank LIMIT ?"
            rows += self._sql(select, (match, limit))
        return [Hit(self._read(offset), score) for score, offset in sorted(rows)[::-1][:limit]]

    def problems(self) -> list[str]:
        (count,) = self._sql("SELECT count(*) FROM problems").fetchone()
        first = self._sql("SELECT line, reason FROM problems LIMIT ?", (_SHOWN_PROBLEMS,))
        shown = [f"line {line} was skipped: {reason}" for line, reason in first]
        more = count - len(shown)
        return [*shown, f"{more} more lines were skipped"] if more else shown

    def _add(self, line: bytes, offset: int, number: int, agents: dict[str, int]) -> None:
        try:
            record = lines.decode(line, self._substore)
            if self.has(record.id):
                raise ValueError("an earlier line has its id")
        except ValueError as error:
            self._sql("INSERT INTO problems VALUES (?, ?)", (number, str(error)))
            return
        if record.agent not in agents:
            # A table each, so that one agent's search neither pays for another's nor reveals it.
            n = agents[record.agent] = len(agents) + 1
            self._sql("INSERT INTO agents VALUES (?, ?)", (n, record.agent))
            columns = "text, content='', tokenize='porter unicode61 remove_diacritics 2'"
            self._sql(f"CREATE VIRTUAL TABLE words{n} USING fts5({columns})")
        n = agents[record.agent]
        self._sql("INSERT INTO records VALUES (?, ?, ?, ?)", (offset, record.id, n, record.at))
        self._sql(f"INSERT INTO words{n} (rowid, text) VALUES (?, ?)", (offset, record.text))

    def _read(self, offset: int) -> Record:
        self._file.seek(offset)
        return lines.decode(self._file.readline(lines.MAX_LINE_BYTES), self._substore)

    def _agents(self, names: Sequence[str] | None) -> dict[str, int]:
        rows = self._sql("SELECT name, number FROM agents")
        return {name: number for name, number in rows if names is None or name in names}

    def _has_tables(self) -> bool:
        return bool(self._sql("PRAGMA user_version").fetchone()[0] == VERSION)

    def _progress(self) -> Progress:
        return Progress(*self._sql("SELECT * FROM progress").fetchone())

    def _stamp(self) -> str:
        status = os.fstat(self._file.fileno())
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"

    def _only_grew(self, progress: Progress) -> bool:
        self._file.seek(0)
        left, checksum = progress.size, 0
        while chunk := self._file.read(min(left, 1 << 20)):
            left, checksum = left - len(chunk), zlib.crc32(chunk, checksum)
        unchanged = not left and checksum == progress.checksum
        return unchanged and (progress.ends_whole or self._file.read(1) in (b"", b"\n"))

    def _start_again(self) -> None:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage"
        for (table,) in self._sql(tables).fetchall():  # virtual tables first, with their shadows
            self._sql(f'DROP TABLE IF EXISTS "{table}"')
        for statement in _TABLES:
            self._sql(statement)
