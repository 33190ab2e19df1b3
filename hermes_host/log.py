"""The ledger, as the host reads and writes it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from hermes_hookspecs import InvalidInput, Receipt, Run

from .plugins.plugin import LEDGER

if TYPE_CHECKING:
    from .host import Host

_RECENT = 200


class Log:
    """Past and running turns."""

    def __init__(self, host: Host) -> None:
        name = host.config.ledger.lower()
        self._warn = host.warn
        self._plugin = host.registry.select(LEDGER, name)
        self._ledger = host.registry.supply(LEDGER, self._plugin, name, home=host.home)

    def newest(self, employee: str | None = None, limit: int = 20) -> list[Run]:
        """Return runs, the last begun first."""
        employee = employee and employee.lower()
        with self._plugin.guard():
            runs = [self._settled(run) for run in self._ledger.newest(employee, limit)]
        return [run for run in runs if employee in (None, run.employee)]

    def get(self, run_id: str, employee: str | None = None) -> Run:
        """Return one run. The id "last" means `employee`'s newest, or the last root."""
        run_id = run_id.strip().lower()
        with self._plugin.guard():
            found = self.newest(employee, 1) if run_id == "last" else [self._ledger.get(run_id)]
            if found == [None] and len(run_id) >= 4:  # as with commits, the start will do
                recent = self.newest(employee, _RECENT)
                found = [run for run in recent if run.id.startswith(run_id)]
            if len(found) != 1 or found[0] is None:
                raise InvalidInput(f"there is no run '{run_id}'; see `hermes log list`")
            run = self._settled(found[0])
        is_delegated = run_id == "last" and employee is None and run.parent
        return self._root(run) if is_delegated else run

    def tree(self, run: Run) -> list[tuple[int, Run]]:
        """Return the whole tree that the run belongs to, from its root down, with depths."""
        return list(self._below(self._root(run), 0))

    def _root(self, run: Run) -> Run:
        while run.parent:
            run = self.get(run.parent)
        return run

    def _below(self, run: Run, depth: int) -> Iterator[tuple[int, Run]]:
        yield depth, run
        for receipt in run.receipts:
            with self._plugin.guard():  # a delegate that could not start has no run
                child = self._ledger.get(receipt.run) if receipt.run else None
                child = child and self._settled(child)
            if child:
                yield from self._below(child, depth + 1)

    def scan(self) -> Iterator[Run]:
        """Yield every run, the first begun first."""
        with self._plugin.guard():
            for run in self._ledger.scan():
                yield self._settled(run)

    def _settled(self, stored: object) -> Run:
        """A killed process cannot record its own end, so a reader works it out."""
        run = self._plugin.expect(stored, Run)
        if (reason := self._abandoned(run)) is None:
            return run
        if (again := self._plugin.expect(self._ledger.get(run.id), Run)) != run:
            return self._settled(again)  # it has just moved on
        return replace(run, status="stopped", reason=reason, pending=None, pause=None)

    def _abandoned(self, run: Run) -> str | None:
        if run.status == "running" and not self._ledger.is_held(run.id):
            return "its process ended before the turn did"
        parent = self._ledger.get(run.parent) if run.status == "waiting" and run.parent else None
        if parent and self._settled(parent).status not in ("running", "waiting"):
            return "the turn that it works for ended while it waited"
        return None

    def save(self, run: Run) -> None:
        with self._plugin.guard():
            self._ledger.save(run)

    def swap(self, old: Run, new: Run) -> bool:
        with self._plugin.guard():
            return self._plugin.expect(self._ledger.swap(old, new), bool)

    def save_receipt(self, run_id: str, receipt: Receipt) -> None:
        with self._plugin.guard():
            self._ledger.save_receipt(run_id, receipt)

    def replace(self, run: Run) -> None:
        """Store a run again, with its receipts."""
        for receipt in run.receipts:
            self.save_receipt(run.id, receipt)
        self.save(run)

    def purge(self) -> None:
        with self._plugin.guard():
            self._ledger.purge()

    def hold(self, run_id: str) -> AbstractContextManager[object]:
        return self._plugin.entered(lambda: self._ledger.hold(run_id), self._warn)
