"""The life of a job whose kind a plugin supplies. The host stores it, and vouches for its end."""

from dataclasses import dataclass, replace

from hermes_hookspecs import (
    Brief,
    Description,
    Ending,
    HermesError,
    JobKind,
    Run,
    Usage,
)

from ..employee.definition import Limits
from ..plugins.plugin import JOB, BrokenPlugin, Plugin
from ..turn.budget import Budget
from ..turn.recorder import Recorder
from ..turn.stopping import heeding_stop
from ..turn.work import INTERRUPTED
from .calls import OneCall
from .desk import VERIFY, HostDesk
from .kind import Launch, Request
lazy from ..host import Host

_ENDS = ("ok", "done", "unverified", "blocked", "waiting", "stopped", "failed")


def plugged(host: Host, name: str) -> Plugged:
    if name == "call":
        return Plugged(host, Plugin(JOB, name, object, lambda field: "hermes-host"), OneCall(host))
    plugin = host.registry.select(JOB, name)
    return Plugged(host, plugin, host.registry.supply(JOB, plugin, name, host=host))


@dataclass(frozen=True)
class Plugged:
    host: Host
    plugin: Plugin
    supplied: JobKind

    def plan(self, request: Request) -> Brief:
        with self.plugin.guard():
            brief = self.plugin.expect(self.supplied.plan(request), Brief)
        Limits.within(brief.ceiling)  # no job is without finite limits
        redact = self.host.redact
        return replace(brief, goal=redact(brief.goal), state=redact.within(brief.state))

    def preview(self, request: Request) -> Run:
        brief = self.plan(request)
        run = Run("", brief.employee, brief.goal, "preview", self.host.now(), usage=Usage(usd=0.0))
        return replace(
            run,
            kind=self.plugin.name,
            subject=brief.subject,
            workspace=brief.workspace,
            terms=replace(run.terms, ceiling=brief.ceiling),
            state=brief.state,
            warnings=tuple(map(self.host.redact, brief.warnings)),
        )

    def start(self, request: Request, launch: Launch) -> Run:
        run = self.preview(request)
        terms = replace(launch.terms, ceiling=launch.terms.ceiling or run.terms.ceiling)
        parent = launch.parent.run_id if launch.parent else None
        return self.go_on(replace(run, parent=parent), replace(launch, terms=terms))

    def go_on(self, run: Run, launch: Launch) -> Run:
        host, parent = self.host, launch.parent.budget if launch.parent else None
        assert launch.terms.ceiling
        limits = Limits.within(launch.terms.ceiling)
        budget = Budget(limits, parent, "{} = {:.10g}", launch.audience.stop)
        budget.go_on_from(run.spent, run.usage)
        recorder = Recorder(host, launch.run_id, launch.audience.on_event, budget)
        host.prepare_home()
        with host.log.hold(launch.run_id), heeding_stop(host, launch.run_id, budget):
            if run.status == "preview":
                recorder.start(replace(run, terms=launch.terms))
            else:
                recorder.take_up(run, launch.terms)
            ending = Ending("stopped", INTERRUPTED)
            try:
                with HostDesk(host, launch, recorder, budget) as desk, self.plugin.guard():
                    ending = self.plugin.expect(self.supplied.work(desk), Ending)
                ending = self._vouched(ending, recorder.run, budget.halted)
            except HermesError as error:
                ending = self._vouched(Ending("failed", str(error)), recorder.run, budget.halted)
            finally:  # Ctrl-C is recorded too, and then goes on its way
                budget.halt(INTERRUPTED)
                recorder.end(ending)
                run = recorder.finish()
        return run

    def describe(self, run: Run) -> Description:
        with self.plugin.guard():
            return self.plugin.expect(self.supplied.describe(run), Description)

    def _vouched(self, ending: Ending, run: Run, halted: str | None) -> Ending:
        """A job is done when its check passes, never because anyone says so."""
        if halted and ending.status not in ("ok", "done", "waiting"):
            return Ending("stopped", halted)
        if ending.status not in _ENDS or (ending.status == "waiting") != bool(ending.pending):
            raise BrokenPlugin(self.plugin, f"a job cannot end so, as {ending.status}")
        checks = [receipt for receipt in run.receipts if receipt.tool == VERIFY]
        if ending.status == "done" and not (checks and checks[-1].exit_code == 0):
            return replace(ending, status="unverified", reason="its check has not passed")
        return ending
