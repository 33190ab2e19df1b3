"""An online turn, from top to bottom."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from hermes_hookspecs import HermesError, InvalidInput, Pause, Run

from ..memory.memory import Memory
from .budget import INTERRUPTED, Budget
from .claims import Evidence
from .delegation import Delegation
from .loop import Ending, Loop
from .models import Model, available_models, first_model
from .order import Audience, Order, Parent
from .permissions import Approvals
from .plan import Plan, make_plan
from .preview import misfit, opening_run
from .recorder import Recorder
from .toolbox import Toolbox
from .work import Crew

if TYPE_CHECKING:
    from ..host import Host


def take_turn(host: Host, audience: Audience, order: Order) -> Run:
    """Choose a model, plan, loop, judge the answer and write back."""
    recorder = Recorder(host, order.run_id, audience.on_event)
    budget = Budget(order.employee.limits, order.parent.budget if order.parent else None)
    host.prepare_home()
    models = available_models(host, order.models, recorder.warn, remember=True)
    model = first_model(host, models, recorder.warnings)

    with host.log.hold(order.run_id), ExitStack() as online:
        plan = make_plan(host, order, recorder.warn, online)
        _start(host, order, plan, model, recorder, budget)
        toolbox = _toolbox(host, audience, order, plan, recorder, budget)
        loop = Loop(plan, model, models, budget, toolbox, recorder, audience.on_text)
        ending = Ending("stopped", INTERRUPTED)
        try:
            ending = loop.run()
        except HermesError as error:
            ending = Ending("failed", str(error))
        finally:  # Ctrl-C is recorded too, and then goes on its way
            budget.interrupted = True  # for any delegate that is still at work
            online.close()  # now, so that a connector's trouble in closing is recorded
            usage = budget.usage if budget.spent.steps else recorder.run.usage
            recorder.run = _judged(host, replace(recorder.run, usage=usage), ending, plan.evidence)
            if ending.pending:
                opening, messages = plan.conversation.stored(host.redact)
                pause = Pause(opening, messages, budget.spent, order.memory_write)
                recorder.run = replace(recorder.run, pending=ending.pending, pause=pause)
            if (
                ending.answer
                and order.memory_write
                and "episodic" in order.employee.memory.substores
            ):
                Memory(host, recorder.warn).write_back(recorder.run)
            run = recorder.finish()
    return run


def _start(
    host: Host, order: Order, plan: Plan, model: Model, recorder: Recorder, budget: Budget
) -> None:
    """Whatever this raises, nothing has been spent, and a waiting run still waits."""
    if fault := misfit(plan, model):
        raise InvalidInput(fault)
    waiting, decision = order.waiting, order.decision
    if not (waiting and waiting.pause and decision):
        return recorder.start(opening_run(host, order, plan, model.name, model.facts))
    if decision.pending.run == waiting.id:
        if decision.pending != waiting.pending:
            raise InvalidInput(f"that call of run {waiting.id} has been decided already")
        if decision.approved and all(tool.name != decision.pending.tool for tool in plan.tools):
            why = "; ".join(recorder.warnings) or "its employee may no longer use it"
            raise HermesError(f"{decision.pending.tool} cannot run, so the run still waits: {why}")
    budget.go_on_from(waiting.pause.spent, waiting.usage)
    return recorder.take_up(waiting)


def _toolbox(
    host: Host, audience: Audience, order: Order, plan: Plan, recorder: Recorder, budget: Budget
) -> Toolbox:
    as_parent = Parent(order.run_id, order.employees, budget, plan.evidence)
    crew = Crew(budget)
    relay = partial(crew.relay, audience.on_ask) if audience.on_ask else None
    delegates_turn = partial(take_turn, host, replace(audience, on_text=None, on_ask=relay))
    delegation = Delegation(host, order, as_parent, recorder, delegates_turn)
    approvals = Approvals(host, order, audience, budget)
    return Toolbox(plan.tools, approvals, delegation, recorder, budget, crew, host.redact)


def _judged(host: Host, run: Run, ending: Ending, evidence: Evidence) -> Run:
    """A turn is `ok` only if the evidence bears its answer out."""
    answer = ending.answer and host.redact(ending.answer)
    claims = evidence.check(answer) if answer else ()
    unsupported = tuple(claim.text for claim in claims if claim.source is None)
    doubts = []
    if run.receipts and (last := run.receipts[-1]).status != "ok":
        outcome = "failed" if last.status == "failed" else "was denied"
        doubts.append(f"its last tool call ({last.tool}) {outcome}")
    exit_codes = [each.exit_code for each in run.receipts if each.exit_code is not None]
    if exit_codes and exit_codes[-1] != 0:
        doubts.append(f"its last command exited with {exit_codes[-1]}")
    if unsupported:
        doubts.append(f"no evidence shows {len(unsupported)} of the specifics in its answer")
    if doubts and ending.status == "ok":
        ending = Ending("unverified", ", and ".join(doubts))
    return replace(
        run,
        status=ending.status,
        reason=ending.reason and host.redact(ending.reason),
        ended=None if ending.pending else host.now(),
        answer=answer,
        claims=claims,
        unsupported=unsupported,
    )
