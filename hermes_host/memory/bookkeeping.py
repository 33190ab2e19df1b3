"""What was forgotten, and what was distilled: ids, and never words.

It is kept in a substore that no employee can bind, so it lives wherever memory does.
"""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from hermes_hookspecs import Record

from .stores import Store
lazy from ..host import Host

BOOKKEEPING = "bookkeeping"
# Held by whoever distils or forgets: either one works from what it read a while ago.
MEMORY_LOCK = "memory (distilling or forgetting)"
_DISTILLED = "distilled-"


class Bookkeeping:
    """A forgotten record leaves a mark with its id. A part that was sent leaves its pieces'."""

    def __init__(self, host: Host, *, writable: bool) -> None:
        self.store = Store(host, BOOKKEEPING, host.warn, writable=writable)

    def forgotten(self, ids: Sequence[str]) -> set[str]:
        return self.store.holds(ids) if ids else set()

    def mark_forgotten(self, records: Iterable[Record]) -> None:
        # A distilled record's number is never used again, so its session must be known.
        self.store.append(
            [_mark(r.id, r.agent, r.session if r.origin == "inferred" else None) for r in records]
        )

    def distilled(self, agent: str, session: str) -> tuple[set[str], Counter[str]]:
        """Return the pieces that are done, and how often each one has failed."""
        marks = self.store.scan(agent, session)
        links = [link.partition(":") for mark in marks for link in mark.associations]
        done = {piece for kind, _, piece in links if kind == "piece"}
        return done, Counter(piece for kind, _, piece in links if kind == "failed")

    def mark_sent(self, agent: str, session: str, pieces: Sequence[str], *, done: bool) -> None:
        links = (f"{'piece' if done else 'failed'}:{piece}" for piece in pieces)
        self.store.append([_mark(_DISTILLED + os.urandom(10).hex(), agent, session, *links)])

    def unmark_distilled(self, agent: str | None, session: str | None) -> None:
        marks = self.store.scan(agent, session)
        if ids := [mark.id for mark in marks if mark.id.startswith(_DISTILLED)]:
            self.store.remove(ids)


def _mark(mark_id: str, agent: str, session: str | None, *links: str) -> Record:
    associations = (f"session:{session}", *links) if session is not None else ()
    return Record(mark_id, agent, BOOKKEEPING, None, "", "observed", 1.0, associations)
