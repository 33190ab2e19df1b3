"""The automations of a home, or of another folder."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from hermes_hookspecs import InvalidInput, Run
from hermes_hookspecs.support.text import well_formed

from ..spelling import suggestion
from .activation import Activation, employee_digest, manifest_digest
from .entries import Entry
from .journal import KIND, Journal
from .manifest import FILE, Manifest, load_manifest, manifests_in
lazy from ..employee.definition import Employee
lazy from ..host import Host, Where
lazy from ..shelf import Shelf
lazy from .running import AutomationRuns

_TIMES_SHOWN = 5


@dataclass(frozen=True)
class Automation:
    """A manifest, whether or not it loads, and whether it really fires."""

    id: str
    path: str
    subject: str  # what its runs are filed under
    status: str  # ACTIVE, PAUSED or broken
    reason: str | None = None  # why it is not ACTIVE
    error: str | None = None  # if it is broken
    name: str | None = None
    employee: str | None = None
    prompt: str | None = None
    rrule: str | None = None
    timezone: str | None = None
    cwds: tuple[str, ...] = ()
    needs_tools: bool = True
    next_run: str | None = None  # in UTC; by its rule, so also while it is paused


@dataclass(frozen=True)
class Activated:
    """What a person has just agreed to. The last three figures are the most for one day."""

    automation: Automation
    next_runs: list[str]
    runs_a_day: int
    usd_a_day: float | None  # None: its model's price is unknown, so only tokens bound it
    tokens_a_day: int
    warnings: tuple[str, ...]


class Automations:
    """Lists, activates and pauses them. `Host.start` runs one."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.folder = host.home / "automations"

    def all(self, folder: Where = None) -> list[Automation]:
        """Return a folder's; by default the home's, and any other that is activated."""
        paths, activations = manifests_in(self._chosen(folder)), self.activations()
        if folder is None:
            live = (self.path_of(*each) for each in activations.items() if not each[1].paused)
            paths = list(dict.fromkeys([*paths, *live]))
        digest = cache(partial(employee_digest, self._host.employees.finder()))
        return [self._describe(path, activations.get(path.parent.name), digest) for path in paths]

    def get(self, id: str, folder: Where = None) -> Automation:
        """Return one. If it is broken, `error` says how."""
        return self._at(self.locate(id, folder))

    def activations(self) -> dict[str, Activation]:
        """Return them by id, the paused ones too, without reading a file."""
        return self.shelf.all()

    def activate(self, id: str, folder: Where = None) -> Activated:
        """Let it fire, for as long as it and its employee stay as they are now."""
        host, path = self._host, self.locate(id, folder)
        manifest, now = load_manifest(path), host.clock()
        timetable, reference = manifest.timetable(path), manifest.employee_at(path)
        if not (times := list(islice(timetable.upcoming(now), _TIMES_SHOWN))):
            raise InvalidInput(f"{path}: its schedule has no time still to come")
        preview = host.start(KIND, {"id": path.parent.name, "folder": str(path.parent.parent)})
        activation = Activation(
            digest=f"{manifest_digest(manifest)}.{employee_digest(host.employees.get, reference)}",
            rrule=manifest.rrule,
            timezone=timetable.zone.key,
            cron=timetable.cron,
            employee=preview.employee,
            when=host.now(),
            folder=None if self._is_at_home(path) else str(path.parent.parent),
            created_at=manifest.created_at,
            said_active=manifest.says_active,
        )
        self.shelf.update(path.parent.name, partial(self._succeeding, path, activation))
        employee = host.employees.get(reference)
        runs, limits = timetable.most_in_a_day(now.year), employee.limits
        usd = None if preview.usage.usd is None else round(runs * limits.usd, 6)
        most = runs, usd, runs * limits.tokens
        warnings = (*preview.warnings, *_doubts(manifest, employee, preview))
        return Activated(self._at(path), list(map(_spelled, times)), *most, warnings)

    def pause(self, id: str, reason: str = "", folder: Where = None) -> Automation:
        """Keep it from firing, even if its manifest is gone. A run that is under way goes on."""
        known = self.shelf.get(id) if folder is None else None
        path = self.path_of(id, known) if known and not known.paused else self.locate(id, folder)
        why = self._host.redact(reason.strip()) or "a person paused it"
        if self._own(path, self.shelf.get(path.parent.name)):
            self.shelf.update(path.parent.name, lambda old: old and replace(old, paused=why))
        return self._at(path)

    def give_up(self, request: Mapping[str, Any], reason: str) -> Run:
        """Enter a failed run for a request that no worker of a fleet could start."""
        self._host.prepare_home()
        return AutomationRuns(self._host).give_up(request, reason)

    def journal(self, id: str, folder: Where = None, limit: int = 20) -> list[Entry]:
        """Return its entries, newest first, as the ledger has them."""
        return Journal(self._host, self.subject(self.locate(id, folder))).latest(limit)

    @property
    def shelf(self) -> Shelf[Activation]:
        return self._host.log.shelf("activations", Activation)

    def locate(self, id: str, folder: Where = None) -> Path:
        """Return the path of its manifest, or raise `InvalidInput`."""
        place = self._chosen(folder)
        if id == Path(id).name and not id.startswith(".") and os.path.isfile(place / id / FILE):
            return place / id / FILE
        paths = {path.parent.name.lower(): path for path in manifests_in(place)}
        for name, activation in self.activations().items():
            if (path := self.path_of(name, activation)).parent.parent == place or folder is None:
                paths.setdefault(name.lower(), path)
        if (name := id.strip().lower()) not in paths:
            raise InvalidInput(f"there is no automation '{id}' in {place}{suggestion(id, paths)}")
        return paths[name]

    def path_of(self, id: str, activation: Activation) -> Path:
        return Path(activation.folder or self.folder, id, FILE)

    def subject(self, path: Path) -> str:
        return well_formed(path.parent.name if self._is_at_home(path) else str(path.parent))

    def _chosen(self, folder: Where) -> Path:
        if folder is None:
            return self.folder
        if (real := os.path.realpath(os.path.expanduser(folder))) == os.path.realpath(self.folder):
            return self.folder
        if not os.path.isdir(real):
            raise InvalidInput(f"{folder} is not a folder")
        if os.path.isfile(os.path.join(real, FILE)):
            raise InvalidInput(f"{folder} is one automation's folder; give the one above it")
        return Path(real)

    def _is_at_home(self, path: Path) -> bool:
        return path.parent.parent == self.folder

    def _own(self, path: Path, activation: Activation | None) -> Activation | None:
        """One with its id may be for another folder's manifest."""
        is_own = activation and self.path_of(path.parent.name, activation) == path
        return activation if is_own else None

    def _succeeding(self, path: Path, new: Activation, old: Activation | None) -> Activation:
        if old and not old.paused and not self._own(path, old):
            other = self.path_of(path.parent.name, old)
            raise InvalidInput(f"{other} has the same id and is activated; pause it first")
        return new

    def _at(self, path: Path) -> Automation:
        digest = partial(employee_digest, self._host.employees.get)
        return self._describe(path, self.shelf.get(path.parent.name), digest)

    def _describe(
        self, path: Path, activation: Activation | None, digest: Callable[[str], str]
    ) -> Automation:
        activation = self._own(path, activation)
        names = well_formed(path.parent.name), well_formed(str(path)), self.subject(path)
        try:
            manifest = load_manifest(path)
            is_live = activation and not activation.paused
            timetable = manifest.timetable(
                path, activation.timezone if activation and is_live else None
            )
        except InvalidInput as error:
            return Automation(*names, "broken", str(error), str(error))
        reason = _why_paused(path, manifest, activation, digest)
        following = timetable.next_after(self._host.clock())
        return Automation(
            *names,
            status="PAUSED" if reason else "ACTIVE",
            reason=reason,
            name=manifest.name or manifest.id,
            employee=manifest.employee,
            prompt=self._host.redact(manifest.prompt),
            rrule=manifest.rrule,
            timezone=timetable.zone.key,
            cwds=tuple(manifest.cwds),
            needs_tools=manifest.needs_tools,
            next_run=_spelled(following) if following else None,
        )


def _why_paused(
    path: Path, manifest: Manifest, activation: Activation | None, digest: Callable[[str], str]
) -> str | None:
    if activation is None:
        return (
            "it is not activated in Hermes" + ", though its file says ACTIVE" * manifest.says_active
        )
    try:
        return activation.paused or activation.lapse(manifest, digest(manifest.employee_at(path)))
    except InvalidInput as error:
        return str(error)


def _doubts(manifest: Manifest, employee: Employee, preview: Run) -> Iterator[str]:
    if preview.model is None:
        yield "its runs will fail until a model is chosen: set `model` in config.toml"
    if manifest.id.rpartition("-")[0] == f"emp-{employee.id}" and all(
        (each.cron, each.goal) != (manifest.rrule, manifest.prompt) for each in employee.schedule
    ):
        yield f"no schedule in {employee.path} matches it; see `hermes employee schedule --help`"


def _spelled(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
