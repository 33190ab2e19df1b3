"""Hands a goal to another employee, whose turn has its own binding, permissions and receipts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hermes_hookspecs import Denied, HermesError, Run, Tool, ToolResult
from hermes_hookspecs.support.text import excerpt
from hermes_hookspecs.support.tools import tool

from ..spelling import suggestion
from .order import Order, Parent, make_order, order_to_go_on
from .toolbox import DELEGATE
from .work import Outcome, Work
lazy from ..host import Host, Warn
lazy from .recorder import Recorder

MAX_DEPTH = 3  # of delegates below the first employee
MAX_DELEGATIONS = 16  # by one turn


def delegate_tools(host: Host, order: Order, warn: Warn) -> list[Tool]:
    """Describe the delegates that can be used, if any can."""
    lines = []
    for name in order.employee.delegates:
        try:
            _admit(order, name)
            lines.append(f"{name}: {excerpt(host.employees.get(name).soul.identity, 160)}")
        except HermesError as error:
            warn(f"the delegate '{name}' is left out: {error}")

    def delegate(employee: str, goal: str) -> str:
        """Hand a goal to a colleague, who sees nothing of this conversation. Several calls in one
        reply run side by side."""
        raise Denied("only a turn can delegate")  # which it does through `Delegation`

    if not lines:
        return []
    described = tool(delegate, effect="write", name=DELEGATE)
    return [replace(described, description=host.redact("\n".join([described.description, *lines])))]


@dataclass
class Delegation:
    """What one turn hands over."""

    host: Host
    order: Order
    as_parent: Parent
    recorder: Recorder
    take_turn: Callable[[Order], Run]

    def __post_init__(self) -> None:
        self._count = sum(bool(receipt.run) for receipt in self.recorder.run.receipts)

    def beginning(self, arguments: Mapping[str, Any]) -> Work:
        """Raise `HermesError` if this goal cannot be handed over."""
        match arguments:
            case {"employee": str(name), "goal": str(goal), **others} if not others:
                _admit(self.order, name := name.strip().lower())
            case _:
                raise HermesError("wrong arguments: give an employee and a goal, both as text")
        if self._count >= MAX_DELEGATIONS:
            raise Denied(f"a turn may delegate at most {MAX_DELEGATIONS} times")
        self._count += 1
        workspace, memory_write = self.order.workspace.root, self.order.terms.memory_write
        child = make_order(self.host, name, goal, None, workspace, None, memory_write)
        if not child.employee.soul.model_preferences:
            child = replace(child, models=[self.recorder.run.model or ""])
        return Work(partial(self._outcome, lambda: child), child=child.run_id)

    def going_on(self, run_id: str) -> Work:
        """Wake a delegate that was cut short, or that the decision is for."""
        if (run := self.host.log.find(run_id)) is None:
            return Work(Outcome.of_error(HermesError("it was cut short before it began")))
        decision = self.order.decision
        decision = decision if decision and run_id in decision.path and run.pause else None
        if not (decision or run.interrupted):
            return Work(outcome_of_run(run), child=run_id)
        child = partial(order_to_go_on, self.host, run, decision)
        return Work(partial(self._outcome, child, run if decision else None), child=run_id)

    def _outcome(self, child: Callable[[], Order], waiting: Run | None = None) -> Outcome:
        try:
            order = replace(child(), parent=self.as_parent)
            order.workspace.protected += self.order.workspace.protected
            order.workspace.place = self.order.workspace.place
            return outcome_of_run(self.take_turn(order))
        except HermesError as error:
            if waiting is None:
                return Outcome.of_error(error)
            self.recorder.warn(f"run {waiting.id} still waits: {error}")
            return outcome_of_run(waiting)


def _admit(order: Order, name: str) -> None:
    delegates, above = order.employee.delegates, order.employees
    if name not in delegates:
        raise Denied(f"that is not one of your delegates{suggestion(name, delegates)}")
    if name.endswith(".toml"):  # it would be read from the working directory
        raise Denied("a delegate is named by its id, not by a file")
    if name in above:
        raise Denied(f"that would be a cycle: {' → '.join([*above, name])}")
    if len(above) > MAX_DEPTH:
        raise Denied(f"delegates nest at most {MAX_DEPTH} deep")


def outcome_of_run(run: Run) -> Outcome:
    """Return what a run is to the one that it works for."""
    if run.status in ("ok", "done"):
        return Outcome("ok", ToolResult(run.answer or ""))
    if run.pending:
        return Outcome("waiting", ToolResult(run.reason or ""), run.pending)
    answer = f"\nIts answer, which is no evidence:\n{run.answer}" if run.answer else ""
    result = ToolResult(f"its {run.kind} is {run.status}, as {run.reason}.{answer}")
    return Outcome("failed", result, unfinished=run.interrupted)
