"""Whether a record is worth a place in a prompt. A ranking only says which is the least bad."""

import math

from hermes_hookspecs.support.words import STOP_WORDS

from .ranking import Candidate, Scales
from .reading import VAGUE_TERMS, is_character

_SHARE_OF_GOAL = 0.3
_SHARE_BY_ONE_TERM = 0.5  # of a message, since among many of them some have any given word
_LIKENESS_BY_ONE_TERM, _LIKENESS = 0.25, 0.12


class Relevance:
    def __init__(self, scales: Scales) -> None:
        self._scales = scales
        telling = set(scales.query.terms - VAGUE_TERMS)
        self._telling = set(filter(_is_word, telling)) or telling

    def admits(self, candidate: Candidate) -> bool:
        """It must bear on the goal itself, or be the reply to something that does."""
        before = candidate.neighbours.get(-1)
        if before and before.record.role != candidate.record.role:
            is_reply = before.record.role == "user" or "?" in before.record.text
            if is_reply and self._bears_on_goal(before):
                return True
        return self._bears_on_goal(candidate)

    def _bears_on_goal(self, candidate: Candidate) -> bool:
        """It has an identifier of the goal, or much of the goal, or little else than the goal."""
        if candidate.exactness:
            return True
        shared = self._telling & candidate.reading.counts.keys()
        if not shared:
            return False
        is_slight = len(shared) == 1 and candidate.record.role is not None
        share = _SHARE_BY_ONE_TERM if is_slight else _SHARE_OF_GOAL
        if self._weight(shared) >= share * self._weight(self._telling):
            return True
        rare = sum(not self._scales.rarity.is_common(term) for term in shared)
        own = set(filter(_is_word, set(candidate.reading.terms) - STOP_WORDS - VAGUE_TERMS))
        likeness = rare / math.sqrt(len(self._telling) * max(1, len(own)))
        return likeness >= (_LIKENESS if rare > 1 else _LIKENESS_BY_ONE_TERM)

    def _weight(self, terms: set[str]) -> float:
        return sum(self._scales.weights[term] for term in terms)


def _is_word(term: str) -> bool:
    return not is_character(term) and not (len(term) < 3 and term.isdigit())
