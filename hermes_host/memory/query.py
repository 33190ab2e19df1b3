"""What a query asks for: terms, exact identifiers and dates."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import islice

from hermes_hookspecs.support.words import STOP_WORDS, is_unspaced, stem, words

MAX_TERMS = 64
MAX_IDENTIFIERS = 16
_READ_FROM_EACH_END = 8_000  # characters

_TOKEN = re.compile(r"[A-Za-z0-9À-ɏ_./\\#:-]+")
_IDENTIFIER = re.compile(
    r"""(?x) [a-z][A-Z] | [A-Z]{2}[a-z]{2} | \w_ | _\w | \w\w(?:[./\\]|::)\w | \#\d | ^--\w
    | ^(?=.{5})(?=.*[A-Za-z]).*\d | \d{6} | \d\.\d+\.\d"""
)
_MONTH_NAMES = """january february march april may june july august september october november
    december janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro
    dezembro"""
_MONTHS = {name: n % 12 + 1 for n, name in enumerate(_MONTH_NAMES.split())}
_NUMERIC_DATE = r"(?<!\d)(?P<year>\d{4})[-年](?P<month>\d\d?)(?:[-月](?P<day>\d\d?))?"
_WRITTEN_DATE = (
    r"\b(?:(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of |de )?)?(?P<month>%s)\b"
    r"(?: (?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?:de )?(?P<year>\d{4}))?"
)


@dataclass(frozen=True)
class Period:
    """A day or a month, perhaps of any year."""

    year: int | None
    month: int
    day: int | None

    def covers(self, at: str | None) -> bool:
        """Things are often told some days after they happen, so those days count too."""
        with suppress(ValueError):
            day = date.fromisoformat((at or "")[:10])
            start = date(self.year or day.year, self.month, self.day or 1)
            return -1 <= (day - start).days <= (7 if self.day else 37)
        return False


@dataclass(frozen=True)
class Query:
    terms: frozenset[str]
    identifiers: list[str]
    periods: list[Period]
    asks_when: bool
    is_keywords: bool  # and no question or sentence


def parse(text: str, *, keep_stop_words: bool = False) -> Query:
    """Read any text. With `keep_stop_words`, one that has no other words is searched by those."""
    if len(text) > 2 * _READ_FROM_EACH_END:
        text = f"{text[:_READ_FROM_EACH_END]} {text[-_READ_FROM_EACH_END:]}"
    every = words(text)
    telling = [word for word in every if word not in STOP_WORDS]
    chosen = _chosen(telling or (every if keep_stop_words else []))
    return Query(
        frozenset(map(stem, chosen)),
        _identifiers(text),
        _periods(text) if len(chosen) < MAX_TERMS else [],  # a date in a diff or a log asks nothing
        bool({"when", "quando"} & set(every[:3])),
        len(telling) == len(every) and {"?", "？"}.isdisjoint(text),
    )


def _chosen(found: list[str]) -> list[str]:
    """A long goal says what it wants at its start or its end, and repeats what it is about."""
    if len(set(found)) > MAX_TERMS:
        found = [word for word in found if len(word) > 2 or (len(word) > 1 and is_unspaced(word))]
    counts = Counter(found)
    first = islice(counts, MAX_TERMS // 3)
    last = islice(dict.fromkeys(reversed(found)), MAX_TERMS // 6)
    repeated = (word for word, _ in counts.most_common(MAX_TERMS))
    return list(dict.fromkeys([*first, *last, *repeated]))[:MAX_TERMS]


def _identifiers(text: str) -> list[str]:
    unusual = (token for token in _TOKEN.findall(text) if not (token.isalpha() and token.islower()))
    tokens = dict.fromkeys(token.rstrip(".:-/").lstrip(".:") for token in unusual)
    found = (token for token in tokens if len(token) < 200 and _IDENTIFIER.search(token))
    # A diff spells a path a/PATH and b/PATH.
    return [re.sub("^[ab]/(?=.*[./])", "", token) for token in islice(found, MAX_IDENTIFIERS)]


def _periods(text: str) -> list[Period]:
    found = [each.groupdict() for each in re.finditer(_NUMERIC_DATE, text)]
    if any(month in text.lower() for month in _MONTHS):
        for each in re.finditer(_WRITTEN_DATE % "|".join(_MONTHS), text.lower()):
            is_verb = each[0] in ("may", "march") and not text[: each.start()].endswith("in ")
            found += [] if is_verb else [each.groupdict()]
    return [
        Period(
            int(each["year"] or 0) or None,
            _MONTHS.get(each["month"]) or int(each["month"]),
            int(each["day"] or each.get("day_after") or 0) or None,
        )
        for each in found
    ]
