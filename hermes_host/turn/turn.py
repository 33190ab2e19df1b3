"""An online turn, from top to bottom."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from hermes_hookspecs import HermesError, InvalidInput, Observer, Run

from ..memory.memory import Memory
from .budget import Budget
from .claims import Evidence
from .loop import Ending, Loop
from .models import available_models, how_to_choose
from .plan import Order, make_plan
from .preview import misfit, opening_run
from .recorder import Recorder
from .toolbox import Toolbox

if TYPE_CHECKING:
    from ..host import Host


def take_turn(
    host: Host, order: Order, on_event: Observer | None, on_text: Callable[[str], object] | None
) -> Run:
    """Choose a model, plan, loop, judge the answer and write back."""
    recorder = Recorder(host, on_event)
    budget = Budget(order.employee.limits)
    host.prepare_home()
    models = available_models(host, order.models, recorder.warn, remember=True)
    if (model := next(models, None)) is None:
        raise HermesError("\n".join(recorder.warnings) or how_to_choose(host))

    with host.log.hold(recorder.id), ExitStack() as online:
        plan = make_plan(host, order, recorder.warn, online)
        if fault := misfit(plan, model):
            raise InvalidInput(fault)
        recorder.start(opening_run(host, order, plan, model.name, model.facts))

        toolbox = Toolbox(plan.tools, recorder, host.redact)
        loop = Loop(plan, model, models, budget, toolbox, recorder, on_text or (lambda text: None))
        ending = Ending("stopped", "it was interrupted")
        try:
            ending = loop.run()
        except HermesError as error:
            ending = Ending("failed", str(error))
        finally:  # Ctrl-C is recorded too, and then goes on its way
            online.close()  # now, so that a connector's trouble in closing is recorded
            usage = budget.spent if budget.steps else recorder.run.usage
            recorder.run = _judged(host, replace(recorder.run, usage=usage), ending, plan.evidence)
            if (
                ending.answer
                and order.memory_write
                and "episodic" in order.employee.memory.substores
            ):
                Memory(host, recorder.warn).write_back(recorder.run)
            run = recorder.finish()
    return run


def _judged(host: Host, run: Run, ending: Ending, evidence: Evidence) -> Run:
    """A turn is `ok` only if the evidence bears its answer out."""
    answer = ending.answer and host.redact(ending.answer)
    claims = evidence.check(answer) if answer else ()
    unsupported = tuple(claim.text for claim in claims if claim.source is None)
    doubts = []
    if run.receipts and (last := run.receipts[-1]).status != "ok":
        outcome = "failed" if last.status == "failed" else "was denied"
        doubts.append(f"its last tool call ({last.tool}) {outcome}")
    if unsupported:
        doubts.append(f"no evidence shows {len(unsupported)} of the specifics in its answer")
    if doubts and ending.status == "ok":
        ending = Ending("unverified", ", and ".join(doubts))
    return replace(
        run,
        status=ending.status,
        reason=ending.reason and host.redact(ending.reason),
        ended=host.now(),
        answer=answer,
        claims=claims,
        unsupported=unsupported,
    )
