"""Substores: where memory is kept and searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

# observed: the host saw it happen. stated: a person said so. inferred: a model concluded it.
Origin = Literal["observed", "stated", "inferred"]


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


@dataclass(frozen=True)
class Hit:
    """A record that was found."""

    record: Record
    score: float = 0.0  # higher is better


@dataclass(frozen=True)
class Found:
    """What a read gave, and what it had to pass over."""

    hits: Sequence[Hit] = ()
    problems: Sequence[str] = ()


@runtime_checkable
class Substore(Protocol):
    """The records of one substore, for all agents. Several processes may use it at once."""

    def append(self, records: Sequence[Record]) -> int:
        """Store, durably, each record whose id is new. Return how many were."""

    def newest(self, agents: Sequence[str] | None, limit: int) -> Found:
        """Return these agents' records, or everyone's for None, latest `at` first.

        Among equal times the last stored comes first. Records without a time come last.
        """

    def search(self, query: str, agents: Sequence[str], limit: int) -> Found:
        """Return these agents' records that share words with `query`, best first.

        Any text is a valid query.
        """
