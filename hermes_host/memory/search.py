"""The one search, for `memory search`, the prompt and the model's tool."""

from collections.abc import Sequence
from dataclasses import dataclass

from hermes_hookspecs import HermesError, Record
from hermes_hookspecs.support.text import excerpt
from hermes_hookspecs.support.words import terms

from ..host import Warn
from .stores import Store


@dataclass(frozen=True)
class Match(Record):
    """A record that was found."""

    match: str = ""  # the part of its text that matches best
    score: float = 0.0


def search(
    stores: Sequence[Store],
    query: str,
    agents: Sequence[str],
    limit: int,
    warn: Warn,
    *,
    match_length: int = 300,
    only_relevant: bool = False,
) -> list[Match]:
    """Return the best matches. A substore that cannot be read is reported, and passed over."""
    hits = []
    for store in stores:
        try:
            hits += [
                store.vouched(h.record)
                for h in store.candidates(terms(query)[:64], agents, limit).hits
            ]
        except HermesError as error:
            warn(f"the substore '{store.name}' was not searched: {error}")
    return [Match(**vars(hit), match=excerpt(hit.text, match_length)) for hit in hits[:limit]]
