"""One substore. The file is the truth; the index is thrown away at the first doubt.

Whoever changes the file or the index holds the lock, and opens the file only once it has it.
So nobody reads half an append, or indexes a file that `remove` has replaced.
"""

import os
import shutil
import sqlite3
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

lazy from filelock import FileLock

from hermes_hookspecs import Found, HermesError, Record
from hermes_hookspecs.support.files import is_there
from hermes_hookspecs.support.sqlite import BUSY_SECONDS, connect, scrub

from . import lines
from .index import Index

_private = partial(os.open, mode=0o600)
_NO_FAULT_OF_THE_INDEX = ("BUSY", "CANTOPEN", "FULL", "IOERR", "NOMEM", "PERM", "READONLY")


class JsonlSubstore:
    def __init__(self, path: Path, writable: bool) -> None:
        self._path = path
        self._index_path = path.with_suffix(".index")
        self._writable = writable
        self._notes: list[str] = []

    def append(self, records: Sequence[Record]) -> int:
        with self._explained():
            records = [lines.checked(record, self._path.stem) for record in records]
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._locked(), open(self._path, "a+b", opener=_private) as file:
                return self._repairing(file, partial(_append, records))

    def remove(self, ids: Sequence[str]) -> int:
        if not is_there(self._path.parent):
            return 0
        path = self._path.resolve()  # a link stays a link
        draft = path.with_name(f"{path.name}.draft")
        with self._explained(), self._locked():
            try:
                count = self._replace(path, draft, ids)
            finally:
                draft.unlink(missing_ok=True)  # also one that a killed process left
        self.newest([], 0)  # rebuilds the index now, so that no turn has to
        return count

    def get(self, ids: Sequence[str]) -> Found:
        return self.around(ids, 0)

    def around(self, ids: Sequence[str], distance: int) -> Found:
        return self._find(lambda index: index.around(ids, distance))

    def agents(self) -> list[str]:
        with self._explained(), suppress(FileNotFoundError):
            return self._read(Index.agents)
        return []

    def newest(self, agents: Sequence[str] | None, limit: int, before: str | None = None) -> Found:
        return self._find(lambda index: index.newest(agents, limit, before))

    def search(self, terms: Sequence[str], agents: Sequence[str], limit: int) -> Found:
        return self._find(lambda index: index.search(terms, agents, limit))

    def scan(self, agent: str | None, session: str | None) -> Iterator[Record]:
        """Keeps only the file open, so a slow reader holds nobody up."""
        with self._explained(), suppress(FileNotFoundError):
            offsets, descriptor = self._read(
                lambda index: (index.offsets(agent, session), os.dup(index.file.fileno()))
            )
            with open(descriptor, "rb") as file:
                for offset in offsets:
                    yield lines.read(file, offset, self._path.stem)

    def _replace(self, path: Path, draft: Path, ids: Sequence[str]) -> int:
        """The index is emptied first: if this is killed, the records are there to remove again."""
        if not is_there(path):
            self._delete_index()
            return 0
        with path.open("rb") as file, open(draft, "wb", opener=_private) as copy:
            count = len(self._repairing(file, lambda index: index.holds(ids)))
            copy.writelines(lines.without(file, set(ids)))
            copy.flush()
            if copy.tell() == file.tell():  # the index may still have lines that an editor took out
                self._repairing(file, lambda index: scrub(index.database))
                return 0
            os.fsync(copy.fileno())
            self._repairing(file, _wipe)
        shutil.copymode(path, draft)
        draft.replace(path)
        return count

    def _find(self, find: Callable[[Index], Found]) -> Found:
        def found(index: Index) -> Found:
            problems = [f"{self._path}: {each}" for each in (*self._notes, *index.problems())]
            return replace(find(index), problems=problems)

        with self._explained(), suppress(FileNotFoundError):
            return self._read(found)
        return Found()

    def _read[T](self, use: Callable[[Index], T]) -> T:
        """Use the stored index as it is; else bring it up to date; else use one of our own."""
        with self._path.open("rb") as file, suppress(sqlite3.Error, OSError):
            if self._index_path.exists():
                with closing(connect(self._index_path)) as database:
                    index = Index(database, file, self._path.stem)
                    for begin in ("BEGIN", "BEGIN IMMEDIATE"):  # the second waits for an append
                        database.execute(begin)
                        if index.is_current():
                            return use(index)
                        database.rollback()
        if self._writable:
            with suppress(sqlite3.Error, OSError), self._locked(), self._path.open("rb") as file:
                return self._repairing(file, use)
        with self._path.open("rb") as file:
            try:
                return self._caught_up(self._spare, file, use)
            except sqlite3.DatabaseError:  # the copy of a damaged index
                self._spare = self._temporary_database()
                return self._caught_up(self._spare, file, use)

    @cached_property
    def _spare(self) -> sqlite3.Connection:
        """Starts as a copy, since the stored index is seldom far behind."""
        spare = self._temporary_database()
        if self._index_path.exists():
            with suppress(sqlite3.Error, OSError), closing(connect(self._index_path)) as stored:
                stored.backup(spare)
        return spare

    def _temporary_database(self) -> sqlite3.Connection:
        database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        weakref.finalize(self, database.close)
        return database

    def _repairing[T](self, file: BinaryIO, use: Callable[[Index], T]) -> T:
        """Use the stored index, or a new one if it is damaged. Needs the lock."""
        self._undo_torn_write(file)
        try:
            with closing(connect(self._index_path)) as database:
                return self._caught_up(database, file, use)
        except sqlite3.Error as error:
            if any(
                code in getattr(error, "sqlite_errorname", "") for code in _NO_FAULT_OF_THE_INDEX
            ):
                raise
        self._delete_index()
        with closing(connect(self._index_path)) as database:
            return self._caught_up(database, file, use)

    def _undo_torn_write(self, file: BinaryIO) -> None:
        """Its writer was killed before it answered. Kept, its words could never be forgotten."""
        if (start := lines.torn_end(file)) is not None:
            os.truncate(self._path, start)
            file.seek(0, os.SEEK_END)  # drops what was read ahead
            self._notes = ["its last line was torn by a write that did not finish, and was removed"]

    def _caught_up[T](
        self, database: sqlite3.Connection, file: BinaryIO, use: Callable[[Index], T]
    ) -> T:
        index = Index(database, file, self._path.stem)
        with database:
            database.execute("BEGIN IMMEDIATE")
            index.catch_up()
        return use(index)

    def _delete_index(self) -> None:
        for suffix in ("-wal", "-shm", ""):
            Path(f"{self._index_path}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with FileLock(self._path.with_suffix(".lock"), BUSY_SECONDS):
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise HermesError(f"cannot use {self._path}: {cause}") from error


def _append(records: Sequence[Record], index: Index) -> int:
    index.database.execute("BEGIN IMMEDIATE")
    stored, new = index.holds([record.id for record in records]), dict[str, Record]()
    for record in records:
        if record.id not in stored:
            new.setdefault(record.id, record)
    if not new:
        return 0
    progress, encoded = index.progress(), list(map(lines.encode, new.values()))
    if max(map(len, encoded)) > lines.MAX_LINE_BYTES:
        raise ValueError(f"a record is larger than the limit of {lines.MAX_LINE_BYTES:,} bytes")
    mend = b"" if progress.ends_whole else b"\n"  # so that a torn line spoils only itself
    offsets = accumulate(map(len, encoded), initial=progress.size + len(mend))
    index.add(zip(offsets, new.values(), strict=False))
    data = b"".join([mend, *encoded])
    _write_whole(index.file.fileno(), data)
    with suppress(sqlite3.Error):  # the records are stored; the next use catches up instead
        index.grew_by(data)
        index.database.commit()
    return len(new)


def _wipe(index: Index) -> None:
    with index.database:
        index.database.execute("BEGIN IMMEDIATE")
        index.clear()
    scrub(index.database)


def _write_whole(descriptor: int, data: bytes) -> None:
    """Append all of it, durably, or none."""
    size = os.fstat(descriptor).st_size
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        os.fsync(descriptor)
    except BaseException:
        os.ftruncate(descriptor, size)
        raise
