"""Turns a distiller's drafts into records. Whatever a model or a plugin says, these rules hold."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count

from hermes_hookspecs import Draft, Record
from hermes_hookspecs.support.text import excerpt
from hermes_hookspecs.support.words import STOP_WORDS, words

from ..memory.bookkeeping import Bookkeeping
lazy from ..host import Host

CONFIDENCE = {"semantic": 0.4, "decision": 0.5}
MAX_DRAFT_LENGTH = 4_000
_MOST_ASSOCIATIONS = 10
# No piece of a word or a number will do. Only Latin ones: other scripts may have no spaces.
_EDGE = "(?:(?<![a-z0-9])|(?![a-z0-9]))"
_OURS = re.compile(r"\W*(?:session|distilled|from|message|format|title|run|model)\W*[:=]")


class Drafting:
    """The distilled records of one session."""

    def __init__(
        self, host: Host, books: Bookkeeping, agent: str, model: str, session: str
    ) -> None:
        self._redact = host.redact
        self._agent = agent
        self._session = session
        self._links = (f"session:{session}", f"distilled:{model}")
        self._books = books
        self._stores = {name: host.memory.store(name, writable=False) for name in CONFIDENCE}
        stored = [*store.scan(agent, session) for store in self._stores.values()]
        self._texts = {(each.substore, each.text) for each in stored}
        used = [each.id for each in chain(stored, books.store.scan(agent, session))]
        self._ids = {substore: self._free_ids(substore, used) for substore in CONFIDENCE}

    def records(
        self, drafts: Iterable[Draft], messages: Sequence[Record], dropped: Counter[str]
    ) -> Iterator[Record]:
        for draft in drafts:
            text = self._redact(draft.text.strip())
            if not 0 < len(text) <= MAX_DRAFT_LENGTH:
                dropped["empty or too long"] += 1
            elif (found := _quoted(self._redact(draft.quote), messages)) is None:
                dropped["quote not found"] += 1
            elif (draft.substore, text) in self._texts:
                dropped["distilled before"] += 1
            else:
                self._texts.add((draft.substore, text))
                yield self._record(draft, text, *found)

    def _record(self, draft: Draft, text: str, message: Record, quote: str) -> Record:
        theirs = (excerpt(self._redact(each), 100) for each in draft.associations)
        kept = list(dict.fromkeys(each for each in theirs if each and not _looks_like_ours(each)))
        return Record(
            id=next(self._ids[draft.substore]),
            agent=self._agent,
            substore=draft.substore,
            at=message.at,
            text=text,
            origin="inferred",
            confidence=CONFIDENCE[draft.substore],
            associations=(*self._links, f"from:{message.id}", *kept[:_MOST_ASSOCIATIONS]),
            quote=quote,
        )

    def _free_ids(self, substore: str, used: list[str]) -> Iterator[str]:
        prefix = f"distill-{self._agent}-{self._session}-{substore[:3]}-"
        numbers = (each.removeprefix(prefix) for each in used)
        for number in count(max((int(n) for n in numbers if n.isdecimal()), default=0) + 1):
            # The agent "a-b" and the session "c" spell the same ids as "a" and "b-c".
            ids = [f"{prefix}{number}"]
            if not (self._stores[substore].holds(ids) or self._books.forgotten(ids)):
                yield ids[0]


def _quoted(quote: str, messages: Sequence[Record]) -> tuple[Record, str] | None:
    """Find the quote, whatever its spacing, case and marks. Return the message's own spelling."""
    if len(quote) > MAX_DRAFT_LENGTH or set(words(quote)) <= STOP_WORDS:
        return None
    pattern = r"\W+".join(re.findall(r"\w+", quote))
    whole = re.compile(f"{_EDGE}{pattern}{_EDGE}", re.IGNORECASE)
    for message in messages:
        if match := whole.search(message.text):
            return message, quote.strip() if quote.strip() in message.text else match[0]
    return None


def _looks_like_ours(association: str) -> bool:
    plain = unicodedata.normalize("NFKC", association).casefold()
    return bool(_OURS.match("".join(c for c in plain if c.isprintable() and not c.isspace())))
