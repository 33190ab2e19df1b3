"""The ledger, as the host reads and writes it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from hermes_hookspecs import Claim, InvalidInput, Receipt, Run, Selection, Spending

from .plugins.plugin import LEDGER
from .shelf import Shelf
lazy from .host import Host
lazy from .turn.claims import Evidence
lazy from .turn.prompt import split_prompt

_RECENT = 200


class Log:
    """Past and running work."""

    def __init__(self, host: Host) -> None:
        name = host.config.ledger.lower()
        self._host = host
        self._plugin = host.registry.select(LEDGER, name)
        self._ledger = host.registry.supply(LEDGER, self._plugin, name, home=host.home)

    def newest(self, employee: str | None = None, limit: int = 20, **which: Any) -> list[Run]:
        """Return runs, the last begun first. `which` takes the other fields of `Selection`."""
        selection = Selection(employee and employee.lower(), **which)
        stored = [selection]
        if selection.status == "stopped":  # one that was killed is stored as running
            stored.append(replace(selection, status="running"))
        with self._plugin.guard():
            found = [self._ledger.newest(each, limit) for each in stored]
            runs = [self._settled(run) for each in found for run in each]
        if len(stored) > 1:
            runs.sort(key=lambda run: run.started, reverse=True)
        return list(filter(selection.admits, runs))[:limit]

    def spending(self, since: str) -> list[Spending]:
        """Return what each employee's runs cost on each day, from one such as "2030-01-31" on."""
        with self._plugin.guard():
            return [self._plugin.expect(each, Spending) for each in self._ledger.spending(since)]

    def find(self, run_id: str) -> Run | None:
        """Return the run with exactly this id, if there is one."""
        with self._plugin.guard():
            run = self._ledger.get(run_id)
            return run and self._settled(run)

    def get(self, run_id: str, employee: str | None = None) -> Run:
        """Return one run. The id "last" means `employee`'s newest, or the last root."""
        run_id = run_id.strip().lower()
        if run_id == "last":
            found = self.newest(employee, 1, roots=employee is None)
        elif run := self.find(run_id):
            return run
        else:  # as with commits, the start will do
            recent = self.newest(employee, _RECENT, receipts=False) if len(run_id) >= 4 else []
            found = [self.get(run.id) for run in recent if run.id.startswith(run_id)]
        if len(found) != 1:
            raise InvalidInput(f"there is no run '{run_id}'; see `hermes log list`")
        return found[0]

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
            if child := receipt.run and self.find(receipt.run):  # one that could not start has none
                yield from self._below(child, depth + 1)

    def mentions(self, run: Run) -> list[tuple[int, int, Claim]]:
        """Return where the run's claims start and end in its answer, each time that they occur."""
        return Evidence(Path(run.workspace)).locate(run.answer or "", run.claims)

    def sections(self, run: Run) -> dict[str, str]:
        """Return the text of the run's prompt, part by part."""
        return split_prompt(run)

    def scan(self, wanted: Callable[[Run], bool] = bool) -> Iterator[Run]:
        """Yield every run that is `wanted` as it is stored, the first begun first."""
        with self._plugin.guard():
            for run in filter(wanted, self._ledger.scan()):
                yield self._settled(run)

    def _settled(self, stored: object) -> Run:
        """A killed process cannot record its own end, so a reader works it out."""
        run = self._plugin.expect(stored, Run)
        if (ended := self._abandoned(run)) is None:
            return run
        again = self._plugin.expect(self._ledger.get(run.id), Run)
        has_moved_on = replace(again, receipts=run.receipts) != run
        return self._settled(again) if has_moved_on else ended

    def _abandoned(self, run: Run) -> Run | None:
        if run.status == "running" and not self._ledger.is_held(run.id):
            return _killed(run)
        parent = self._ledger.get(run.parent) if run.status == "waiting" and run.parent else None
        if parent and self._settled(parent).status not in ("running", "waiting", "queued"):
            reason = "the run that it works for ended while it waited"
            return replace(run, status="stopped", reason=reason, pending=None, pause=None)
        return None

    def save(self, run: Run) -> None:
        with self._plugin.guard():
            self._ledger.save(run)

    def swap(self, old: Run, new: Run) -> bool:
        with self._plugin.guard():
            if old.interrupted and (stored := self._ledger.get(old.id)) and _killed(stored) == old:
                old = stored
            return self._plugin.expect(self._ledger.swap(old, new), bool)

    def save_receipt(self, run_id: str, receipt: Receipt) -> None:
        with self._plugin.guard():
            self._ledger.save_receipt(run_id, receipt)

    def replace(self, run: Run) -> None:
        """Store a run again, with its receipts."""
        for receipt in run.receipts:
            self.save_receipt(run.id, receipt)
        self.save(run)

    def revise(self, run_id: str, change: Callable[[Run], Run]) -> Run:
        """Store what `change` makes of a run, or raise `Busy`: its own process would undo that."""
        with self.hold(run_id):
            run = self.get(run_id)
            self.replace(run := change(_killed(run) if run.status == "running" else run))
        return run

    def purge(self) -> None:
        with self._plugin.guard():
            self._ledger.purge()

    def hold(self, name: str) -> AbstractContextManager[object]:
        """Take a name until the block ends or the process dies, or raise `Busy`."""
        return self._plugin.entered(lambda: self._ledger.hold(name), self._host.warn)

    def is_held(self, name: str) -> bool:
        with self._plugin.guard():
            return self._plugin.expect(self._ledger.is_held(name), bool)

    def shelf[T](self, name: str, holds: type[T]) -> Shelf[T]:
        """Return a place for small values that all who share the ledger see."""
        return Shelf(name, holds, self._ledger, self._plugin, self._host.prepare_home)


def _killed(run: Run) -> Run:
    reason = "its process ended before it did"
    return replace(run, status="stopped", reason=reason, interrupted=True)
