"""The messages that wait to be distilled, in parts that each fit one request."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import msgspec

from hermes_hookspecs import Record

# Progress is kept by piece, so it holds whatever the size of the next model's parts.
PIECE_LENGTH = 2_000
_LABEL_BYTES = 20

# Given a session, returns its pieces that are done, and how often each one has failed.
type Past = Callable[[str], tuple[set[str], Counter[str]]]


@dataclass(frozen=True)
class Part:
    session: str
    pieces: list[str]  # their ids
    messages: list[Record]  # of a long message, only what falls in this part
    size: int  # bytes


class Waiting:
    """They wait in a temporary database, so that memory use stays flat."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE messages (id UNIQUE, session, at, json)")
        self._database.execute("CREATE INDEX by_session ON messages (session)")
        self._database.execute("CREATE TABLE parts (failures, session, size, json)")

    def close(self) -> None:
        self._database.close()

    def add(self, records: Sequence[Record]) -> None:
        rows = (
            (each.id, each.session or "", each.at, msgspec.json.encode(each)) for each in records
        )
        self._database.executemany("INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?)", rows)

    def split(self, most_bytes: int, past: Past) -> list[tuple[str, int]]:
        """Make parts of all that is not done. Return each one's session and size."""
        latest = "SELECT session FROM messages GROUP BY session ORDER BY max(at) DESC"
        for (session,) in self._database.execute(latest).fetchall():
            done, failures = past(session)
            for part in self._split(session, most_bytes, done):
                failed = min(failures[piece] for piece in part.pieces)
                row = failed, session, part.size, msgspec.json.encode(part)
                self._database.execute("INSERT INTO parts VALUES (?, ?, ?, ?)", row)
        return self._database.execute("SELECT session, size FROM parts").fetchall()

    def parts(self) -> Iterator[Part]:
        """The latest conversation comes first, but what has failed never holds up the rest."""
        for (row,) in self._database.execute("SELECT json FROM parts ORDER BY failures, rowid"):
            yield msgspec.json.decode(row, type=Part)

    def _split(self, session: str, most_bytes: int, done: set[str]) -> Iterator[Part]:
        pieces: list[tuple[str, Record]] = []
        size = 0
        for piece_id, piece in self._pieces(session):
            if piece_id not in done:
                cost = len(piece.text.encode()) + _LABEL_BYTES
                if pieces and size + cost > most_bytes:
                    yield _joined(session, pieces, size)
                    pieces, size = [], 0
                pieces.append((piece_id, piece))
                size += cost
        if pieces:
            yield _joined(session, pieces, size)

    def _pieces(self, session: str) -> Iterator[tuple[str, Record]]:
        query = "SELECT json FROM messages WHERE session = ? ORDER BY rowid"
        for (row,) in self._database.execute(query, (session,)):
            record = msgspec.json.decode(row, type=Record)
            for start in range(0, len(record.text), PIECE_LENGTH):
                text = record.text[start : start + PIECE_LENGTH]
                yield f"{record.id}+{start}", replace(record, text=text)


def _joined(session: str, pieces: list[tuple[str, Record]], size: int) -> Part:
    groups = (list(group) for _, group in groupby((p for _, p in pieces), lambda piece: piece.id))
    messages = [replace(group[0], text="".join(each.text for each in group)) for group in groups]
    return Part(session, [piece_id for piece_id, _ in pieces], messages, size)
