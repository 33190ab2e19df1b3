"""Substores: where memory is kept and searched."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

# observed: the host saw it happen. stated: a person said so. inferred: a model concluded it.
Origin = Literal["observed", "stated", "inferred"]
# user: a person typed it. assistant: anyone or anything else.
Role = Literal["user", "assistant"]


@dataclass(frozen=True)
class Record:
    """One memory. The host stamps every field."""

    id: str
    agent: str
    substore: str
    at: str | None  # ISO 8601 in UTC; None if the source has no time
    text: str
    origin: Origin
    confidence: float
    associations: tuple[str, ...] = ()
    role: Role | None = None  # of an imported message
    speaker: str | None = None  # of an imported message, where its source names one
    quote: str | None = None  # of a distilled record: the words that it rests on

    @property
    def session(self) -> str | None:
        """The conversation that it comes from."""
        return self.associated("session")

    def associated(self, kind: str) -> str | None:
        """Return the value of its first association `kind:VALUE`."""
        prefix = f"{kind}:"
        return next((a[len(prefix) :] for a in self.associations if a.startswith(prefix)), None)


@dataclass(frozen=True)
class Hit:
    """A record that was found."""

    record: Record
    before: Sequence[Record] = ()  # from `around`, in the order stored
    after: Sequence[Record] = ()


@dataclass(frozen=True)
class Found:
    """What a read gave, and what it had to pass over."""

    hits: Sequence[Hit] = ()
    problems: Sequence[str] = ()
    searched: int = 0  # from `search`: how many records these agents have
    holding: Mapping[str, int] = field(default_factory=dict)  # and about how many hold each term


@runtime_checkable
class Substore(Protocol):
    """The records of one substore, for all agents. Several processes may use it at once."""

    def append(self, records: Sequence[Record]) -> int:
        """Store, durably, each record whose id is new. Return how many were."""

    def remove(self, ids: Sequence[str]) -> int:
        """Remove these records, and every trace of their words. Return how many there were."""

    def get(self, ids: Sequence[str]) -> Found:
        """Return the records with these ids. An import asks for a few thousand at a time."""

    def scan(self, agent: str | None, session: str | None) -> Iterator[Record]:
        """Yield the records of this agent and session in the order stored. None means any."""

    def agents(self) -> Sequence[str]:
        """Return those who have records here."""

    def newest(self, agents: Sequence[str] | None, limit: int, before: str | None = None) -> Found:
        """Return these agents' records, or everyone's for None, latest `at` first.

        Among equal times the last stored comes first. Records without a time come last.
        With `before`, the list goes on after the record with that id, and is empty without one.
        """

    def around(self, ids: Sequence[str], distance: int) -> Found:
        """Return the records with these ids, each with up to `distance` neighbours on either side.

        Neighbours have its agent and its session. A record without a session has none.
        """

    def search(self, terms: Sequence[str], agents: Sequence[str], limit: int) -> Found:
        """Return these agents' records that hold any of these terms, roughly the best first.

        A record holds what `support.words.terms` gives for its text. The best hold the most
        terms, or the rarest. The host then ranks all substores' records together, by the counts.
        """
