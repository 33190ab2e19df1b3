"""What a turn is asked to do, by whom, and who watches."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import TYPE_CHECKING

from hermes_hookspecs import InvalidInput, Observer, Pending, Run

from ..workspace import Folder, open_workspace
from .conversation import earlier_runs
from .models import preferences

if TYPE_CHECKING:
    from ..employee.definition import Employee
    from ..host import Host
    from .budget import Budget
    from .claims import Evidence

MAX_GOAL_LENGTH = 4_000_000

Ask = Callable[[Pending], bool | None]  # None as an answer: decide later


@dataclass(frozen=True)
class Audience:
    on_event: Observer | None = None
    on_text: Callable[[str], object] | None = None
    on_ask: Ask | None = None
    acting: Lock = field(default_factory=Lock)  # so that no call that they approved undoes another


@dataclass(frozen=True)
class Parent:
    """The turn that hands a goal over."""

    run_id: str
    employees: tuple[str, ...]  # from the root of the tree down to its own
    budget: Budget
    evidence: Evidence


@dataclass(frozen=True)
class Decision:
    """A person's answer to one pending call."""

    pending: Pending
    approved: bool
    reason: str = ""
    path: tuple[str, ...] = ()  # the runs that it wakes, from the caller up to the root


@dataclass(frozen=True)
class Order:
    employee: Employee
    goal: str
    workspace: Folder
    models: list[str]  # in order of preference
    earlier: list[Run]  # the conversation that it continues, oldest first
    memory_write: bool
    run_id: str = field(default_factory=lambda: os.urandom(6).hex())
    parent: Parent | None = None
    waiting: Run | None = None  # the run itself, if it goes on after a decision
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
    return Order(employee, goal.strip(), folder, models, earlier, memory_write)


def order_to_go_on(host: Host, run: Run, decision: Decision) -> Order:
    """Take up a waiting run as it began, but under its employee's permissions of today."""
    if run.status != "waiting" or run.pause is None:
        raise InvalidInput(f"run {run.id} does not wait for a decision: it is {run.status}")
    began = run.goal, run.model, run.workspace, run.resumes, run.pause.memory_write
    order = make_order(host, run.employee_file or run.employee, *began)
    return replace(order, run_id=run.id, waiting=run, decision=decision)


def decided_order(host: Host, run_id: str, call: int | None, approved: bool, reason: str) -> Order:
    """Return the order that wakes the whole tree of a waiting run."""
    run = host.log.get(run_id)
    if (pending := run.pending) is None:
        raise InvalidInput(f"run {run.id} does not wait for a decision: it is {run.status}")
    # Each run counts its own calls, so a parent's id and a number could name two children's.
    if call is not None and (run.id, call) != (pending.run, pending.number):
        waits = f"that is call {pending.number} of run {pending.run}"
        raise InvalidInput(f"call {call} is not the one that waits: {waits}")
    path = [run if pending.run == run.id else host.log.get(pending.run)]
    while parent := path[-1].parent:
        path.append(run if parent == run.id else host.log.get(parent))
    if path[-1].status == "running":
        raise InvalidInput(
            f"run {path[-1].id}, which it works for, is busy; decide once that waits"
        )
    decision = Decision(pending, approved, reason, tuple(each.id for each in path))
    return order_to_go_on(host, path[-1], decision)
