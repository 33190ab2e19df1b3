"""A turn, as a kind of job."""

from dataclasses import replace
from pathlib import Path

from hermes_hookspecs import Brief, Description, Run

from ..turn.order import Order, make_order, order_to_go_on
from ..turn.preview import preview
from ..turn.turn import take_turn
from ..validation import Table, validate
from .kind import Launch, Request
lazy from ..host import Host


class TurnRequest(Table):
    employee: str
    goal: str
    model: str | None = None
    workspace: str | None = None
    memory_write: bool = True
    needs_tools: bool = False


class Turns:
    """A kind whose every job is one turn differs from this only in `order`."""

    def __init__(self, host: Host) -> None:
        self.host = host

    def order(self, request: Request) -> Order:
        asked = validate(TurnRequest, dict(request), Path("the request"))
        order = make_order(self.host, asked.employee, asked.goal, asked.model, asked.workspace)
        terms = replace(order.terms, memory_write=asked.memory_write, needs_tools=asked.needs_tools)
        return replace(order, terms=terms)

    def plan(self, request: Request) -> Brief:
        order = self.order(request)
        employee, goal = order.employee, self.host.redact(order.goal)
        ceiling = employee.limits.ceiling
        return Brief(goal, employee.id, str(order.workspace.root), ceiling, subject=order.subject)

    def preview(self, request: Request) -> Run:
        return preview(self.host, self.order(request))

    def start(self, request: Request, launch: Launch) -> Run:
        return self._take(self.order(request), launch)

    def go_on(self, run: Run, launch: Launch) -> Run:
        return self._take(order_to_go_on(self.host, run, launch.decision), launch)

    def describe(self, run: Run) -> Description:
        return Description()  # its receipts say it all

    def _take(self, order: Order, launch: Launch) -> Run:
        terms = replace(order.terms, ceiling=launch.terms.ceiling, queued=launch.terms.queued)
        order = replace(order, run_id=launch.run_id, terms=terms, parent=launch.parent)
        return take_turn(self.host, launch.audience, order)
