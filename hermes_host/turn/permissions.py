"""The one place that decides what an employee may call, and what a person must approve first."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any

import msgspec

from hermes_hookspecs import Change, Decision, Denied, HermesError, Pending, Tool, ToolResult

from .order import Audience, Order
lazy from ..employee.definition import Permissions
lazy from ..host import Host
lazy from .budget import Budget

VOID = "it was not run: its approval is void, as what it would change has changed since"
_UNSTORABLE = "it needs approval, and cannot be stored until then as it seems to hold a secret"


def permitted(permissions: Permissions, tools: Iterable[Tool]) -> list[Tool]:
    """Return the tools that are offered. A call to any other is denied."""
    listed = {*permissions.allow, *permissions.ask}
    return [tool for tool in tools if tool.effect == "read" or tool.name in listed]


class Approvals:
    """The gate of one turn."""

    def __init__(self, host: Host, order: Order, audience: Audience, budget: Budget) -> None:
        self._host = host
        self._order = order
        self._audience = audience
        self._budget = budget

    def needed_for(self, tool: str, number: int) -> bool:
        """A decision holds even if the employee's file has stopped asking for it."""
        return tool in self._order.employee.permissions.ask or bool(self.decision(number))

    def decision(self, number: int) -> Decision | None:
        """Return what a person decided, if this is the call that the run waited on."""
        made, this = self._order.decision, (self._order.run_id, number)
        return made if made and (made.pending.run, made.pending.number) == this else None

    def gate(
        self, tool: Tool, arguments: Mapping[str, Any], number: int, doubt: str = ""
    ) -> Callable[[], ToolResult] | Pending:
        """Return the approved call, or what must wait. Else raise why it is not run."""
        if (decision := self.decision(number)) is None:
            pending, ask = self._pending(tool, arguments, number), self._audience.on_ask
            pending = replace(pending, shown="\n".join(filter(None, [doubt, pending.shown])))
            with self._budget.clock.standing():
                # Not redacted: what passes for a password could be a command.
                answer = ask(replace(pending, arguments=deepcopy(arguments))) if ask else None
            self._check_time()
            if answer is None and pending.arguments != arguments:
                raise Denied(_UNSTORABLE)
            if answer is None:
                return pending
            decision = Decision(pending, answer)
        if not decision.approved:
            raise Denied(": ".join(filter(None, ["a person denied it", decision.reason])))
        return partial(self._run_as_shown, tool, arguments, decision.pending)

    def _run_as_shown(self, tool: Tool, arguments: Mapping[str, Any], shown: Pending) -> ToolResult:
        with self._audience.acting:
            try:
                state = self._pending(tool, arguments, shown.number).state
            except HermesError as error:
                raise Denied(f"it was approved, but cannot be run now: {error}") from error
            if state != shown.state:
                raise Denied(VOID)
            self._check_time()
            return tool.run(arguments)

    def _check_time(self) -> None:
        if overdue := self._budget.overdue():
            raise HermesError(f"not run: {overdue}")

    def _pending(self, tool: Tool, arguments: Mapping[str, Any], number: int) -> Pending:
        change = tool.preview(arguments) if tool.preview else Change("", "")
        # Other settings could send the same call somewhere else.
        tables = self._host.config.connectors.items()
        settings = [table for name, table in tables if tool.name.startswith(f"{name}_")]
        state = msgspec.json.encode([tool.name, arguments, change.state, settings], order="sorted")
        return Pending(
            run=self._order.run_id,
            number=number,
            tool=tool.name,
            arguments=self._host.redact.within(arguments),
            shown=self._host.redact(change.shown),
            state=sha256(state).hexdigest(),
        )
