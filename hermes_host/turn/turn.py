"""An online turn, from top to bottom."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from hermes_hookspecs import Ending, HermesError, InvalidInput, Pause, Run

from ..memory.memory import Memory
from .budget import Budget
from .delegation import Delegation
from .loop import Loop
from .models import Model, available_models, first_model
from .order import Audience, Order, Parent
from .permissions import Approvals
from .plan import Plan, make_plan
from .preview import misfit, opening_run
from .recorder import Recorder
from .stopping import heeding_stop
from .toolbox import Toolbox
from .work import INTERRUPTED, Crew
lazy from ..host import Host


def take_turn(host: Host, audience: Audience, order: Order) -> Run:
    """Choose a model, plan, loop, judge the answer and write back."""
    parent = order.parent.budget if order.parent else None
    budget = Budget(order.employee.limits, parent, stop=audience.stop)
    recorder = Recorder(host, order.run_id, audience.on_event, budget)
    host.prepare_home()
    models = available_models(host, order.models, recorder.warn, remember=True)
    model = first_model(host, models, recorder.warnings)

    with (
        host.log.hold(order.run_id),
        heeding_stop(host, order.run_id, budget),
        ExitStack() as online,
    ):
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
            budget.halt(INTERRUPTED)  # for any delegate that is still at work
            online.close()  # now, so that a connector's trouble in closing is recorded
            _judge(host, recorder, ending, plan)
            is_bound = "episodic" in order.employee.memory.substores
            if ending.answer and order.terms.memory_write and is_bound:
                Memory(host, recorder.warn).write_back(recorder.run)
            run = recorder.finish()
    return run


def _start(
    host: Host, order: Order, plan: Plan, model: Model, recorder: Recorder, budget: Budget
) -> None:
    """Whatever this raises, nothing has been spent, and a waiting run still waits."""
    if fault := misfit(plan, model):
        raise InvalidInput(fault)
    if order.terms.ceiling:
        budget.lower_to(order.terms.ceiling)
    stored, decision = order.stored, order.decision
    if stored is None:
        return recorder.start(opening_run(host, order, plan, model.name, model.facts))
    if decision and decision.pending.run == stored.id:
        if decision != stored.decision and decision.pending != stored.pending:
            raise InvalidInput(f"that call of run {stored.id} has been decided already")
        if decision.approved and all(tool.name != decision.pending.tool for tool in plan.tools):
            why = "; ".join(recorder.warnings) or "its employee may no longer use it"
            raise HermesError(f"{decision.pending.tool} cannot run, so the run still waits: {why}")
    budget.go_on_from(stored.spent, stored.usage)
    recorder.take_up(stored, order.terms)
    was_killed = stored.interrupted and stored.ended is None
    if was_killed and not any(receipt.unfinished for receipt in stored.receipts[-1:]):
        budget.count_lost_request(plan.conversation.tokens(), model.facts)
    return None


def _toolbox(
    host: Host, audience: Audience, order: Order, plan: Plan, recorder: Recorder, budget: Budget
) -> Toolbox:
    as_parent = Parent(order.run_id, order.employees, budget, plan.evidence)
    crew = Crew(budget)
    relay = partial(crew.relay, audience.on_ask) if audience.on_ask else None
    delegates_turn = partial(take_turn, host, replace(audience, on_text=None, on_ask=relay))
    delegation = Delegation(host, order, as_parent, recorder, delegates_turn)
    approvals = Approvals(host, order, audience, budget)
    return Toolbox(plan.tools, approvals, delegation, recorder, budget, crew)


def _judge(host: Host, recorder: Recorder, ending: Ending, plan: Plan) -> None:
    """A turn is `ok` only if the evidence bears its answer out."""
    claims = plan.evidence.check(host.redact(ending.answer)) if ending.answer else ()
    unsupported = tuple(claim.text for claim in claims if claim.source is None)
    if ending.status == "ok" and (doubts := list(_doubts(recorder.run, unsupported))):
        ending = replace(ending, status="unverified", reason=", and ".join(doubts))
    pause = Pause(*plan.conversation.stored(host.redact)) if ending.pending else None
    recorder.end(ending, claims=claims, unsupported=unsupported, pause=pause)


def _doubts(run: Run, unsupported: tuple[str, ...]) -> Iterator[str]:
    if run.receipts and (last := run.receipts[-1]).status != "ok":
        outcome = "failed" if last.status == "failed" else "was denied"
        yield f"its last tool call ({last.tool}) {outcome}"
    elif run.terms.needs_tools and not run.receipts:
        yield "nobody watched it, and it called no tool"
    exit_codes = [each.exit_code for each in run.receipts if each.exit_code is not None]
    if exit_codes and exit_codes[-1] != 0:
        yield f"its last command exited with {exit_codes[-1]}"
    if unsupported:
        yield f"no evidence shows {len(unsupported)} of the specifics in its answer"
