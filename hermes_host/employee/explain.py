"""A turn in ten steps. It says only what it read, or what the engine really defaults to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from hermes_hookspecs import HermesError
from hermes_hookspecs.support.text import excerpt

from ..memory.memory import EXCERPT_LENGTH
from ..turn import plan as planning
from ..turn.models import open_model, preferences
from ..turn.order import Order, make_order
from ..turn.recall import RECALL_LENGTH, RECALL_LIMIT
from ..turn.toolbox import MAX_REPEATS
lazy from ..host import Host
lazy from ..turn.plan import Plan
lazy from .definition import Employee
lazy from .roster import Reference

Tag = Literal["observed", "inferred", "unknown"]
type Claims = Iterator[tuple[Tag, str]]


@dataclass(frozen=True)
class Statement:
    text: str
    tag: Tag


@dataclass(frozen=True)
class Step:
    title: str
    claims: list[Statement]


@dataclass(frozen=True)
class Explanation:
    employee: str
    steps: list[Step]


def explain(host: Host, reference: Reference, goal: str, folder: Reference | None) -> Explanation:
    """Plan the turn as a preview does, and describe the plan."""
    order = make_order(host, reference, goal, workspace=folder)
    return explained(host, order, planning.make_plan(host, order, host.warn, online=None))


def explained(host: Host, order: Order, plan: Plan) -> Explanation:
    employee = order.employee
    steps = {
        "Load the definition": _definition(employee),
        "Take on the soul": _soul(employee),
        "Load the skills": _skills(employee, plan),
        "Recall memory": _recall(employee, plan),
        "Resolve the connectors": _connectors(employee, plan),
        "Build the prompt": _prompt(plan),
        "Choose the model": _model(host, employee),
        "Call tools, within limits": _loop(employee, plan),
        "Check the claims": _claims(),
        "Write back": _write_back(host, employee),
    }
    return Explanation(
        employee.id,
        [
            Step(title, [Statement(host.redact(text), tag) for tag, text in claims])
            for title, claims in steps.items()
        ],
    )


def _tag(table: BaseModel, key: str) -> Tag:
    return "observed" if key in table.model_fields_set else "inferred"


def _listed(names: list[str]) -> str:
    return ", ".join(names) or "none"


def _definition(employee: Employee) -> Claims:
    yield "observed", f"'{employee.id}' is defined in {employee.path}."
    for each in employee.schedule:
        yield "observed", f"It has the schedule {each.cron}: {excerpt(each.goal, 100)}"
    if employee.schedule:
        yield "inferred", "A schedule fires only once it is activated, and while a fleet works."


def _soul(employee: Employee) -> Claims:
    yield "observed", f"Its identity: {excerpt(employee.soul.identity, 200)}"


def _skills(employee: Employee, plan: Plan) -> Claims:
    yield _tag(employee, "skills"), f"Bound skills: {_listed(employee.skills)}."
    for skill in plan.skills:
        yield "observed", f"'{skill.name}' loads whole from {skill.source}."
    loaded = {name.lower() for skill in plan.skills for name in (skill.name, *skill.aliases)}
    for name in employee.skills:
        if name not in loaded:
            yield "unknown", f"'{name}' does not load, and is skipped."


def _recall(employee: Employee, plan: Plan) -> Claims:
    binding = employee.memory
    yield _tag(binding, "substores"), f"Bound substores: {_listed(binding.substores)}."
    if binding.substores:
        yield _tag(binding, "agents"), f"It sees the records of: {_listed(employee.agents)}."
        yield (
            "inferred",
            f"At most {RECALL_LIMIT} records and {RECALL_LENGTH:,} characters go into the prompt.",
        )
        yield "observed", f"Records recalled for this goal: {len(plan.recalled)}."


def _connectors(employee: Employee, plan: Plan) -> Claims:
    yield _tag(employee, "connectors"), f"Declared connectors: {_listed(employee.connectors)}."
    for link in plan.links:
        if link.plugin:
            server = link.plugin.distribution
            yield "unknown", f"'{link.name}' is unwired until --online, when {server} is tried."
        else:
            yield "unknown", f"'{link.name}' is unwired: {link.reason}"
        for tool, reason in link.unwired.items():
            yield "unknown", f"{tool} is unwired: {reason}"


def _prompt(plan: Plan) -> Claims:
    sizes = ", ".join(f"{part.name} ({part.size:,} bytes)" for part in plan.parts)
    yield "inferred", f"In order: {sizes}."


def _model(host: Host, employee: Employee) -> Claims:
    preferred = employee.soul.model_preferences
    yield _tag(employee.soul, "model_preferences"), f"Preferred models: {_listed(preferred)}."
    for name in preferences(host, employee):
        try:
            open_model(host, name)
        except HermesError as error:
            yield "inferred", f"{name} is passed over: {error}"
        else:
            yield "unknown", f"{name} is asked first; whether it answers is not known offline."
            return
    yield "unknown", "No model is available; --model can name one."


def _loop(employee: Employee, plan: Plan) -> Claims:
    allowed = employee.permissions.allow
    yield _tag(employee.permissions, "allow"), f"Allowed to change things: {_listed(allowed)}."
    permissions = employee.permissions
    yield _tag(permissions, "ask"), f"A person approves each call of: {_listed(permissions.ask)}."
    places = "the whole workspace" if permissions.paths is None else _listed(permissions.paths)
    yield _tag(permissions, "paths"), f"Where the workspace's tools may write: {places}."
    yield _tag(employee, "delegates"), f"It may hand work to: {_listed(employee.delegates)}."
    offered = _listed([tool.name for tool in plan.tools])
    yield "inferred", f"Offered, if their connectors are wired: {offered}."
    for key, value in employee.limits:
        yield _tag(employee.limits, key), f"The limit on {key} is {value:,}."
    yield "inferred", f"The same call with the same result {MAX_REPEATS} times stops the turn."
    yield "unknown", "Which tools the model will call."


def _claims() -> Claims:
    yield "inferred", "Paths, URLs, issues and commits in the answer are looked up in the evidence."
    yield "unknown", "What the model will answer, and whether the evidence will support it."


def _write_back(host: Host, employee: Employee) -> Claims:
    if "episodic" not in employee.memory.substores:
        yield _tag(employee.memory, "substores"), "'episodic' is not bound, so nothing is written."
    elif fault := host.memory.fault_of("episodic"):
        yield "unknown", f"'episodic' is bound, but cannot be used: {fault}"
    else:
        kept = f"the goal, the status and up to {EXCERPT_LENGTH} characters of the answer"
        yield "inferred", f"An online turn that answers leaves one episodic record: {kept}."
