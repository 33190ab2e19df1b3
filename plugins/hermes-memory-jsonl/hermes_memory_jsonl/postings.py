"""Which of one agent's records hold which terms.

FTS5's own ranking reads every posting of every term. This reads a fixed number of them.
"""

import heapq
import json
import math
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hermes_hookspecs.support.words import spaced_terms

_POSTINGS = 4_800  # read for one search, shared among its terms
_JOINED_TERMS = 3
_JOINED_ROWS = 200


@dataclass(frozen=True)
class Postings:
    """A table for each agent, so that one's search neither pays for another's nor reveals it."""

    database: sqlite3.Connection
    agent: int
    size: int  # its records are the rows 0 to size - 1

    def create(self) -> None:
        options = """content='', detail=none, columnsize=0, tokenize="ascii tokenchars '#_'" """
        self.database.execute(f"CREATE VIRTUAL TABLE terms{self.agent} USING fts5(t, {options})")

    def add(self, texts: Iterable[str]) -> None:
        # A list, because taking turns with SQLite for each row is a fifth slower.
        rows = list(enumerate(map(spaced_terms, texts), self.size))
        self.database.executemany(f"INSERT INTO terms{self.agent} (rowid, t) VALUES (?, ?)", rows)

    def best(self, terms: Sequence[str], limit: int) -> tuple[dict[int, float], dict[str, int]]:
        """Return the best rows with their scores, and about how many rows hold each term."""
        share = max(1, _POSTINGS // max(6, len(terms)))
        rows = {term: self._latest(_quoted(term), share) for term in terms}
        # A term that was not read to its end is taken to be as dense in the older rows.
        counts = {
            term: share * self.size // (self.size - min(own)) if len(own) == share else len(own)
            for term, own in rows.items()
        }
        rarest = sorted(filter(counts.get, counts), key=counts.__getitem__)
        self._add_older(rows, rarest, share)
        scores: dict[int, float] = {}
        for term in rarest:
            weight = math.log(1 + self.size / counts[term])
            for row in rows[term]:
                scores[row] = scores.get(row, 0) + weight
        best = heapq.nlargest(limit, zip(scores.values(), scores, strict=True))
        return {row: score for score, row in best}, counts

    def _add_older(self, rows: dict[str, set[int]], rarest: Sequence[str], share: int) -> None:
        """Look further back for a common term, but only where rarer terms are too."""
        common = [term for term in rarest if len(rows[term]) == share]
        rare = " OR ".join(_quoted(term) for term in rarest if term not in common)
        for term in common[:_JOINED_TERMS] if rare else ():
            rows[term] |= self._latest(f"{_quoted(term)} AND ({rare})", _JOINED_ROWS)
        for count in range(2, min(len(common), _JOINED_TERMS) + 1):
            shared = self._latest(" AND ".join(map(_quoted, common[:count])), _JOINED_ROWS)
            for term in common[:count]:
                rows[term] |= shared

    def _latest(self, match: str, limit: int) -> set[int]:
        rows = f"SELECT rowid FROM terms{self.agent}(?) ORDER BY rowid DESC LIMIT ?"
        query = f"SELECT json_group_array(rowid) FROM ({rows})"  # one value crosses over faster
        return set(json.loads(self.database.execute(query, (match, limit)).fetchone()[0]))


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'
