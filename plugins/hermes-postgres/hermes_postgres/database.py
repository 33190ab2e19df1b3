"""One connection, which threads take turns at, and which waits out the loss of its server."""

import logging
import math
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import RLock
from typing import Any
from weakref import finalize

import msgspec
import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus
from psycopg.types.array import ListBinaryDumper

from hermes_hookspecs import HermesError, Unavailable, Unreachable

from .texts import escaped, unescaped

Connection = psycopg.Connection[Any]

FORMAT_VERSION = 1
FIRST_SECONDS = 3  # for an address that has never answered, and may be wrong
PATIENCE_SECONDS = 24 * 3600
_PAUSE_SECONDS = 0.25

# Either end gives the other up after 17 seconds of silence.
_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 3,
    "keepalives_count": 4,
    "tcp_user_timeout": 17_000,
}
_SET_UP = """
SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 4;
SET tcp_user_timeout = '17s'; SET idle_in_transaction_session_timeout = '17s';
SET idle_session_timeout = 0; SET default_transaction_isolation = 'read committed'; SET jit = off
"""
# A connection that was lost only at our end may still hold locks, or be about to commit.
_END_EARLIER = """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()"""
_HAS_TABLES = "SELECT FROM pg_tables WHERE schemaname = 'hermes' AND tablename = 'format'"

_answered: set[str] = set()  # the ledger's URL is known to be right when memory first needs it


class Lost(Unreachable):
    """There is no connection just now."""


class Database:
    """Nothing is sent before the first use, and the first write makes the tables."""

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error, ValueError:  # its message may quote the password
            fix = "check its options, and write a % in the password as %25"
            raise Unavailable(f"Postgres does not understand the URL; {fix}") from None
        self._url = url
        self._client = os.urandom(8).hex()
        own = {"application_name": f"hermes {self._client}", "client_encoding": "utf8"}
        self._conninfo = make_conninfo("", **{**_OPTIONS, **given, **own})
        self._in_use = RLock()
        self._connection: Connection | None = None
        self._is_ready = False  # the tables are there, and `_greet` has been called
        self._has_connected = False
        self._first_tried = math.inf

    def read(self, query: str, *values: object) -> list[Any]:
        return self.run(lambda: self.rows(query, *values) if self._prepared(False) else [])

    def write[T](self, work: Callable[[], T]) -> T:
        def prepared() -> T:
            self._prepared(True)
            return work()

        return self.run(prepared)

    def run[T](self, work: Callable[[], T]) -> T:
        """Do the work alone on the connection. If that is lost, do it again on a new one."""
        began, has_warned = time.monotonic(), False
        self._first_tried = min(self._first_tried, began)
        while True:
            try:
                return self._attempt(work)
            except Lost as error:
                now = time.monotonic()
                is_doubtful = self._url not in _answered and now > self._first_tried + FIRST_SECONDS
                if is_doubtful or now > began + PATIENCE_SECONDS:
                    raise Unreachable(f"cannot reach Postgres: {error}") from None
                if now > began + FIRST_SECONDS and not has_warned:
                    logging.getLogger("hermes").warning("waiting for Postgres: %s", error)
                    has_warned = True
            time.sleep(_PAUSE_SECONDS)

    def rows(self, query: str, *values: object) -> list[Any]:
        """Within some work, run one statement. Its values are $1, $2 and so on."""
        assert self._connection
        cursor = self._connection.execute(query, list(map(escaped, values)) or None)
        return _fetched(cursor)

    def script(self, statements: str, values: Sequence[object] = ()) -> list[Any]:
        """Within some work, run several in one round trip, and return the rows of the last."""
        assert self._connection
        cursor = psycopg.ClientCursor(self._connection)
        cursor.execute(statements, escaped(list(values)) or None)
        while cursor.nextset():
            pass
        return _fetched(cursor)

    def rewrite(self, *tables: str) -> None:
        """Give the tables new files, without the rows that were deleted or replaced."""
        files = "SELECT pg_relation_filenode(name) FROM unnest($1::text[]) name"
        names = [f"hermes.{table}" for table in tables]

        def vacuum() -> None:
            self.rows("SET lock_timeout = '30s'")  # all others queue behind it
            try:
                self.rows(f"VACUUM FULL {', '.join(names)}")
            finally:
                self.rows("RESET lock_timeout")

        if before := self.read(files, names):
            self.run(vacuum)
            if set(before) & set(self.read(files, names)):  # of this, Postgres only warns
                raise HermesError(f"only the owner of {names[0]} can clear it of old rows")

    def _greet(self) -> None:
        """Called once for each connection, as soon as the tables are there."""

    def _attempt[T](self, work: Callable[[], T]) -> T:
        with self._in_use:
            try:
                if self._connection is None:
                    self._connect()
                return work()
            except (psycopg.Error, msgspec.DecodeError) as error:
                if not _is_loss(error):
                    raise HermesError(f"cannot use Postgres: {_cause(error)}") from None
                self._disconnect()
                raise Lost(_cause(error)) from None
            finally:
                self._tidy()

    def _tidy(self) -> None:
        """Leave a connection that is fit for the next work, or none."""
        if (connection := self._connection) is None:
            return
        try:
            if connection.pgconn.transaction_status != TransactionStatus.IDLE:
                connection.rollback()
        except psycopg.Error:
            self._disconnect()

    def _connect(self) -> None:
        cursors = psycopg.RawCursor
        connection = psycopg.connect(self._conninfo, autocommit=True, cursor_factory=cursors)
        connection.adapters.register_dumper(list, ListBinaryDumper)  # as text, each is quoted
        self._connection, self._is_ready = connection, False
        self._close = finalize(self, _close, connection, os.getpid())
        _answered.add(self._url)
        try:
            if connection.info.server_version < 14_00_00:
                raise Unavailable("hermes-postgres needs Postgres 14 or later")
            self.script(_SET_UP)
            while self._has_connected and self.rows(_END_EARLIER):
                pass
            self._has_connected = True
        except BaseException:
            self._disconnect()
            raise

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection, self._is_ready = None, False
            self._close()

    def _prepared(self, make: bool) -> bool:
        """Say whether the tables are there."""
        if self._is_ready:
            return True
        if not self.rows(_HAS_TABLES):
            if not make:
                return False
            self.script("BEGIN; SELECT pg_advisory_xact_lock(hashtext('hermes'), 0)")
            if not self.rows(_HAS_TABLES):  # another process may have been quicker
                self.script(Path(__file__).with_name("schema.sql").read_text())
            self.script("COMMIT")
        if (version := self.rows("SELECT version FROM hermes.format")[0][0]) > FORMAT_VERSION:
            known = f"this hermes-postgres knows {FORMAT_VERSION}; upgrade it"
            raise HermesError(f"the schema `hermes` in Postgres has format {version}, and {known}")
        try:
            self._greet()
        except BaseException:
            self._disconnect()
            raise
        self._is_ready = True
        return True


def _fetched(cursor: psycopg.Cursor[Any]) -> list[Any]:
    has_rows = cursor.pgresult and cursor.pgresult.ntuples
    return [tuple(map(unescaped, row)) for row in cursor.fetchall()] if has_rows else []


def _close(connection: Connection, owner: int) -> None:
    if os.getpid() == owner:  # a forked child would end its parent's session
        connection.close()


def _is_loss(error: Exception) -> bool:
    """Tell the end of a connection, by either side, from the refusal of a statement."""
    if isinstance(error, psycopg.Error) and error.sqlstate:
        return error.diag.severity_nonlocalized in ("FATAL", "PANIC")
    return isinstance(error, psycopg.OperationalError)


def _cause(error: Exception) -> str:
    """The lines after the first may quote a whole row."""
    return str(error).partition("\n")[0].removeprefix("connection failed: ")
