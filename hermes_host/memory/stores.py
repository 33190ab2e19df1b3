"""The substores' plugins, held to the rules. Every record is read and written through here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hermes_hookspecs import Found, Hit, Record, Substore

from ..plugins.plugin import SUBSTORE, Plugin

if TYPE_CHECKING:
    from ..host import Host, Warn

MAX_INFERRED_CONFIDENCE = 0.5


class Store:
    """One substore."""

    def __init__(self, host: Host, name: str, warn: Warn, *, writable: bool = True) -> None:
        self.name = name
        self._host = host
        self._warn = warn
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

    def get(self, ids: Sequence[str], agents: Sequence[str] | None = None) -> list[Record]:
        """Return the records with these ids, as far as they belong to these agents."""
        records = (hit.record for hit in self._read(None, lambda: self._store.get(ids)))
        wanted = set(ids)
        return [r for r in records if r.id in wanted and (agents is None or r.agent in agents)]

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
                yield self._vouched(record)

    def newest(self, agents: Sequence[str] | None, limit: int) -> list[Record]:
        return [hit.record for hit in self._read(agents, lambda: self._store.newest(agents, limit))]

    def search(self, query: str, agents: Sequence[str], limit: int) -> list[Hit]:
        return self._read(agents, lambda: self._store.search(query, agents, limit))

    def _read(self, agents: Sequence[str] | None, read: Callable[[], Found]) -> list[Hit]:
        with self._plugin.guard():
            found = self._plugin.expect(read(), Found)
        for problem in found.problems:
            self._warn(self._host.redact(problem))
        bound = [
            hit
            for hit in found.hits
            if hit.record.substore == self.name and (agents is None or hit.record.agent in agents)
        ]
        if strays := len(found.hits) - len(bound):
            self._warn(
                f"{self._plugin} returned {strays} records that were not asked for; withheld"
            )
        return [replace(hit, record=self._vouched(hit.record)) for hit in bound]

    def _vouched(self, record: Record) -> Record:
        """A file can be edited and a plugin can be careless, so the rules hold on reading too."""
        ceiling = MAX_INFERRED_CONFIDENCE if record.origin == "inferred" else 1.0
        confidence = max(0.0, min(ceiling, record.confidence))
        return replace(record, text=self._host.redact(record.text), confidence=confidence)


def default_plugin(host: Host, substore: str) -> str:
    """Return the plugin that serves it unless its table names a `kind`."""
    has_own = any(p.kind is SUBSTORE and p.name == substore for p in host.registry.plugins)
    return substore if has_own else host.config.substore
