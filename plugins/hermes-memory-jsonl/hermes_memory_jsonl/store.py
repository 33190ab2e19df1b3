"""One substore. The file is the truth; the index is thrown away at the first doubt."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

from filelock import FileLock

from hermes_hookspecs import Found, HermesError, Hit, Record
from hermes_hookspecs.support.sqlite import BUSY_SECONDS, connect

from . import lines
from .index import Index

T = TypeVar("T")

_private = partial(os.open, mode=0o600)


class JsonlSubstore:
    def __init__(self, path: Path, writable: bool) -> None:
        self._path = path
        self._index_path = path.with_suffix(".index")
        self._writable = writable

    def append(self, records: Sequence[Record]) -> int:
        with self._explained():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (
                FileLock(self._path.with_suffix(".lock"), BUSY_SECONDS),
                open(self._path, "a+b", opener=_private) as file,
            ):
                return self._with_index(file, partial(_append, file, records), writes=True)

    def remove(self, ids: Sequence[str]) -> int:
        raise NotImplementedError

    def get(self, ids: Sequence[str]) -> Found:
        raise NotImplementedError

    def scan(self, agent: str | None, session: str | None) -> Iterator[Record]:
        raise NotImplementedError

    def newest(self, agents: Sequence[str] | None, limit: int) -> Found:
        return self._find(lambda index: index.newest(agents, limit))

    def search(self, query: str, agents: Sequence[str], limit: int) -> Found:
        return self._find(lambda index: index.search(query, agents, limit))

    def _find(self, find: Callable[[Index], list[Hit]]) -> Found:
        def found(index: Index) -> Found:
            return Found(find(index), [f"{self._path}: {each}" for each in index.problems()])

        with self._explained(), suppress(FileNotFoundError), self._path.open("rb") as file:
            return self._with_index(file, found, writes=False)
        return Found()

    def _with_index(self, file: BinaryIO, use: Callable[[Index], T], *, writes: bool) -> T:
        """Use the stored index; if it is damaged, a new one; failing that, one that is not kept."""
        for _ in range(2 if self._writable else self._index_path.exists()):
            try:
                return self._transact(connect(self._index_path), file, use, writes)
            except (sqlite3.OperationalError, PermissionError):
                break  # read-only, full or busy: no fault of the index
            except sqlite3.DatabaseError:
                for suffix in ("", "-wal", "-shm") if self._writable else ():
                    Path(f"{self._index_path}{suffix}").unlink(missing_ok=True)
        return self._transact(sqlite3.connect("", isolation_level=None), file, use, writes)

    def _transact(
        self, database: sqlite3.Connection, file: BinaryIO, use: Callable[[Index], T], writes: bool
    ) -> T:
        with closing(database):
            index = Index(database, file, self._path.stem)
            database.execute("BEGIN")
            if writes or not index.is_current():
                database.execute("ROLLBACK")
                database.execute("BEGIN IMMEDIATE")
                index.catch_up()
            result = use(index)
            with suppress(sqlite3.OperationalError):  # the next use catches up instead
                database.execute("COMMIT" if self._writable else "ROLLBACK")
            return result

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise HermesError(f"cannot use {self._path}: {cause}") from error


def _append(file: BinaryIO, records: Sequence[Record], index: Index) -> int:
    new: dict[str, Record] = {}
    for record in records:
        if not index.has(record.id):
            new.setdefault(record.id, record)
    if new:
        mend = b"" if index.ends_whole() else b"\n"  # so that a torn line spoils only itself
        _write_whole(file.fileno(), mend + b"".join(map(lines.encode, new.values())))
        index.catch_up(only_grown=True)
    return len(new)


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
