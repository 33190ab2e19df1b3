"""What one record has to do with a query, before it is compared with any other."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from hermes_hookspecs.support.words import is_unspaced, terms

from .query import Query

# They say little about what a text is about, even where the store is too small to show it.
_VAGUE = """add answer ask back bad big change check come day describe different done end find first
    fix get give go goal good great hello help hi keep kind know last let like little long look lot
    make mention need new next now ok okay old one part people place put really right run say see
    set short show small something start status still sure take tell thank thing think time today
    try two type use want way well work write yes agora ainda bem coisa dia dizer fazer favor novo
    pode preciso quero usar vamos 一个 一下 可以 时候 今天 现在 需要 问题 使用 没有"""
VAGUE_TERMS = frozenset(terms(_VAGUE))
VAGUE_WEIGHT = 0.7
CHARACTER_WEIGHT = 0.3  # alone, a character of a script without spaces is seldom a word
_IMAGINED_RECORDS = 100  # so that in a tiny store, a term that all records hold still counts

_SENTENCE_END = re.compile(r"[.!]\s|[\n。]")
_SATURATION, _LENGTH_EFFECT, _USUAL_LENGTH = 0.5, 0.3, 30  # BM25's k1, b and mean length
_GREATEST_LENGTH = 600  # terms; a match deep in a longer text must not fade to nothing


@dataclass(frozen=True)
class Rarity:
    """Counted over all the substores and agents searched, which makes their scores comparable."""

    searched: int
    holding: Mapping[str, int]

    def weight(self, term: str) -> float:
        holding = min(self.searched, max(0, self.holding.get(term, 0)))
        weight = math.log(1 + (self.searched + _IMAGINED_RECORDS) / (holding + 1))
        if is_character(term):
            return weight * CHARACTER_WEIGHT
        return weight * VAGUE_WEIGHT if term in VAGUE_TERMS else weight

    def is_common(self, term: str) -> bool:
        return self.holding.get(term, 0) > max(20, self.searched / 20)


class Reading:
    """A text, as far as a query cares."""

    def __init__(self, text: str, query: Query) -> None:
        self.text = text
        self.terms = terms(text)
        self.counts = Counter(filter(query.terms.__contains__, self.terms))
        self.asked = self._asked() if self.counts and ("?" in text or "？" in text) else {}

    def strengths(self) -> dict[str, float]:
        """Return about 1 for each term: more if it is repeated, and less in a long text."""
        length = min(len(self.terms), _GREATEST_LENGTH) / _USUAL_LENGTH
        damping = _SATURATION * (1 + _LENGTH_EFFECT * (length - 1))
        return {term: n * (1 + _SATURATION) / (n + damping) for term, n in self.counts.items()}

    def _asked(self) -> dict[str, int]:
        """Count how often each of those terms is in a sentence that is a question."""
        pieces = self.text.replace("？", "?").split("?")[:-1]
        questions = (_SENTENCE_END.split(piece[-300:])[-1] for piece in pieces)
        return Counter(filter(self.counts.__contains__, terms(" ".join(questions))))


def is_character(term: str) -> bool:
    return len(term) == 1 and is_unspaced(term)


def find_identifier(identifier: str, text: str) -> int | None:
    """Return where the text has it, spelled just so, and not as a part of a longer one."""
    if identifier[:7] not in text:
        return None
    if re.fullmatch("[0-9a-f]{7,}", identifier) and not identifier.isdigit():  # whole or shortened
        hashes = re.finditer(rf"\b{identifier[:7]}[0-9a-f]*\b", text, re.ASCII)
        same = (h for h in hashes if h[0].startswith(identifier) or identifier.startswith(h[0]))
        return next((each.start() for each in same), None)
    if identifier not in text:
        return None
    start = r"(?<!\w)" if identifier[0].isalnum() or identifier[0] == "_" else ""
    end = r"(?![.-]?\w)" if re.search("[.-]", identifier) else r"(?!\w)"
    found = re.search(start + re.escape(identifier) + end, text, re.ASCII)
    return found.start() if found else None
