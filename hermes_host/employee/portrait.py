"""All that one plan shows of an employee, for a page that would otherwise plan several times."""

from dataclasses import dataclass

from hermes_hookspecs import Run, Skill

from ..turn.order import make_order
from ..turn.plan import make_plan
from ..turn.preview import previewed
from .connectors import Connectors
from .explain import Step, explained
lazy from ..host import Host
lazy from .definition import Employee
lazy from .roster import Reference


@dataclass(frozen=True)
class Portrait:
    employee: Employee
    preview: Run
    steps: list[Step]
    skills: list[Skill]  # those that load
    connectors: Connectors  # as `--online` would find them, as far as that is known without it


def portray(host: Host, reference: Reference, goal: str, folder: Reference | None) -> Portrait:
    order, warnings = make_order(host, reference, goal, workspace=folder), list[str]()
    plan = make_plan(host, order, warnings.append, online=None)
    preview, steps = previewed(host, order, plan, warnings), explained(host, order, plan).steps
    return Portrait(order.employee, preview, steps, plan.skills, Connectors.of(plan.links))
