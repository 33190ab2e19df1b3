"""Forgets records, what was distilled from them, and their copies in runs and journals."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from hermes_hookspecs import HermesError, InvalidInput, Record, Run

from ..automation.entries import Entry, shown_entries
from ..automation.journal import KIND, Journal
from ..importing.unchanged import clear_cache
from .bookkeeping import Bookkeeping
from .copies import MARK, other_words, recalled_ids, scrubbed, telling_words, words_within
lazy from ..host import Host

_SHOWN = 20
_BATCH = 2_000
_LABELS = re.compile(r"\AStatus: .*|^(Goal|Answer|Lesson|Task): ", re.MULTILINE)  # the host's words


@dataclass(frozen=True)
class Forgotten:
    """What goes or, without `write`, would go."""

    ids: list[str]
    records: list[Record]  # the first few
    runs: list[str]  # those that are scrubbed
    removed: int


class Forgetting:
    """It fails if any substore or the ledger cannot be read, as it can then promise nothing."""

    def __init__(self, host: Host, *, write: bool) -> None:
        self._host = host
        self._write = write
        names = host.memory.substores()
        self._stores = {name: host.memory.store(name, writable=write) for name in names}
        self._books = Bookkeeping(host, writable=write)
        self._doomed: dict[str, str] = {}  # an id, and its substore
        self._echoes: dict[str, set[str]] = {}  # an episodic record, and the words that it repeats
        self._runs: dict[str, set[str]] = {}  # a run, and the words to take out of it

    def run(self, ids: Sequence[str], session: str | None, agent: str | None) -> Forgotten:
        if ids:
            named = self._named(ids)
            self._doom([*named, *self._distilled_from(named)])
        else:
            self._doom(r for store in self._stores.values() for r in store.scan(agent, session))
        if self._doomed:
            self._trace_all()
        shown = self._get(list(islice(self._doomed, _SHOWN)))
        removed = self._remove() if self._write else 0
        if self._write and not ids:
            self._books.unmark_distilled(agent, session)
        return Forgotten(list(self._doomed), shown, list(self._runs), removed)

    def _named(self, ids: Sequence[str]) -> list[Record]:
        records = [*store.get(ids) for store in self._stores.values()]
        if unknown := set(ids) - {record.id for record in records} - self._books.forgotten(ids):
            raise InvalidInput(f"there is no record '{min(unknown)}'; see `hermes memory search`")
        return records

    def _distilled_from(self, records: list[Record]) -> Iterator[Record]:
        """Those that quote one of the messages, or have a word that no other could have given."""
        ids = {record.id for record in records}
        messages = [record for record in records if record.role and record.session is not None]
        for agent, session in {(each.agent, each.session) for each in messages}:
            only_theirs = telling_words(*(m.text for m in messages if m.session == session))
            for other in self._stores["transcript"].scan(agent, session):
                if other.id not in ids:
                    only_theirs -= words_within(other.text)
            for substore in ("semantic", "decision"):
                for each in self._stores[substore].scan(agent, session):
                    said = words_within(each.text, *each.associations[3:])
                    if each.associated("from") in ids or said & only_theirs:
                        yield each

    def _trace_all(self) -> None:
        """Read the ledger once. Then words spread along the links that this has found."""
        log = self._host.log
        linked: dict[str, list[str]] = defaultdict(list)  # a run, and those that may repeat it

        def recalled_it(run: Run) -> bool:
            ids = recalled_ids(run)
            episodes = (each.removeprefix("run-") for each in ids if each.startswith("run-"))
            entries = shown_entries(run.prompt) if run.kind == KIND else ()
            for source in (*_relatives(run), *episodes, *(earlier for earlier, _ in entries)):
                linked[source].append(run.id)
            return any(each in self._doomed for each in (*ids, f"run-{run.id}"))

        grown = deque(run.id for run in log.scan(recalled_it) if self._trace(run))
        while grown:
            grown += [each for each in linked[grown.popleft()] if self._trace(log.get(each))]

    def _trace(self, run: Run) -> bool:
        """Follow the words into this run. Say whether it has more to lose than was known."""
        own = f"run-{run.id}"
        is_named = own in self._doomed and own not in self._echoes
        seen = [each for each in recalled_ids(run) if each in self._doomed] + [own] * is_named
        inherited = [self._runs[each] for each in _relatives(run) if each in self._runs]
        inherited += filter(None, self._read_in_journal(run))
        if not (seen or inherited):
            return False
        if run.status == "running" and self._write:
            raise HermesError(f"run {run.id} recalled it and is still running; try again after it")
        unwanted = set[str]().union(*inherited)
        for record in self._get(seen):
            unwanted |= self._echoes.get(record.id) or _shown_words(record)
        unwanted -= other_words(run, self._doomed, with_goal=not (is_named or run.parent))
        has_grown = self._runs.get(run.id) != unwanted
        self._runs[run.id] = unwanted
        for record in self._stores["episodic"].get([] if is_named else [own]):
            if echoed := words_within(_LABELS.sub("", record.text)) & unwanted:
                self._echoes[own] = echoed
                self._doom([record])
        return has_grown

    def _read_in_journal(self, run: Run) -> Iterator[set[str]]:
        for earlier, words in shown_entries(run.prompt) if run.kind == KIND else ():
            if unwanted := self._runs.get(earlier):  # a mark: this may have been cut short
                yield unwanted if MARK in words else unwanted & words_within(words)

    def _remove(self) -> int:
        """Echoes, then drafts, then messages: what leads to a record goes after it does.

        So the same command completes one that was cut short.
        """
        ids, log = list(self._doomed), self._host.log
        for start in range(0, len(ids), _BATCH):
            self._books.mark_forgotten(self._get(ids[start : start + _BATCH]))
        journals: dict[str, list[Entry]] = {}
        for run_id, unwanted in self._runs.items():
            run = log.revise(run_id, partial(scrubbed, ids=self._doomed, unwanted=unwanted))
            if run.kind == KIND and run.subject:
                journals.setdefault(run.subject, []).append(Entry.of(run))
        for subject, entries in journals.items():
            Journal(self._host, subject).forget(entries)
        log.purge()
        clear_cache(self._host.home)
        removed = 0
        for substore, store in self._stores.items():
            if own := [each for each in ids if self._doomed[each] == substore]:
                removed += store.remove(own)
        return removed

    def _doom(self, records: Iterable[Record]) -> None:
        self._doomed.update((record.id, record.substore) for record in records)

    def _get(self, ids: list[str]) -> list[Record]:
        stores = dict.fromkeys(self._doomed[each] for each in ids)
        found = {record.id: record for name in stores for record in self._stores[name].get(ids)}
        return [found[each] for each in ids if each in found]


def _relatives(run: Run) -> Iterator[str]:
    return filter(None, (run.resumes, run.parent, *(receipt.run for receipt in run.receipts)))


def _shown_words(record: Record) -> set[str]:
    return telling_words(record.text, record.quote, record.speaker, record.associated("title"))
