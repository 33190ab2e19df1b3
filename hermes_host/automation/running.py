"""An automation, as a kind of job: one turn that nobody watches, and an entry in a journal."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hermes_hookspecs import (
    Busy,
    Description,
    Ending,
    Event,
    HermesError,
    InvalidInput,
    Run,
    Terms,
    TurnStarted,
    Unavailable,
    Usage,
)

from ..employee.definition import Limits
from ..jobs.kind import Launch, Request
from ..jobs.turns import Turns
from ..turn.budget import Budget
from ..turn.order import Audience, Order, make_order, new_run_id, order_to_go_on
from ..turn.recorder import Recorder
from ..validation import Table, validate
from ..workspace import existing_folder
from .activation import employee_digest
from .entries import Entry, show_journal
from .journal import KIND, Journal
from .manifest import Manifest, load_manifest

ENTRIES_SHOWN = 5


class AutomationRequest(Table):
    id: str
    folder: str | None = None
    scheduled: bool = False  # a scheduler asks, so it must be activated as it is
    employee: str | None = None  # by hand, these three take the place of what is written
    workspace: str | None = None
    model: str | None = None


@dataclass(frozen=True)
class _Task:
    manifest: Manifest
    subject: str
    employee: str
    workspace: str
    model: str | None = None
    scheduled: bool = False


class AutomationRuns(Turns):
    def order(self, request: Request) -> Order:
        task = self._task(request)
        return self._order(task, Journal(self.host, task.subject).latest(ENTRIES_SHOWN))

    def start(self, request: Request, launch: Launch) -> Run:
        task = self._task(request)

        def work(launch: Launch, latest: list[Entry]) -> Run:
            if task.scheduled:
                self._refuse_if_undecided(task.subject)
            try:
                return self._take(self._order(task, latest), launch)
            except HermesError as error:
                is_heard = isinstance(error, Busy) or launch.terms.queued  # a fleet asks elsewhere
                if is_heard or self.host.log.find(launch.run_id):
                    raise
                began = task.subject, task.employee, task.manifest.prompt, task.workspace
                return self._failed(launch, str(error), *began)

        return self._entered(task.subject, launch, work)

    def go_on(self, run: Run, launch: Launch) -> Run:
        assert run.subject
        order = self._guarded(order_to_go_on(self.host, run, launch.decision), run.subject)
        return self._entered(run.subject, launch, lambda launch, _: self._take(order, launch))

    def give_up(self, request: Request, reason: str) -> Run:
        """This needs no more of its files than a machine that could not run it has."""
        automations = self.host.automations
        asked = validate(AutomationRequest, dict(request), Path("the request"))
        found = automations.get(asked.id, asked.folder)
        known = automations.shelf.get(found.id)
        employee = asked.employee or found.employee or (known.employee if known else "host")
        launch = Launch(new_run_id(), Audience(), Terms())
        run = self._failed(launch, reason, found.subject, employee, found.prompt or found.id)
        with suppress(HermesError):  # a machine that has its folder will catch up
            journal = Journal(self.host, found.subject)
            journal.catch_up(journal.latest(ENTRIES_SHOWN))
        return run

    def describe(self, run: Run) -> Description:
        return Description({"automation": run.subject or ""})

    def _task(self, request: Request) -> _Task:
        asked = validate(AutomationRequest, dict(request), Path("the request"))
        if asked.scheduled:
            return self._activated(asked)
        path = self.host.automations.locate(asked.id, asked.folder)
        manifest = load_manifest(path)
        manifest.timetable(path, "UTC")  # what is listed as broken does not run
        if asked.employee:  # a slip on the command line is no failure of the automation's
            self.host.employees.get(asked.employee)
        employee = asked.employee or manifest.employee_at(path)
        workspace = (
            existing_folder(asked.workspace) if asked.workspace else manifest.workspace_at(path)
        )
        subject = self.host.automations.subject(path)
        return _Task(manifest, subject, employee, str(workspace), asked.model)

    def _activated(self, asked: AutomationRequest) -> _Task:
        automations = self.host.automations
        if asked.employee or asked.workspace or asked.model:
            raise InvalidInput("a scheduled run takes no other employee, workspace or model")
        if (activation := automations.shelf.get(asked.id)) is None or activation.paused:
            why = activation.paused if activation else "it is not activated"
            raise InvalidInput(f"the automation '{asked.id}' is paused: {why}")
        path = automations.path_of(asked.id, activation)
        try:
            if asked.folder and automations.locate(asked.id, asked.folder) != path:
                raise InvalidInput(f"the one that is activated is {path}")
            manifest = load_manifest(path)
            employee, workspace = manifest.employee_at(path), manifest.workspace_at(path)
            if lapse := activation.lapse(
                manifest, employee_digest(self.host.employees.get, employee)
            ):
                raise InvalidInput(lapse)
            existing_folder(workspace)
        except InvalidInput as error:
            raise Unavailable(f"this machine cannot run '{asked.id}': {error}") from error
        return _Task(manifest, automations.subject(path), employee, workspace, scheduled=True)

    def _order(self, task: _Task, latest: list[Entry]) -> Order:
        order = make_order(
            self.host, task.employee, task.manifest.prompt, task.model, task.workspace
        )
        terms = replace(order.terms, needs_tools=task.manifest.needs_tools)
        notes = self.host.redact(Journal(self.host, task.subject).notes())
        order = replace(order, terms=terms, notes=show_journal(notes, latest[::-1]))
        return self._guarded(order, task.subject)

    def _guarded(self, order: Order, subject: str) -> Order:
        """Its manifest and journal may lie in its workspace, and are not its own to write."""
        order.workspace.protected.append(Journal(self.host, subject).path.parent.resolve())
        return replace(order, kind=KIND, subject=subject)

    def _refuse_if_undecided(self, subject: str) -> None:
        for status in ("waiting", "queued"):
            for run in self.host.log.newest(None, 1, status=status, kind=KIND, subject=subject):
                raise Busy(f"run {run.id} of '{subject}' is still {status}")

    def _entered(
        self, subject: str, launch: Launch, work: Callable[[Launch, list[Entry]], Run]
    ) -> Run:
        """Work alone, and keep the journal. A journal that cannot be written costs no run."""
        journal, log = Journal(self.host, subject), self.host.log
        self.host.prepare_home()
        with ExitStack() as alone:
            try:
                alone.enter_context(log.hold(f"{KIND} {subject}"))
            except Busy:
                raise Busy(f"the automation '{subject}' is running already") from None
            latest = journal.latest(ENTRIES_SHOWN)
            with suppress(HermesError):  # `enter` will meet the same fault
                journal.catch_up(latest)
            try:
                run = work(_entering(journal, launch), latest)
            except KeyboardInterrupt:
                with suppress(HermesError):
                    journal.enter(log.get(launch.run_id))
                raise
            try:
                journal.enter(run)
            except HermesError as error:
                return replace(run, warnings=(*run.warnings, f"the journal lacks it: {error}"))
        return run

    def _failed(
        self, launch: Launch, reason: str, subject: str, employee: str, goal: str, folder: str = ""
    ) -> Run:
        """Store what kept a turn from starting, as nobody is there to read an error."""
        host, employee = self.host, Path(employee).name.lower().removesuffix(".toml")
        opening = Run("", employee, host.redact(goal), "running", host.now())
        budget = Budget(Limits.model_construct())
        recorder = Recorder(host, launch.run_id, launch.audience.on_event, budget)
        with host.log.hold(launch.run_id):
            recorder.start(
                replace(
                    opening,
                    kind=KIND,
                    subject=subject,
                    workspace=folder,
                    parent=launch.parent.run_id if launch.parent else None,
                    terms=launch.terms,
                    usage=Usage(usd=0.0),
                )
            )
            recorder.end(Ending("failed", reason))
            return recorder.finish()


def _entering(journal: Journal, launch: Launch) -> Launch:
    """A run is entered as it begins, since a killed process can enter nothing."""

    def on_event(event: Event) -> None:
        if isinstance(event, TurnStarted) and event.run.id == launch.run_id:
            with suppress(HermesError):  # its last entry will meet the same fault
                journal.enter(event.run)
        if launch.audience.on_event:
            launch.audience.on_event(event)

    return replace(launch, audience=replace(launch.audience, on_event=on_event))
