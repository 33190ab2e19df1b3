"""opencode.db. Only its tables of conversations are read, and nothing beside it is touched."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from hermes_hookspecs import InvalidInput, LeftOut, Said, Unreadable
from hermes_hookspecs.support.documents import MAX_BYTES
from hermes_hookspecs.support.jsonl import Decoder

from .records import Info, Message, Part, Revert, Session, Times
from .sessions import read_session

_COLUMNS = {
    "session": {"id", "directory", "title", "time_created"},
    "message": {"id", "session_id", "time_created", "data"},
    "part": {"id", "message_id", "data"},
}
_VERSION_2 = {"session_v2", "session_message"}
_MESSAGES = "SELECT id, time_created, CAST(data AS BLOB) FROM message WHERE session_id = ?"
_PARTS = """SELECT id, message_id, CAST(data AS BLOB) FROM part
    WHERE message_id IN (SELECT id FROM message WHERE session_id = ?)"""
# Late releases of version 1 note events in session_message too, beside their real messages.
_ONLY_IN_VERSION_2 = """SELECT 1 FROM session_message
    WHERE session_id NOT IN (SELECT session_id FROM message) LIMIT 1"""
_UNKNOWN_SCHEMA = "this plugin cannot read OpenCode 2's tables; look for a newer release of it"

_info: Decoder[Info] = Decoder(Info)
_part: Decoder[Part] = Decoder(Part)
_revert: Decoder[Revert | None] = Decoder(Revert | None)


def recognises(path: Path) -> bool:
    try:
        with _opened(path) as database:
            return _is_version_1(database) or _tables(database) >= _VERSION_2
    except InvalidInput:
        return False


def read(path: Path) -> Iterator[Said | LeftOut | Unreadable]:
    with _opened(path) as database:
        tables = _tables(database)
        if not _is_version_1(database):
            unknown = "it lacks OpenCode's tables session, message and part"
            raise InvalidInput(_UNKNOWN_SCHEMA if tables & _VERSION_2 else unknown)
        if _has_version_2_sessions(database, tables):
            yield Unreadable(f"some sessions are passed over: {_UNKNOWN_SCHEMA}")
        order = database.execute("SELECT id FROM session ORDER BY time_created, id").fetchall()
        for number, (id,) in enumerate(order, 1):
            try:
                yield from _read_session(database, id, f"session {number}")
            except (sqlite3.Error, ValueError) as error:
                yield Unreadable(f"session {number}: {error}")


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    path = path.resolve()
    try:
        uri = f"{path.as_uri()}?mode=ro&{(access := _access(path))}"
        with closing(sqlite3.connect(uri, uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.row_factory = sqlite3.Row
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BYTES)
            if access.startswith("vfs="):  # SQLite then keeps the log's index in its own memory
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
            yield database
    except (sqlite3.Error, OSError, UnicodeError) as error:  # the last, from a damaged schema
        raise InvalidInput(f"the database cannot be read: {error}") from error


def _access(path: Path) -> str:
    """With mode=ro alone, SQLite would create the -wal and -shm files, and write to the latter."""
    log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
    if log.exists() and index.exists():  # OpenCode may have it open
        return "readonly_shm=1"
    if log.exists() and log.stat().st_size:  # a copy that has its log, and that nobody has open
        return "vfs=win32-none" if os.name == "nt" else "vfs=unix-none"
    return "immutable=1"


def _tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE rootpage")}


def _is_version_1(database: sqlite3.Connection) -> bool:
    return _tables(database) >= set(_COLUMNS) and all(
        needed <= {column["name"] for column in database.execute(f"PRAGMA table_info({table})")}
        for table, needed in _COLUMNS.items()
    )


def _has_version_2_sessions(database: sqlite3.Connection, tables: set[str]) -> bool:
    queries = {"session_v2": "SELECT 1 FROM session_v2", "session_message": _ONLY_IN_VERSION_2}
    try:
        return any(database.execute(queries[table]).fetchone() for table in tables & _VERSION_2)
    except sqlite3.OperationalError:  # their columns have changed again
        return True


def _read_session(
    database: sqlite3.Connection, session_id: object, where: str
) -> Iterator[Said | LeftOut | Unreadable]:
    row = database.execute("SELECT * FROM session WHERE id = ?", [session_id]).fetchone()
    # Messages come first: the parts of one that is complete by now cannot be older than that.
    messages = {}
    for id, created, data in database.execute(_MESSAGES, [session_id]):
        try:
            messages[id] = info = _info(data or b"")
        except ValueError as error:
            yield Unreadable(f"{where}, a message: {error}")
        else:
            info.id = str(id)
            info.time = Times(info.time.created or _time(created), info.time.completed)
    parts = defaultdict(list)
    for id, message_id, data in database.execute(_PARTS, [session_id]):
        try:
            part = _part(data or b"")
        except ValueError as error:
            yield Unreadable(f"{where}, a part: {error}")
        else:
            part.id = str(id)
            parts[message_id].append(part)
    if row:  # else it was deleted just now
        whole = [
            Message(info, sorted(parts[id], key=lambda part: part.id))
            for id, info in messages.items()
        ]
        yield from read_session(_session(dict(row)), whole)


def _session(row: dict[str, Any]) -> Session:
    text = {name: value for name, value in row.items() if isinstance(value, str)}
    return Session(
        str(row["id"]),
        Times(_time(row["time_created"])),
        text.get("title"),
        text.get("directory"),
        parent_id=text.get("parent_id"),
        revert=_revert((text.get("revert") or "null").encode()),
    )


def _time(column: object) -> float | None:
    return column if isinstance(column, int | float) else None
