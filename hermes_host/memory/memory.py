"""Memory as the host vouches for it: substores store and search, the host stamps and filters."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from hermes_hookspecs import HermesError, InvalidInput, Origin, Record, Run
from hermes_hookspecs.support.text import excerpt

from ..names import plain_name
from ..plugins.plugin import SUBSTORE
from ..spelling import suggestion
from .bookkeeping import BOOKKEEPING, MEMORY_LOCK
from .stores import MAX_INFERRED_CONFIDENCE, Store, reported
lazy from ..host import Host, Warn
lazy from .forgetting import Forgetting, Forgotten
lazy from .search import Match, search

STANDARD_SUBSTORES = ("episodic", "semantic", "decision", "transcript")
MAX_TEXT_LENGTH = 1_000_000
EXCERPT_LENGTH = 500
_GOAL_LENGTH = 2_000


class Memory:
    """All substores of a home."""

    def __init__(self, host: Host, warn: Warn, *, writable: bool = True) -> None:
        self._host = host
        self._warn = warn
        self._writable = writable

    def read_only(self) -> Memory:
        """Return the same memory for a reader that must change nothing, not even an index."""
        return Memory(self._host, self._warn, writable=False)

    def agents(self) -> list[str]:
        """Return those who have records."""
        found: set[str] = set()
        for store in self._readable(self.substores()):
            with reported(store, self._warn):
                found.update(store.agents())
        return sorted(found)

    def substores(self) -> list[str]:
        """Return the standard substores, those with a table, and those that plugins add."""
        config, registry = self._host.config, self._host.registry
        kinds = (str(table.get("kind")).lower() for table in config.substores.values())
        stores = {"jsonl", config.substore.lower(), *kinds}
        named = {*config.substores, *registry.names(SUBSTORE)} - stores - {BOOKKEEPING}
        added = (name for name in sorted(named) if not registry.is_storage(name))
        return list(dict.fromkeys([*STANDARD_SUBSTORES, *added]))

    def chosen(self, names: Sequence[str]) -> list[str]:
        """Return these substores, or all for none. Raise `InvalidInput` for an unknown one."""
        are_standard = names and {*names} <= {*STANDARD_SUBSTORES}  # then no plugin need be asked
        known = list(STANDARD_SUBSTORES) if are_standard else self.substores()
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
        self.store(substore).append([record])
        return record

    def write_back(self, run: Run) -> None:
        """Note that a turn happened: its goal, its status and an excerpt. Never a lesson."""
        goal = run.goal if len(run.goal) <= _GOAL_LENGTH else _start(run.goal, _GOAL_LENGTH)
        answer = _start(run.answer or "", EXCERPT_LENGTH)
        text = f"Status: {run.status}\nGoal: {goal}\nAnswer: {answer}"
        self._remember(run, text, "observed", 1.0)

    def keep_lesson(self, run: Run, task: str) -> None:
        """Store what a turn concluded from a failure, as its model's opinion."""
        lesson = _start(run.answer or "", _GOAL_LENGTH)
        text = f"Lesson: {lesson}\nTask: {_start(task, EXCERPT_LENGTH)}"
        self._remember(run, text, "inferred", MAX_INFERRED_CONFIDENCE)

    def _remember(self, run: Run, text: str, origin: Origin, confidence: float) -> None:
        links = (f"run:{run.id}", f"model:{run.model}")
        record_id = f"run-{run.id}"
        record = Record(
            record_id, run.employee, "episodic", run.ended, text, origin, confidence, links
        )
        try:
            self.store("episodic").append([record])
        except HermesError as error:
            self._warn(f"this turn was not written to memory: {error}")

    def newest(
        self,
        substore: str | None = None,
        *,
        agent: str | None = None,
        limit: int = 20,
        before: Mapping[str, str] = {},
    ) -> list[Record]:
        """Return the latest records of one substore, or of all.

        For a later page, `before` maps each substore to the id of its last record so far.
        """
        agents = None if agent is None else [plain_name(agent)]
        stores = map(self.store, self.chosen([substore] if substore else []))
        records = [*each.newest(agents, limit, before.get(each.name)) for each in stores]
        records.sort(key=lambda record: (record.at or "").removesuffix("Z"), reverse=True)
        return records[:limit]

    def search(
        self, query: str, agents: Sequence[str], substores: Sequence[str], limit: int, **how: Any
    ) -> list[Match]:
        """Return the best matches. A substore that cannot be read is reported, and passed over."""
        agents = [plain_name(agent) for agent in agents]
        stores = self._readable(substores if agents else ())
        return search(stores, self._host.redact(query), agents, limit, self._warn, **how)

    def around(
        self, record_id: str, agents: Sequence[str], substores: Sequence[str], distance: int
    ) -> list[Record]:
        """Return a record of these agents' amid its conversation, or nothing if there is none."""
        found = (store.around(record_id, agents, distance) for store in self._readable(substores))
        return next(filter(None, found), [])

    def show(self, record_id: str, *, around: int = 2) -> list[Record]:
        """Return a record, with the messages on either side of it or of the one that it quotes."""
        found = [*store.get([record_id]) for store in self._readable(self.substores())]
        if not found:
            raise InvalidInput(f"there is no record '{record_id}'; see `hermes memory search`")
        record = found[0]
        if record.origin == "inferred" and (quoted := record.associated("from")):
            return [record, *self.around(quoted, [record.agent], ["transcript"], around)]
        return self.around(record.id, [record.agent], [record.substore], around)

    def forget(
        self,
        ids: Sequence[str] = (),
        *,
        session: str | None = None,
        agent: str | None = None,
        write: bool = False,
    ) -> Forgotten:
        """Preview the removal of some records, a session or an agent's; with `write`, do it."""
        if bool(ids) == (session is not None or agent is not None):
            raise InvalidInput("name what to forget: either ids, or --session, or --agent")
        agent = None if agent is None else plain_name(agent)
        if write:
            self._host.prepare_home()
        with self._host.log.hold(MEMORY_LOCK) if write else nullcontext():
            forgetting = Forgetting(self._host, write=write)
            return forgetting.run([ids] if isinstance(ids, str) else ids, session, agent)

    def fault_of(self, substore: str) -> str | None:
        """Say why the substore's plugin cannot serve it, without reading a record."""
        try:
            self.store(substore)
        except HermesError as error:
            return str(error)
        return None

    def store(self, substore: str, *, writable: bool = True) -> Store:
        (name,) = self.chosen([substore])
        return Store(self._host, name, self._warn, writable=writable and self._writable)

    def _readable(self, substores: Sequence[str]) -> list[Store]:
        stores = []
        for name in substores:
            try:
                stores.append(self.store(name))
            except HermesError as error:
                self._warn(f"the substore '{name}' was not searched: {error}")
        return stores


def _start(text: str, length: int) -> str:
    """Cut between words, since `forget` would not know half of one."""
    line = excerpt(text, length)
    return line if line == excerpt(text, length + 1) else re.sub(r"\w{1,64}…$", "…", line)
