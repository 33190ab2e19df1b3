"""Memory as the host vouches for it: substores store and search, the host stamps and filters."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hermes_hookspecs import Found, HermesError, Hit, InvalidInput, Record, Run, Substore
from hermes_hookspecs.support.text import excerpt

from ..names import plain_name
from ..plugins.plugin import SUBSTORE, Plugin
from ..spelling import suggestion

if TYPE_CHECKING:
    from ..host import Host, Warn

STANDARD_SUBSTORES = ("episodic", "semantic", "decision", "transcript")
MAX_INFERRED_CONFIDENCE = 0.5
MAX_TEXT_LENGTH = 1_000_000
EXCERPT_LENGTH = 500
_GOAL_LENGTH = 2_000


class Memory:
    """All substores of a home."""

    def __init__(self, host: Host, warn: Warn, *, writable: bool = True) -> None:
        self._host = host
        self._warn = warn
        self._writable = writable

    def substores(self) -> list[str]:
        """Return the standard substores, those with a table, and those that plugins add."""
        config = self._host.config
        stores = {"jsonl", config.substore, *(t.get("kind") for t in config.substores.values())}
        added = {*config.substores, *self._host.registry.names(SUBSTORE)} - stores
        return list(dict.fromkeys([*STANDARD_SUBSTORES, *sorted(added)]))

    def chosen(self, names: Sequence[str]) -> list[str]:
        """Return these substores, or all for none. Raise `InvalidInput` for an unknown one."""
        known = self.substores()
        for name in names:
            if name.lower() not in known:
                raise InvalidInput(f"there is no substore '{name}'{suggestion(name, known)}")
        return list(dict.fromkeys(name.lower() for name in names)) or known

    def add(self, substore: str, text: str, *, agent: str) -> Record:
        """Store something that a person states."""
        if not 0 < len(text.strip()) <= MAX_TEXT_LENGTH:
            raise InvalidInput(f"a record's text must have 1 to {MAX_TEXT_LENGTH:,} characters")
        text, secrets = self._host.redact.counted(text.strip())
        if secrets:
            self._warn("the text held a secret, which was redacted")
        (substore,) = self.chosen([substore])
        agent = plain_name(agent)
        record_id = f"stated-{os.urandom(6).hex()}"
        record = Record(record_id, agent, substore, self._host.now(), text, "stated", 1.0)
        self._append(substore, [record])
        return record

    def write_back(self, run: Run) -> None:
        """Note that a turn happened: its goal, its status and an excerpt. Never a lesson."""
        goal = run.goal if len(run.goal) <= _GOAL_LENGTH else excerpt(run.goal, _GOAL_LENGTH)
        answer = excerpt(run.answer or "", EXCERPT_LENGTH)
        text = f"Status: {run.status}\nGoal: {goal}\nAnswer: {answer}"
        links = (f"run:{run.id}", f"model:{run.model}")
        record_id = f"run-{run.id}"
        record = Record(
            record_id, run.employee, "episodic", run.ended, text, "observed", 1.0, links
        )
        try:
            self._append("episodic", [record])
        except HermesError as error:
            self._warn(f"this turn was not written to memory: {error}")

    def newest(
        self, substore: str | None = None, *, agent: str | None = None, limit: int = 20
    ) -> list[Record]:
        """Return the latest records of one substore, or of all."""
        agents = None if agent is None else [plain_name(agent)]
        hits = [
            hit
            for name in self.chosen([substore] if substore else [])
            for hit in self._read(name, agents, lambda store: store.newest(agents, limit))
        ]
        hits.sort(key=lambda hit: hit.record.at or "", reverse=True)
        return [hit.record for hit in hits[:limit]]

    def search(
        self, query: str, agents: Sequence[str], substores: Sequence[str], limit: int
    ) -> list[Record]:
        """Return the best matches. A substore that cannot be read is reported, and passed over."""
        agents = [plain_name(agent) for agent in agents]
        query = self._host.redact(query)
        hits: list[Hit] = []
        for name in substores if agents else ():
            try:
                hits += self._read(name, agents, lambda store: store.search(query, agents, limit))
            except HermesError as error:
                self._warn(f"the substore '{name}' was not searched: {error}")
        hits.sort(key=lambda hit: hit.score, reverse=True)
        return [hit.record for hit in hits[:limit]]

    def default_store(self, substore: str) -> str:
        """Return the plugin that serves it unless its table names a `kind`."""
        plugins = self._host.registry.plugins
        has_own = any(plugin.kind is SUBSTORE and plugin.name == substore for plugin in plugins)
        return substore if has_own else self._host.config.substore

    def fault_of(self, substore: str) -> str | None:
        """Say why the substore's plugin cannot serve it, without reading a record."""
        try:
            self._open(substore)
        except HermesError as error:
            return str(error)
        return None

    def _read(
        self, name: str, agents: Sequence[str] | None, read: Callable[[Substore], Found]
    ) -> list[Hit]:
        plugin, store = self._open(name)
        with plugin.guard():
            found = plugin.expect(read(store), Found)
        for problem in found.problems:
            self._warn(self._host.redact(problem))
        bound = [
            hit
            for hit in found.hits
            if hit.record.substore == name and (agents is None or hit.record.agent in agents)
        ]
        if strays := len(found.hits) - len(bound):
            self._warn(f"{plugin} returned {strays} records that were not asked for; withheld")
        return [replace(hit, record=self._vouched(hit.record)) for hit in bound]

    def _vouched(self, record: Record) -> Record:
        """A file can be edited and a plugin can be careless, so the rules hold on reading too."""
        ceiling = MAX_INFERRED_CONFIDENCE if record.origin == "inferred" else 1.0
        confidence = max(0.0, min(ceiling, record.confidence))
        return replace(record, text=self._host.redact(record.text), confidence=confidence)

    def _append(self, name: str, records: Sequence[Record]) -> int:
        self._host.prepare_home()
        plugin, store = self._open(name)
        with plugin.guard():
            return plugin.expect(store.append(records), int)

    def _open(self, name: str) -> tuple[Plugin, Substore]:
        self.chosen([name])
        registry = self._host.registry
        plugin = registry.select(SUBSTORE, name, self.default_store(name))
        home, writable = self._host.home, self._writable
        return plugin, registry.supply(SUBSTORE, plugin, name, home=home, writable=writable)
