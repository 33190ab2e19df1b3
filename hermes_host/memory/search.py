"""The one search, for `memory search`, the prompt and the model's tool."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, permutations

from hermes_hookspecs import Found, Hit, Record
from hermes_hookspecs.support.words import terms

from ..host import Warn
from .passages import passage
from .query import Query, parse
from .ranking import FROM_NEIGHBOUR, Candidate, Scales, ranked
from .reading import Rarity
from .relevance import Relevance
from .stores import Store, reported

HITS = 50  # asked of each substore
SURROUNDED = 20  # the best of them, whose neighbours are read
_DISTANCE = max(FROM_NEIGHBOUR)
_READ_OF_ALL_HITS = 30_000  # characters, of each substore
_READ_OF_A_NEIGHBOUR = 500  # with much of the query it would have been a hit itself

_Pool = dict[tuple[str, str], Candidate]  # by substore and id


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
    """Return the best matches. A substore that cannot be read is reported, and passed over.

    With `only_relevant`, what shares no more than incidental words with the query is left out.
    """
    asked = parse(query, keep_stop_words=not only_relevant)
    if not asked.terms or limit < 1:
        return []
    hits, rarity = _hits(stores, asked, agents, limit, warn)
    scales = Scales(asked, rarity, {record.speaker for record in hits if record.speaker})
    pool = {(record.substore, record.id): scales.weigh(record) for record in hits}
    _surround(pool, stores, agents, scales, warn)
    relevance = Relevance(scales)
    kept = (p for p in ranked(pool.values()) if not only_relevant or relevance.admits(p[1]))
    by_name, matches = {store.name: store for store in stores}, []
    for score, candidate in islice(kept, limit):
        record = by_name[candidate.record.substore].vouched(candidate.record)
        match = passage(record.text, match_length, scales.weights, scales.identifiers)
        matches.append(Match(**vars(record), match=match, score=round(score, 3)))
    for candidate in pool.values():
        candidate.neighbours.clear()  # left to the cycle collector, they would slow later searches
    return matches


def _hits(
    stores: Sequence[Store], query: Query, agents: Sequence[str], limit: int, warn: Warn
) -> tuple[list[Record], Rarity]:
    hits: list[Hit] = []
    searched, holding = 0, Counter[str]()
    for store in stores:
        with reported(store, warn):
            found = store.candidates(sorted(query.terms), agents, max(HITS, limit))
            hits += (kept := _affordable(found.hits, limit))
            searched += max(found.searched, len(found.hits))
            holding.update(found.holding)
            is_all = len(kept) == len(found.hits) < HITS
            if not is_all and (marks := _marks_of_identifiers(query, found)):
                hits += store.candidates(marks, agents, max(HITS // 2, limit)).hits
    distinct = {(hit.record.substore, hit.record.id): hit.record for hit in hits}
    return list(distinct.values()), Rarity(searched, holding)


def _affordable(hits: Sequence[Hit], least: int) -> Sequence[Hit]:
    """Reading the hits is most of a search's work, so fewer are read if they are long."""
    totals = list(accumulate(len(hit.record.text) for hit in hits))
    return hits[: max(least, bisect(totals, _READ_OF_ALL_HITS))]


def _marks_of_identifiers(query: Query, found: Found) -> list[str]:
    """Return the rarest term of each. Asked for apart, it cannot be crowded out."""

    def rarity(term: str) -> tuple[int, int]:
        return found.holding.get(term) or found.searched, -len(term)

    return sorted({min(own, key=rarity) for own in map(terms, query.identifiers) if own})


def _surround(
    pool: _Pool, stores: Sequence[Store], agents: Sequence[str], scales: Scales, warn: Warn
) -> None:
    best = [each.record for _, each in ranked(pool.values())[:SURROUNDED]]
    for store in stores:
        if ids := [each.id for each in best if each.role and each.substore == store.name]:
            with reported(store, warn):
                for hit in store.surroundings(ids, agents, _DISTANCE):
                    _add_neighbours(pool, hit, scales)


def _add_neighbours(pool: _Pool, hit: Hit, scales: Scales) -> None:
    row = []
    for record in (*hit.before, hit.record, *hit.after):
        if (key := (record.substore, record.id)) not in pool:
            pool[key] = scales.weigh(record, _READ_OF_A_NEIGHBOUR)
        row.append(pool[key])
    if hit.after and len(hit.before) < _DISTANCE:
        row[0].opens_session = True
    for (place, one), (other_place, other) in permutations(enumerate(row), 2):
        if other_place - place in FROM_NEIGHBOUR:
            one.neighbours[other_place - place] = other
