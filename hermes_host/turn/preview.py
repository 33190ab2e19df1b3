"""A plan, described before anything is spent."""

from dataclasses import replace

from hermes_hookspecs import Run, Usage
from hermes_hookspecs.support.text import well_formed

from .budget import Budget
from .models import Model, available_models
from .order import Order
from .plan import Plan, make_plan
from .prices import Facts, look_up
lazy from ..host import Host


def opening_run(host: Host, order: Order, plan: Plan, model: str | None, facts: Facts) -> Run:
    """Describe the turn as it stands before its first request."""
    tokens = plan.conversation.tokens()
    price = facts.price
    estimate = Usage(tokens, estimated=True)
    return Run(
        id="",
        employee=order.employee.id,
        goal=host.redact(order.goal),
        status="preview",
        started=host.now(),
        employee_file=host.employees.outside_file(order.employee),
        workspace=well_formed(str(order.workspace.root)),
        resumes=order.earlier[-1].id if order.earlier else None,
        parent=order.parent.run_id if order.parent else None,
        kind=order.kind,
        subject=order.subject,
        terms=order.terms,
        model=model,
        prompt=plan.prompt.text,
        parts=plan.parts,
        tools=tuple(tool.name for tool in plan.tools),
        estimate=replace(estimate, usd=price.of(estimate) if price else None),
        usage=Usage(usd=0.0 if price else None),
    )


def misfit(plan: Plan, model: Model) -> str | None:
    """Say so if what is never shed is too large for the model."""
    fixed = [part for part in plan.parts if part.name != "earlier turns"]
    tokens, room = sum(part.tokens for part in fixed), model.facts.room
    if room is None or tokens <= room:
        return None
    largest = max(fixed, key=lambda part: part.tokens)
    return (
        f"the prompt does not fit: it needs about {tokens:,} tokens ({largest.name}: "
        f"{largest.tokens:,}), and {model.name} has room for {room:,} in its context. Skills are "
        "never cut: bind fewer, or choose a larger model. If this one holds more, set `context` "
        f'under [models."{model.name}"] in config.toml'
    )


def preview(host: Host, order: Order) -> Run:
    """Show what `--online` would send. Nothing is called, and nothing is written."""
    warnings: list[str] = []
    return previewed(host, order, make_plan(host, order, warnings.append, online=None), warnings)


def previewed(host: Host, order: Order, plan: Plan, warnings: list[str]) -> Run:
    model = next(available_models(host, order.models, warnings.append, remember=False), None)
    # A missing key need not hide the price.
    name = model.name if model else next(iter(order.models), None)
    facts = model.facts if model else look_up(host, name, "", remember=False) if name else Facts()
    run = opening_run(host, order, plan, name, facts)
    if order.earlier:  # a stored run does not repeat these, since it names the run that has them
        shown = [plan.prompt.system, plan.conversation.earlier_text(), plan.prompt.user]
        run = replace(run, prompt="\n\n".join(shown))
    if model:
        refusal = Budget(order.employee.limits).allowance(plan.conversation.tokens(), model.facts)
        if obstacle := misfit(plan, model) or (isinstance(refusal, str) and refusal):
            warnings.append(obstacle)
    return replace(run, warnings=tuple(dict.fromkeys(map(host.redact, warnings))))
