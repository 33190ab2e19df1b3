"""SQLite databases that several processes share."""

import os
import sqlite3
import time
from pathlib import Path

BUSY_SECONDS = 120


def connect(path: Path) -> sqlite3.Connection:
    """Open a database that only its owner can read, in WAL mode and with autocommit."""
    if not path.exists():  # opening and closing one that is in use would drop SQLite's locks
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    database = sqlite3.connect(
        path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        _use_wal(database)
        database.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        database.close()
        raise
    return database


def scrub(database: sqlite3.Connection) -> None:
    """Take what was deleted out of the file's free pages, and out of its log."""
    database.execute("VACUUM")
    busy, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise sqlite3.OperationalError("another process is still reading it; try again")


def _use_wal(database: sqlite3.Connection) -> None:
    """SQLite does not wait for the lock that this change of mode needs."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
        else:
            return
