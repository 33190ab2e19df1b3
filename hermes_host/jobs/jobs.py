"""The one way to every kind of work, for commands, fleets and pages that know none of them."""

import re
from dataclasses import replace
from typing import Any

from hermes_hookspecs import Brief, Ceiling, Decision, Description, InvalidInput, Place, Run, Terms

from ..plugins.plugin import JOB
from ..turn.order import Audience, new_run_id
from .kind import Kind, Launch, Request
lazy from ..automation.running import AutomationRuns
lazy from ..host import Host
lazy from ..sandbox.shell import sandbox_for
lazy from ..turn.stopping import stop_run
lazy from .plugged import plugged
lazy from .turns import Turns


class Jobs:
    """Turns, automations, and the kinds that plugins add."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def kinds(self) -> list[str]:
        return list(dict.fromkeys(["turn", "automation", *self._host.registry.names(JOB)]))

    def plan(self, kind: str, request: Request) -> Brief:
        """Check a request, and say whose it is and the most that it can spend."""
        return self.kind(kind).plan(request)

    def start(
        self, kind: str, request: Request, run_id: str | None, terms: Terms, **audience: Any
    ) -> Run:
        if run_id is not None and not re.fullmatch(r"[0-9a-f]{12,40}", run_id):
            raise InvalidInput(f"'{run_id}' cannot be a run's id: use 12 to 40 hex digits")
        launch = Launch(run_id or new_run_id(), Audience(**audience), terms)
        return self.kind(kind).start(request, launch)

    def resume(
        self,
        run_id: str,
        *,
        ceiling: Ceiling | None = None,
        changes: Request | None = None,
        **audience: Any,
    ) -> Run:
        """Take up a run that is queued, failed, ran out or was cut short, or a job left undone.

        Finished calls are not repeated. `ceiling` replaces the one that it has.
        """
        run = self._host.log.get(run_id)
        if run.parent:
            raise InvalidInput(f"run {run.id} works for run {run.parent}; resume that one")
        if run.status not in ("queued", "stopped", "blocked", "failed"):
            hint = "; approve or deny it" * (run.status == "waiting")
            raise InvalidInput(f"run {run.id} cannot be resumed: it is {run.status}{hint}")
        terms = replace(run.terms, ceiling=ceiling or run.terms.ceiling)
        launch = Launch(run.id, Audience(**audience), terms, None, run.decision, changes or {})
        return self.kind(run.kind).go_on(run, launch)

    def decide(
        self,
        run_id: str,
        approved: bool,
        reason: str,
        call: int | None = None,
        state: str | None = None,
        **audience: Any,
    ) -> Run:
        """Wake the whole tree of a waiting run, or leave that to the fleet that runs it."""
        root, decision = self._decision(run_id, call, approved, self._host.redact(reason))
        if state not in (None, decision.pending.state):
            raise InvalidInput(f"what run {root.id} waits for has changed since it was shown")
        if not root.terms.queued:
            launch = Launch(root.id, Audience(**audience), root.terms, decision=decision)
            return self.kind(root.kind).go_on(root, launch)
        why = f"it is {'approved' if approved else 'denied'}, and a fleet's worker will go on"
        queued = replace(root, status="queued", reason=why, pending=None, decision=decision)
        if not self._host.log.swap(root, queued):
            raise InvalidInput(f"someone else has just decided; see `hermes log show {root.id}`")
        return queued

    def stop(self, run_id: str) -> Run:
        """End a run, in whichever process it is. If it takes long, it is returned as `running`."""
        return stop_run(self._host, run_id)

    def describe(self, run: Run) -> Description:
        """Return the run's facts and timeline, as its kind tells them."""
        return Description() if run.kind == "distill" else self.kind(run.kind).describe(run)

    def sandbox(self, place: Place) -> str:
        """Name the sandbox that would run commands there, or raise `Unavailable` with the fix."""
        return sandbox_for(self._host, place)[0].name

    def kind(self, name: str) -> Kind:
        match name := name.lower():
            case "turn":
                return Turns(self._host)
            case "automation":
                return AutomationRuns(self._host)
            case "distill":  # it is in the log only for what it spent
                raise InvalidInput("distilling begins, and goes on, with `hermes import --distill`")
        return plugged(self._host, name)

    def _decision(
        self, run_id: str, call: int | None, approved: bool, reason: str
    ) -> tuple[Run, Decision]:
        log = self._host.log
        run = log.get(run_id)
        if (pending := run.pending) is None:
            raise InvalidInput(f"run {run.id} does not wait for a decision: it is {run.status}")
        # Each run counts its own calls, so a parent's id and a number could name two children's.
        if call is not None and (run.id, call) != (pending.run, pending.number):
            waits = f"that is call {pending.number} of run {pending.run}"
            raise InvalidInput(f"call {call} is not the one that waits: {waits}")
        path = [run if pending.run == run.id else log.get(pending.run)]
        while parent := path[-1].parent:
            path.append(run if parent == run.id else log.get(parent))
        if (root := path[-1]).status != "waiting":
            raise InvalidInput(
                f"run {root.id}, which it works for, is busy; decide once that waits"
            )
        return root, Decision(pending, approved, reason, tuple(each.id for each in path))
