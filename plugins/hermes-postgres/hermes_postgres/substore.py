"""One substore: a row of JSON for each record. Whoever writes locks the agent's row of `parts`."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count

from hermes_hookspecs import Found, HermesError, Hit, Record
from hermes_hookspecs.support import words

from . import postings
from .database import Database
from .texts import decoded, encoded

_WORDS = [int(number) for number in re.findall(r"\d+", words.VERSION)]
_PAGE = 1000

# The update changes nothing, and takes the lock. All take theirs in the same order.
_LOCK = """INSERT INTO hermes.parts (substore, agent, words)
SELECT $1, agent, $3::integer[] FROM unnest($2::text[]) agent ORDER BY agent
ON CONFLICT (substore, agent) DO UPDATE SET records = parts.records
RETURNING agent, part, next_number, words"""
_INSERT = """WITH new AS (
    INSERT INTO hermes.records (substore, part, number, length, id, at, session, json)
    SELECT $1, * FROM unnest(
        $2::integer[], $3::integer[], $4::integer[], $5::text[], $6::text[], $7::text[], $8::text[]
    ) ON CONFLICT (id, substore) DO NOTHING RETURNING part, number
), counted AS (
    UPDATE hermes.parts SET records = records + added, next_number = last + 1
    FROM (SELECT part, count(*) AS added, max(number) AS last FROM new GROUP BY part) own
    WHERE parts.part = own.part
) SELECT * FROM new"""
_INDEX = """INSERT INTO hermes.postings AS stored
SELECT $1, * FROM unnest($2::integer[], $3::integer[], $4::text[], $5::bytea[])
ON CONFLICT (part, term, block)
DO UPDATE SET bits = hermes.joined(stored.bits, excluded.start - stored.start, excluded.bits)"""
_DELETE = """WITH gone AS (
    DELETE FROM hermes.records WHERE substore = $1 AND id = ANY($2) RETURNING part, number
), counted AS (
    UPDATE hermes.parts SET records = records - (SELECT count(*) FROM gone WHERE part = parts.part)
    WHERE part IN (SELECT part FROM gone)
) SELECT * FROM gone"""
_HOLDERS = """SELECT DISTINCT agent FROM hermes.parts JOIN hermes.records USING (part, substore)
WHERE substore = $1 AND id = ANY($2)"""
_PARTS = (
    "SELECT * FROM hermes.parts WHERE substore = $1 AND ($2::text[] IS NULL OR agent = ANY($2))"
)
_NEWEST = f"""SELECT json FROM ({_PARTS}) parts, LATERAL (
    SELECT * FROM hermes.records WHERE part = parts.part {{}}
    ORDER BY at DESC, position DESC LIMIT $3
) own ORDER BY at DESC, position DESC LIMIT $3"""
_OLDER = """AND (at, position)
< (SELECT at, position FROM hermes.records WHERE substore = $1 AND id = $4)"""
_SIDE = """ARRAY(SELECT json FROM hermes.records WHERE session = hit.session AND part = hit.part
AND number {} hit.number ORDER BY number {} LIMIT $3)"""
_AROUND = f"""SELECT json, {_SIDE.format("<", "DESC")}, {_SIDE.format(">", "ASC")}
FROM hermes.records hit WHERE substore = $1 AND id = ANY($2)"""
# OFFSET 0 makes it look each term up, whatever it guesses of a column without statistics.
_BITMAPS = f"""SELECT part, records, wanted, starts, bits FROM ({_PARTS}) parts LEFT JOIN LATERAL (
    SELECT * FROM unnest($3::text[]) wanted, LATERAL (
        SELECT array_agg(start) AS starts, array_agg(bits) AS bits FROM hermes.postings
        WHERE part = parts.part AND term = wanted
    ) pieces WHERE starts IS NOT NULL OFFSET 0
) own ON true"""
# A long text holds more of any terms by chance.
_BEST = """SELECT json FROM unnest($1::integer[], $2::integer[], $3::integer[]) best (p, n, score),
LATERAL (SELECT * FROM hermes.records WHERE part = p AND number = n OFFSET 0) own
ORDER BY score / (1 + least(length, 4000) / 2000.0) DESC, position DESC LIMIT $4"""


@lru_cache(maxsize=4)
def _shared(url: str, process: int) -> Database:
    """The host asks for a substore anew at each use, and a connection takes milliseconds."""
    return Database(url)


class PostgresSubstore:
    def __init__(self, url: str, name: str) -> None:
        self._database = _shared(url, os.getpid())
        self._name = name

    def append(self, records: Sequence[Record]) -> int:
        if strays := [each for each in records if each.substore != self._name]:
            raise HermesError(f"the record {strays[0].id} does not belong in {self._name}")
        return self._database.write(lambda: self._append(records)) if records else 0

    def remove(self, ids: Sequence[str]) -> int:
        agents = [agent for (agent,) in self._database.read(_HOLDERS, self._name, list(ids))]
        removed = self._database.write(lambda: self._remove(ids, agents)) if agents else 0
        self._database.rewrite("records", "postings")  # also after one that was cut short
        return removed

    def get(self, ids: Sequence[str]) -> Found:
        query = "SELECT json FROM hermes.records WHERE substore = $1 AND id = ANY($2)"
        return Found(self._hits(query, self._name, list(ids)))

    def scan(self, agent: str | None, session: str | None) -> Iterator[Record]:
        order, tests, values = "position", ["substore = $2"], [self._name]
        if agent is not None:
            order, values = "number", [*values, agent]
            tests = ["part = (SELECT part FROM hermes.parts WHERE substore = $2 AND agent = $3)"]
        if session is not None:
            values.append(session)
            tests.append(f"session = ${len(values) + 1}")
        where = " AND ".join([*tests, f"{order} > $1"])
        query = f"SELECT {order}, json FROM hermes.records WHERE {where} ORDER BY 1 LIMIT {_PAGE}"
        last = -1
        while rows := self._database.read(query, last, *values):
            yield from (decoded(text, Record) for _, text in rows)
            last = rows[-1][0]

    def agents(self) -> list[str]:
        query = "SELECT agent FROM hermes.parts WHERE substore = $1 AND records > 0"
        return [agent for (agent,) in self._database.read(query, self._name)]

    def newest(self, agents: Sequence[str] | None, limit: int, before: str | None = None) -> Found:
        values = self._name, None if agents is None else list(agents), limit
        if before is None:
            return Found(self._hits(_NEWEST.format(""), *values))
        return Found(self._hits(_NEWEST.format(_OLDER), *values, before))

    def around(self, ids: Sequence[str], distance: int) -> Found:
        hits = []
        for text, *sides in self._database.read(_AROUND, self._name, list(ids), distance):
            before, after = ([decoded(each, Record) for each in side] for side in sides)
            hits.append(Hit(decoded(text, Record), before[::-1], after))
        return Found(hits)

    def search(self, terms: Sequence[str], agents: Sequence[str], limit: int) -> Found:
        wanted = {term[: postings.TERM_LENGTH]: term for term in terms}
        sizes, holding = dict[int, int](), Counter[str]()
        bitmaps: dict[int, dict[str, int]] = defaultdict(dict)
        for part, size, term, starts, bits in self._database.read(
            _BITMAPS, self._name, list(agents), list(wanted)
        ):
            sizes[part] = size
            if term is not None:
                bitmaps[part][term] = postings.bitmap_of(starts, bits)
                holding[wanted[term]] += bitmaps[part][term].bit_count()
        best = [
            (part, number, score)
            for part, own in bitmaps.items()
            for number, score in postings.best(own, sizes[part], 3 * limit).items()
        ]
        hits = self._hits(_BEST, *_columns(best), limit) if best else []
        return Found(hits, searched=sum(sizes.values()), holding=dict(holding))

    def _hits(self, query: str, *values: object) -> list[Hit]:
        return [Hit(decoded(text, Record)) for (text,) in self._database.read(query, *values)]

    def _append(self, records: Sequence[Record]) -> int:
        parts = self._begin(each.agent for each in records)
        numbers = {part: count(first) for part, first in parts.values()}
        placed = {}
        for record in records:
            part, _ = parts[record.agent]
            placed[part, next(numbers[part])] = record
        rows = [
            (*place, len(r.text), r.id, (r.at or "").removesuffix("Z"), r.session, encoded(r))
            for place, r in placed.items()
        ]
        new = self._database.rows(_INSERT, self._name, *_columns(rows))
        texts = defaultdict(list)
        for part, number in new:
            texts[part].append((number, placed[part, number].text))
        for part, own in texts.items():
            self._index(part, own)
        self._database.script("COMMIT")
        return len(new)

    def _remove(self, ids: Sequence[str], agents: Sequence[str]) -> int:
        self._begin(agents)
        gone = self._database.rows(_DELETE, self._name, list(ids))
        for part in {part for part, _ in gone}:
            self._reindex(part, {number // postings.BLOCK for own, number in gone if own == part})
        self._database.script("COMMIT")
        return len(gone)

    def _begin(self, agents: Iterable[str]) -> dict[str, tuple[int, int]]:
        """Lock these agents' parts, and return each with the number for its next record."""
        self._database.script("BEGIN")
        parts = {}
        for agent, part, number, version in self._database.rows(
            _LOCK, self._name, list(set(agents)), _WORDS
        ):
            parts[agent] = part, number
            if version < _WORDS:  # never back again, or a mixed fleet would do nothing else
                self._reindex(part, range(number // postings.BLOCK + 1))
                update = "UPDATE hermes.parts SET words = $2 WHERE part = $1"
                self._database.rows(update, part, _WORDS)
        return parts

    def _reindex(self, part: int, blocks: Iterable[int]) -> None:
        rows, blocks = self._database.rows, list(blocks)
        rows("DELETE FROM hermes.postings WHERE part = $1 AND block = ANY($2)", part, blocks)
        query = (
            "SELECT number, json FROM hermes.records WHERE part = $1 AND number BETWEEN $2 AND $3"
        )
        for first in (block * postings.BLOCK for block in blocks):
            stored = rows(query, part, first, first + postings.BLOCK - 1)
            self._index(part, ((number, decoded(text, Record).text) for number, text in stored))

    def _index(self, part: int, texts: Iterable[tuple[int, str]]) -> None:
        if pieces := list(postings.pieces(texts)):
            self._database.rows(_INDEX, part, *_columns(pieces))


def _columns(rows: Iterable[Sequence[object]]) -> list[list[object]]:
    return list(map(list, zip(*rows, strict=True)))
