"""What was forgotten, and what was distilled: ids, and never words.

It is kept in a substore that no employee can bind, so it lives wherever memory does.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from typing import TYPE_CHECKING

from hermes_hookspecs import HermesError, Record

from .stores import Store

if TYPE_CHECKING:
    from ..host import Host

BOOKKEEPING = "bookkeeping"
_DISTILLED = "distilled-"


class Bookkeeping:
    """A forgotten record leaves a mark with its id. A distilled part leaves its pieces' ids."""

    def __init__(self, host: Host, *, writable: bool) -> None:
        self.store = Store(host, BOOKKEEPING, host.warn, writable=writable)

    def forgotten(self, ids: Sequence[str]) -> set[str]:
        return self.store.holds(ids) if ids else set()

    def mark_forgotten(self, records: Iterable[Record]) -> None:
        # A distilled record's number is never used again, so its session must be known.
        self.store.append(
            [_mark(r.id, r.agent, r.session if r.origin == "inferred" else None) for r in records]
        )

    def distilled(self, agent: str, session: str) -> set[str]:
        marks = self.store.scan(agent, session)
        return {link.removeprefix("piece:") for mark in marks for link in mark.associations[1:]}

    def mark_distilled(self, agent: str, session: str, pieces: Sequence[str]) -> None:
        digest = blake2b(" ".join(pieces).encode(), digest_size=10).hexdigest()
        links = (f"piece:{piece}" for piece in pieces)
        self.store.append([_mark(_DISTILLED + digest, agent, session, *links)])

    def unmark_distilled(self, agent: str | None, session: str | None) -> None:
        marks = self.store.scan(agent, session)
        if ids := [mark.id for mark in marks if mark.id.startswith(_DISTILLED)]:
            self.store.remove(ids)


def _mark(mark_id: str, agent: str, session: str | None, *links: str) -> Record:
    associations = (f"session:{session}", *links) if session is not None else ()
    return Record(mark_id, agent, BOOKKEEPING, None, "", "observed", 1.0, associations)


@contextmanager
def alone(host: Host) -> Iterator[None]:
    """Keep distilling and forgetting apart: either one works from what it read a while ago."""
    from filelock import FileLock, Timeout

    host.prepare_home()
    lock = FileLock(host.home / "memory.lock", timeout=10)
    try:
        lock.acquire()
    except Timeout as error:
        raise HermesError("another command is distilling or forgetting; try again") from error
    try:
        yield
    finally:
        lock.release()
