"""The one ranking, for the records of every substore. docs/recall.md says what each part gains."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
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
SPEAKER_AS_TERM = 0.1  # a speaker's name in a text mostly addresses them

FACTORS = {
    "named speaker": 1.7,
    "named date": 3.0,
    "says when": 1.5,
    "opens its session": 1.2,
    "follows a question": 1.1,
    "has a name or number": 1.15,
    "is about the listener": 0.85,
    # These have no neighbours to draw on, and someone thought them worth keeping.
    "stated": 2.0,
    "inferred": 1.5,
}

_TIMES = """yesterday today tonight tomorrow ago last next recently week weekend month year monday
    tuesday wednesday thursday friday saturday sunday ontem hoje amanhã semana mês ano"""
_TIME_TERMS = frozenset(terms(_TIMES))
_NAME_OR_NUMBER = re.compile(r'[a-z] [A-Z][a-z]|[\d"`]')
_GLANCE = 300  # characters or terms, from the start of a text


@dataclass(eq=False)
class Candidate:
    record: Record
    reading: Reading
    neighbours: dict[int, Candidate] = field(default_factory=dict)  # by distance; before is < 0
    opens_session: bool = False


class Ranking:
    def __init__(self, query: Query, rarity: Rarity, candidates: Collection[Candidate]) -> None:
        self._query = query
        speakers = {each.record.speaker or "" for each in candidates}
        names = {speaker: terms(speaker) for speaker in speakers}
        self._speakers = {each for each, name in names.items() if name and name[0] in query.terms}
        self._names = {term for speaker in self._speakers for term in names[speaker]}
        self.weights = {term: rarity.weight(term) for term in query.terms}
        self.identifiers = {
            each: max(map(rarity.weight, terms(each)), default=0)
            for each in query.identifiers
            if not _is_brand(each, rarity)
        }

    def sorted(self, candidates: Collection[Candidate]) -> list[tuple[float, Candidate]]:
        """Return them with their scores, best first, and the latest first among equals."""
        scores = {each: self._score(each) for each in candidates}
        ceiling = max(scores.values(), default=0) + 1
        ranked = [(score + ceiling * self.exactness(each), each) for each, score in scores.items()]
        ranked.sort(key=lambda pair: (pair[0], pair[1].record.at or ""), reverse=True)
        return [pair for pair in ranked if pair[0] > 0]

    def exactness(self, candidate: Candidate) -> float:
        """Return 0, or at least 1 if it holds one of the query's identifiers."""
        text = candidate.reading.text
        held = (
            w for each, w in self.identifiers.items() if find_identifier(each, text) is not None
        )
        return sum(1 + weight for weight in held)

    def _score(self, candidate: Candidate) -> float:
        """Each term counts once, where it is strongest: in the record itself or near it."""
        own = candidate.reading
        best = {
            term: strength * (ONLY_ASKED if own.asked[term] >= own.counts[term] else 1)
            for term, strength in own.strengths.items()
        }
        score = 0.0
        for distance, neighbour in candidate.neighbours.items():
            for term, strength in neighbour.reading.strengths.items():
                is_answered = distance == -1 and term in neighbour.reading.asked
                lent = strength * (FROM_QUESTION if is_answered else FROM_NEIGHBOUR[distance])
                best[term] = max(best.get(term, 0), lent)
                score += REPEATED_NEARBY * lent * self._weight(term, candidate)
        score += sum(strength * self._weight(term, candidate) for term, strength in best.items())
        for trait in self._traits(candidate) if score else ():
            score *= FACTORS.get(trait, 1)
        return score

    def _weight(self, term: str, candidate: Candidate) -> float:
        is_address = term in self._names and candidate.record.speaker
        return self.weights[term] * (SPEAKER_AS_TERM if is_address else 1)

    def _traits(self, candidate: Candidate) -> Iterator[str]:
        record, reading = candidate.record, candidate.reading
        if record.speaker in self._speakers:
            yield "named speaker"
        if any(period.covers(record.at) for period in self._query.periods):
            yield "named date"
        if self._query.asks_when and not _TIME_TERMS.isdisjoint(reading.terms):
            yield "says when"
        if record.role is None:
            yield record.origin
            return
        if candidate.opens_session:
            yield "opens its session"
        if (before := candidate.neighbours.get(-1)) and "?" in before.record.text[-_GLANCE:]:
            yield "follows a question"
        if _NAME_OR_NUMBER.search(record.text, 0, _GLANCE):
            yield "has a name or number"
        if _count(reading.terms, "you", "your") > _count(reading.terms, "i", "my", "we"):
            yield "is about the listener"


def _is_brand(identifier: str, rarity: Rarity) -> bool:
    """JavaScript and GitHub look like identifiers. Where they are common, they are just words."""
    is_capitalised = identifier.isalpha() and identifier[0].isupper()
    return is_capitalised and all(map(rarity.is_common, terms(identifier)))


def _count(found: Sequence[str], *wanted: str) -> int:
    return sum(map(found[:_GLANCE].count, wanted))
