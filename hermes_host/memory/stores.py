"""The substores' plugins, held to the rules. Every record is read and written through here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from hermes_hookspecs import Found, HermesError, Hit, Record, Substore

from ..plugins.plugin import SUBSTORE, Plugin
lazy from ..host import Host, Warn

MAX_INFERRED_CONFIDENCE = 0.5


class Store:
    """One substore."""

    def __init__(self, host: Host, name: str, warn: Warn, *, writable: bool = True) -> None:
        self.name = name
        self._host = host
        self._warn = warn
        self._reported: set[str] = set()
        self._plugin: Plugin = host.registry.select(SUBSTORE, name, default_plugin(host, name))
        self._store: Substore = host.registry.supply(
            SUBSTORE, self._plugin, name, home=host.home, writable=writable
        )

    def append(self, records: Sequence[Record]) -> int:
        self._host.prepare_home()
        with self._plugin.guard():
            return self._plugin.expect(self._store.append(records), int)

    def remove(self, ids: Sequence[str]) -> int:
        with self._plugin.guard():
            return self._plugin.expect(self._store.remove(ids), int)

    def holds(self, ids: Sequence[str]) -> set[str]:
        """Return those of the ids that are stored."""
        with self._plugin.guard():
            return {hit.record.id for hit in self._store.get(ids).hits} & set(ids)

    def get(self, ids: Sequence[str]) -> list[Record]:
        """Return the records with these ids, whoever's they are."""
        hits, wanted = self._read(None, lambda: self._store.get(ids)).hits, set(ids)
        return [self.vouched(hit.record) for hit in hits if hit.record.id in wanted]

    def scan(self, agent: str | None, session: str | None = None) -> Iterator[Record]:
        """Yield an agent's records, or everyone's, in the order in which they were stored."""
        with self._plugin.guard():
            records = iter(self._store.scan(agent, session))
        while True:
            with self._plugin.guard():
                if (record := next(records, None)) is None:
                    return
                record = self._plugin.expect(record, Record)
            if agent in (None, record.agent) and session in (None, record.session):
                yield self.vouched(record)

    def agents(self) -> list[str]:
        with self._plugin.guard():
            return [self._plugin.expect(agent, str) for agent in self._store.agents()]

    def newest(
        self, agents: Sequence[str] | None, limit: int, before: str | None = None
    ) -> list[Record]:
        hits = self._read(agents, lambda: self._store.newest(agents, limit, before)).hits
        return [self.vouched(hit.record) for hit in hits]

    def around(self, record_id: str, agents: Sequence[str], distance: int) -> list[Record]:
        """Return the record amid up to `distance` messages of its session on either side."""
        for hit in self.surroundings([record_id], None, distance):
            if hit.record.id == record_id and hit.record.agent in agents:
                return [self.vouched(each) for each in (*hit.before, hit.record, *hit.after)]
        return []

    def candidates(self, terms: Sequence[str], agents: Sequence[str], limit: int) -> Found:
        """For ranking only: a record must be `vouched` before it is shown."""
        return self._read(agents, lambda: self._store.search(terms, agents, limit))

    def surroundings(
        self, ids: Sequence[str], agents: Sequence[str] | None, distance: int
    ) -> list[Hit]:
        """For ranking only: a record must be `vouched` before it is shown."""
        hits = self._read(agents, lambda: self._store.around(ids, distance)).hits
        return [
            Hit(
                hit.record,
                self._beside(hit.record, hit.before[::-1])[:distance][::-1],
                self._beside(hit.record, hit.after)[:distance],
            )
            for hit in hits
        ]

    def vouched(self, record: Record) -> Record:
        """A file can be edited and a plugin can be careless, so the rules hold on reading too."""
        ceiling = MAX_INFERRED_CONFIDENCE if record.origin == "inferred" else 1.0
        confidence = max(0.0, min(ceiling, record.confidence))
        redact = self._host.redact
        return replace(
            record,
            text=redact(record.text),
            confidence=confidence,
            associations=tuple(redact(a) if a[:6] == "title:" else a for a in record.associations),
            quote=record.quote and redact(record.quote),
        )

    def _read(self, agents: Sequence[str] | None, read: Callable[[], Found]) -> Found:
        with self._plugin.guard():
            found = self._plugin.expect(read(), Found)
        for problem in found.problems:
            if problem not in self._reported:
                self._reported.add(problem)
                self._warn(self._host.redact(problem))
        bound = [
            hit
            for hit in found.hits
            if hit.record.substore == self.name and (agents is None or hit.record.agent in agents)
        ]
        self._report_strays(len(found.hits) - len(bound))
        return replace(found, hits=bound)

    def _beside(self, record: Record, neighbours: Sequence[Record]) -> list[Record]:
        place = (record.agent, record.substore, record.session)
        own = [each for each in neighbours if (each.agent, each.substore, each.session) == place]
        self._report_strays(len(neighbours) - len(own))
        return own

    def _report_strays(self, count: int) -> None:
        if count:
            self._warn(f"{self._plugin} returned {count} records that were not asked for; withheld")


def default_plugin(host: Host, substore: str) -> str:
    """Return the plugin that serves it unless its table names a `kind`."""
    has_own = any(p.kind is SUBSTORE and p.name == substore for p in host.registry.plugins)
    return substore if has_own else host.config.substore


@contextmanager
def reported(store: Store, warn: Warn) -> Iterator[None]:
    try:
        yield
    except HermesError as error:
        warn(f"the substore '{store.name}' was not searched: {error}")
