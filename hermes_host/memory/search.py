"""The one search, for `memory search`, the prompt and the model's tool."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, permutations

from hermes_hookspecs import Found, HermesError, Hit, Record
from hermes_hookspecs.support.words import terms

from ..host import Warn
from .passages import passage
from .query import Query, parse
from .ranking import FROM_NEIGHBOUR, Candidate, Ranking
from .reading import Rarity, Reading
from .relevance import Relevance
from .stores import Store

CANDIDATES = 50
_DISTANCE = max(FROM_NEIGHBOUR)
_READ_OF_A_NEIGHBOUR = 2_000  # characters; with much of the query it would have been a hit itself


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
    pool = _Pool(asked, agents, max(CANDIDATES, limit), warn)
    for store in stores:
        pool.add_hits(store)
    rarity, candidates = Rarity(pool.searched, pool.holding), pool.candidates.values()
    pool.add_neighbours(stores, Ranking(asked, rarity, candidates))
    ranking = Ranking(asked, rarity, candidates)
    relevance = Relevance(asked, rarity, ranking)
    ranked = ranking.sorted(candidates)
    admitted = (pair for pair in ranked if not only_relevant or relevance.admits(pair[1]))
    by_name, matches = {store.name: store for store in stores}, []
    for score, candidate in islice(admitted, limit):
        record = by_name[candidate.record.substore].vouched(candidate.record)
        match = passage(record.text, match_length, ranking.weights, ranking.identifiers)
        matches.append(Match(**vars(record), match=match, score=round(score, 3)))
    return matches


class _Pool:
    """The records to rank: each substore's hits, and the messages around the best of them."""

    def __init__(self, query: Query, agents: Sequence[str], size: int, warn: Warn) -> None:
        self._query = query
        self._agents = agents
        self._size = size
        self._warn = warn
        self.candidates: dict[tuple[str, str], Candidate] = {}
        self.searched = 0
        self.holding = Counter[str]()

    def add_hits(self, store: Store) -> None:
        with self._reported(store):
            found = store.candidates(list(self._query.terms), self._agents, self._size)
            hits = list(found.hits)
            if len(hits) >= self._size and (exact := self._marks_of_identifiers(found)):
                hits += store.candidates(exact, self._agents, self._size).hits
            self.searched += max(found.searched, len(found.hits))
            self.holding.update(found.holding)
            for hit in hits:
                self._candidate(hit.record)

    def add_neighbours(self, stores: Sequence[Store], ranking: Ranking) -> None:
        best = [each.record for _, each in ranking.sorted(self.candidates.values())[: self._size]]
        for store in stores:
            if ids := [each.id for each in best if each.role and each.substore == store.name]:
                with self._reported(store):
                    for hit in store.surroundings(ids, self._agents, _DISTANCE):
                        self._link(hit)

    def _marks_of_identifiers(self, found: Found) -> list[str]:
        """Return the rarest term of each. Asked for apart, it cannot be crowded out."""

        def rarity(term: str) -> tuple[int, int]:
            return found.holding.get(term) or found.searched, -len(term)

        each_one = filter(None, map(terms, self._query.identifiers))
        return sorted({min(own, key=rarity) for own in each_one})

    def _link(self, hit: Hit) -> None:
        records = [*hit.before, hit.record, *hit.after]
        row = [self._candidate(record, _READ_OF_A_NEIGHBOUR) for record in records]
        if hit.after and len(hit.before) < _DISTANCE:
            row[0].opens_session = True
        for (place, one), (other_place, other) in permutations(enumerate(row), 2):
            if other_place - place in FROM_NEIGHBOUR:
                one.neighbours[other_place - place] = other

    def _candidate(self, record: Record, length: int | None = None) -> Candidate:
        key = (record.substore, record.id)
        if key not in self.candidates:
            self.candidates[key] = Candidate(record, Reading(record.text[:length], self._query))
        return self.candidates[key]

    @contextmanager
    def _reported(self, store: Store) -> Iterator[None]:
        try:
            yield
        except HermesError as error:
            self._warn(f"the substore '{store.name}' was not searched: {error}")
