"""What a turn is asked to do, by whom, and who watches."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Event, Lock

from hermes_hookspecs import Decision, InvalidInput, Observer, Pending, Run, Terms

from ..workspace import Folder, open_workspace
from .conversation import earlier_runs
from .models import preferences
lazy from ..employee.definition import Employee
lazy from ..host import Host
lazy from .budget import Budget
lazy from .claims import Evidence

MAX_GOAL_LENGTH = 4_000_000

type Ask = Callable[[Pending], bool | None]  # None as an answer: decide later


@dataclass(frozen=True)
class Audience:
    on_event: Observer | None = None
    on_text: Callable[[str], object] | None = None
    on_ask: Ask | None = None
    stop: Event | None = None  # once it is set, the run ends as `interrupted`
    acting: Lock = field(default_factory=Lock)  # so that no call that they approved undoes another


@dataclass(frozen=True)
class Parent:
    """The run that hands a goal over."""

    run_id: str
    employees: tuple[str, ...]  # from the root of the tree down to its own
    budget: Budget
    evidence: Evidence | None  # a job has none: no model wrote its goal


def new_run_id() -> str:
    return os.urandom(6).hex()


@dataclass(frozen=True)
class Order:
    employee: Employee
    goal: str
    workspace: Folder
    models: list[str]  # in order of preference
    earlier: list[Run]  # the conversation that it continues, oldest first
    terms: Terms
    run_id: str = field(default_factory=new_run_id)
    kind: str = "turn"
    subject: str | None = None
    notes: str = ""  # a part of the prompt that is no evidence, such as a journal
    topic: str | None = None  # what to recall by, if the goal also holds a job's instructions
    parent: Parent | None = None
    stored: Run | None = None  # the run itself, if it goes on
    decision: Decision | None = None

    @property
    def employees(self) -> tuple[str, ...]:
        """From the root of its tree down to its own."""
        return (*(self.parent.employees if self.parent else ()), self.employee.id)


def make_order(
    host: Host,
    reference: str | os.PathLike[str],
    goal: str,
    model: str | None = None,
    workspace: str | os.PathLike[str] | None = None,
    resume: str | None = None,
    memory_write: bool = True,
) -> Order:
    """Check what was asked for, or raise `InvalidInput`."""
    employee = host.employees.get(reference)
    if not 0 < len(goal.strip()) <= MAX_GOAL_LENGTH:
        raise InvalidInput(f"the goal must have 1 to {MAX_GOAL_LENGTH:,} characters")
    earlier = [] if resume is None else earlier_runs(host, employee, resume)
    if earlier:
        model, workspace = model or earlier[-1].model, workspace or earlier[-1].workspace
    folder = open_workspace(workspace, host.home, employee)
    models = preferences(host, employee, model)
    return Order(employee, goal.strip(), folder, models, earlier, Terms(memory_write))


def order_to_go_on(host: Host, run: Run, decision: Decision | None) -> Order:
    """Take up a run as it began, but under its employee's permissions of today."""
    is_unfinished = run.interrupted or run.ran_out or (run.status == "failed" and run.prompt)
    if not (run.pause if decision else is_unfinished):
        raise InvalidInput(f"run {run.id} cannot go on: it is {run.status}, as {run.reason}")
    began = run.goal, run.model, run.workspace, run.resumes
    order = make_order(host, run.employee_file or run.employee, *began)
    return replace(order, run_id=run.id, terms=run.terms, stored=run, decision=decision)
