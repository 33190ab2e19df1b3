"""The ledger's connection: what it holds, and what it makes of having been cut off.

Holds and writes share the one connection. So a write that arrives was made by a holder, and all
doubt comes down to the moment of connecting again.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import count
from threading import Lock, Thread

from hermes_hookspecs import Busy, HermesError

from .database import Database

type Statement = tuple[str, Sequence[object]]

_HANDOVER_SECONDS = 1  # for a reader, or a run that has just begun to wait, to let go
_WATCH_SECONDS = 1

_ARRIVE = """
INSERT INTO hermes.lives VALUES (pg_postmaster_start_time(), now()) ON CONFLICT DO NOTHING;
DELETE FROM hermes.tickets WHERE at < now() - interval '2 days';
SELECT number FROM hermes.tickets WHERE client = %s"""
_PUNCH = """INSERT INTO hermes.tickets VALUES (%s, %s, now())
ON CONFLICT (client) DO UPDATE SET number = excluded.number, at = now()"""
# It need not wait for the disk: a row that a crash brings back holds nothing for long.
_LET_GO = """WITH gone AS (DELETE FROM hermes.holds WHERE key = $1 AND token = $2 RETURNING 1)
SELECT pg_advisory_unlock($1), set_config('synchronous_commit', 'off', true), count(*) FROM gone"""
_IS_HELD = """SELECT NOT pg_try_advisory_xact_lock_shared($1::bigint)
OR EXISTS (SELECT FROM hermes.awaited WHERE key = $1)"""
_TAKE_UNLESS_RUN = """SELECT hermes.take($1, $2)
WHERE NOT EXISTS (SELECT FROM hermes.runs WHERE id = $3)"""


@dataclass
class _Hold:
    key: int
    token: str = field(default_factory=lambda: os.urandom(8).hex())
    is_locked: bool = False
    was_robbed: bool = False


class Session(Database):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._holds: dict[str, _Hold] = {}
        self._tickets = count()
        self._punched: set[int] = set()  # the last write of each connection that was lost
        self._watching = Lock()

    @contextmanager
    def hold(self, name: str) -> Iterator[None]:
        hold, tries = _Hold(_key(name)), 20
        try:
            while not self.write(lambda: self._take(name, hold)):
                if not (tries := tries - 1):
                    raise Busy(f"someone else is at work on {name}")
                time.sleep(_HANDOVER_SECONDS / 20)
            yield
        finally:
            self._let_go(name, hold)

    def is_held(self, name: str) -> bool:
        def look() -> bool:
            if not self._prepared(False):
                return False
            ((by_another,),) = self.rows(_IS_HELD, _key(name))
            return bool(by_another) or (name in self._holds and self._holds[name].is_locked)

        return self.run(look)

    def check_holder(self, run_id: str) -> None:
        """Within some work, refuse to go on with a run that was taken from this process."""
        if (hold := self._holds.get(run_id)) and hold.was_robbed:
            raise Busy(f"run {run_id} was taken over while Postgres was out of reach")

    def exchange(self, read: Statement, decide: Callable[[str | None], Statement | None]) -> bool:
        """Read a text under a lock, and write what is decided, once. Say whether there was any."""
        ticket = next(self._tickets)

        def work() -> bool:
            if ticket in self._punched:
                return True
            found = self.script(f"BEGIN; {read[0]}", read[1])
            if change := decide(found[0][0] if found else None):
                self.script(f"{change[0]}; {_PUNCH}; COMMIT", [*change[1], self._client, ticket])
            return change is not None

        return self.write(work)

    def _greet(self) -> None:
        self._punched.update(number for (number,) in self.script(_ARRIVE, [self._client]))
        for hold in (each for each in self._holds.values() if each.is_locked):
            for _ in range(100):
                ((is_ours,),) = self.rows("SELECT hermes.retake($1, $2)", hold.key, hold.token)
                if is_ours is not None:
                    break
                time.sleep(0.02)
            hold.is_locked, hold.was_robbed = bool(is_ours), hold.was_robbed or not is_ours

    def _take(self, name: str, hold: _Hold) -> bool:
        if name in self._holds:  # Postgres would give a session the same lock twice
            return False
        try:
            ((hold.is_locked,),) = self.rows("SELECT hermes.take($1, $2)", hold.key, hold.token)
        except BaseException:  # the lock outlives a failure of the statement
            self._disconnect()
            raise
        if hold.is_locked:
            self._holds[name] = hold
            if self._watching.acquire(blocking=False):
                Thread(target=self._watch, daemon=True).start()
        return bool(hold.is_locked)

    def _let_go(self, name: str, hold: _Hold) -> None:
        """This waits for no server: without a connection, the lock is gone as it is."""
        with self._in_use:
            if self._holds.get(name) is hold:
                del self._holds[name]
            if hold.is_locked and self._is_ready:
                try:
                    self._attempt(lambda: self.rows(_LET_GO, hold.key, hold.token))
                except HermesError:
                    self._disconnect()

    def _watch(self) -> None:
        """Connect again soon after a loss, although the holders may have nothing to write."""
        while True:
            time.sleep(_WATCH_SECONDS)
            with self._in_use, suppress(HermesError):
                if not self._holds:
                    return self._watching.release()
                self._attempt(self._recover)

    def _recover(self) -> None:
        """A run stays with whoever took it. Any other name, such as a worker's, is taken back."""
        self._prepared(False)
        self.rows("SELECT")
        for name, hold in self._holds.items():
            if not hold.is_locked:
                hold.is_locked = (True,) in self.rows(_TAKE_UNLESS_RUN, hold.key, hold.token, name)


def _key(name: str) -> int:
    digest = blake2b(name.encode(errors="surrogatepass"), digest_size=8, person=b"hermes")
    return int.from_bytes(digest.digest(), signed=True)
