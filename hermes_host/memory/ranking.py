"""The one ranking, for the records of every substore. docs/recall.md says what each part gains."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from hermes_hookspecs import Record
from hermes_hookspecs.support.words import terms

from .query import Query
from .reading import Rarity, Reading, find_identifier

# The share of a term's score that a message takes from the one so many places after it.
FROM_NEIGHBOUR = {-2: 0.6, -1: 0.6, 1: 0.5, 2: 0.4}
FROM_QUESTION = 1.0  # from a question just before it
ONLY_ASKED = 0.6  # for a term that it asks about, and says nothing of
REPEATED_NEARBY = 0.1
NAME_AS_ADDRESS = 0.1  # a speaker's name in a text mostly addresses them

FACTORS = {
    "named speaker": 1.7,
    "named date": 3.0,
    "says when": 1.5,
    "opens its session": 1.2,
    "follows a question": 1.1,
    "has a name or number": 1.15,
    "is about the listener": 0.85,
    "has none of the keywords": 0.3,  # who types a word expects to see it
    # These have no neighbours to draw on, and someone thought them worth keeping.
    "stated": 2.0,
    "inferred": 1.5,
}

_TIMES = """yesterday today tonight tomorrow ago last next recently week weekend month year monday
    tuesday wednesday thursday friday saturday sunday ontem hoje amanhã semana mês ano"""
_TIME_TERMS = frozenset(terms(_TIMES))
_PERSONS = {"you": 1, "your": 1, "i": -1, "my": -1, "we": -1}
_NAME_OR_NUMBER = re.compile(r'[A-Z0-9"`](?:(?<=[a-z] [A-Z])[a-z]|(?<![A-Z]))')
_GLANCE = 300  # characters or terms, from the start of a text


@dataclass(eq=False)
class Candidate:
    """A record, and what it is worth by itself."""

    record: Record
    reading: Reading
    gains: dict[str, float]  # from each of the query's terms that it holds
    factor: float
    exactness: float  # 0, or at least 1 if it holds one of the query's identifiers
    neighbours: dict[int, Candidate] = field(default_factory=dict)  # by distance; before is < 0
    opens_session: bool = False

    def score(self) -> float:
        """Each term counts once, where it gains most: in the record itself or near it."""
        best, nearby, factor = self.gains.copy(), 0.0, self.factor
        for term, count in self.reading.asked.items():
            best[term] *= ONLY_ASKED if count >= self.reading.counts[term] else 1
        for distance, neighbour in self.neighbours.items():
            share = FROM_NEIGHBOUR[distance]
            answered = neighbour.reading.asked if distance == -1 else ()
            for term, gain in neighbour.gains.items():
                lent = gain * (FROM_QUESTION if term in answered else share)
                nearby += lent
                if lent > best.get(term, 0):
                    best[term] = lent
        if self.opens_session:
            factor *= FACTORS["opens its session"]
        if (before := self.neighbours.get(-1)) and "?" in before.record.text[-_GLANCE:]:
            factor *= FACTORS["follows a question"]
        return factor * (sum(best.values()) + REPEATED_NEARBY * nearby)


def ranked(candidates: Collection[Candidate]) -> list[tuple[float, Candidate]]:
    """Return them with their scores, best first, and the latest first among equals."""
    scores = {each: each.score() for each in candidates}
    ceiling = max(scores.values(), default=0) + 1
    pairs = [(score + ceiling * each.exactness, each) for each, score in scores.items()]
    pairs.sort(key=lambda pair: (pair[0], (pair[1].record.at or "").rstrip("Z")), reverse=True)
    return [pair for pair in pairs if pair[0] > 0]


class Scales:
    """Weighs records against one query. `speakers` are those who might be named in it."""

    def __init__(self, query: Query, rarity: Rarity, speakers: Collection[str]) -> None:
        self.query = query
        self.rarity = rarity
        self.weights = {term: rarity.weight(term) for term in query.terms}
        self.identifiers = {
            each: max(map(rarity.weight, terms(each)), default=0)
            for each in query.identifiers
            if not _is_brand(each, rarity)
        }
        self._named = {each for each in speakers if query.terms.intersection(terms(each)[:1])}
        names = query.terms.intersection(terms(" ".join(self._named)))
        self._spoken = self.weights | {each: self.weights[each] * NAME_AS_ADDRESS for each in names}

    def weigh(self, record: Record, length: int | None = None) -> Candidate:
        """Weigh the first `length` characters of its text, or all."""
        reading = Reading(record.text[:length], self.query)
        weights = self._spoken if record.speaker else self.weights
        gains = {term: weights[term] * strength for term, strength in reading.strengths().items()}
        factor = math.prod(FACTORS.get(trait, 1) for trait in self._traits(record, reading))
        exactness = sum(
            1 + weight
            for identifier, weight in self.identifiers.items()
            if find_identifier(identifier, reading.text) is not None
        )
        return Candidate(record, reading, gains, factor, exactness)

    def _traits(self, record: Record, reading: Reading) -> Iterator[str]:
        if record.speaker in self._named:
            yield "named speaker"
        if any(period.covers(record.at) for period in self.query.periods):
            yield "named date"
        if self.query.asks_when and not _TIME_TERMS.isdisjoint(reading.terms):
            yield "says when"
        if self.query.is_keywords and not reading.counts:
            yield "has none of the keywords"
        if record.role is None:
            yield record.origin
            return
        if _NAME_OR_NUMBER.search(record.text, 0, _GLANCE):
            yield "has a name or number"
        if sum(filter(None, map(_PERSONS.get, reading.terms[:_GLANCE]))) > 0:
            yield "is about the listener"


def _is_brand(identifier: str, rarity: Rarity) -> bool:
    """JavaScript and GitHub look like identifiers. Where they are common, they are just words."""
    is_capitalised = identifier.isalpha() and identifier[0].isupper()
    return is_capitalised and all(map(rarity.is_common, terms(identifier)))
