"""The one place that decides what an employee may call, and what a person must approve first."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import msgspec

from hermes_hookspecs import Change, Denied, HermesError, Pending, Tool

from .order import Audience, Decision, Order

if TYPE_CHECKING:
    from ..employee.definition import Permissions
    from ..host import Host
    from .budget import Clock

VOID = "it was not run: its approval is void, as what it would change has changed since"
_UNSTORABLE = "it needs approval, and cannot be stored until then as it seems to hold a secret"


def permitted(permissions: Permissions, tools: Iterable[Tool]) -> list[Tool]:
    """Return the tools that are offered. A call to any other is denied."""
    listed = {*permissions.allow, *permissions.ask}
    return [tool for tool in tools if tool.effect == "read" or tool.name in listed]


class Approvals:
    """The gate of one turn."""

    def __init__(self, host: Host, order: Order, audience: Audience, clock: Clock) -> None:
        self._host = host
        self._order = order
        self._ask = audience.on_ask
        self._clock = clock

    def needed_for(self, tool: str, number: int) -> bool:
        """A decision holds even if the employee's file has stopped asking for it."""
        return tool in self._order.employee.permissions.ask or bool(self._decision(number))

    def gate(self, tool: Tool, arguments: Mapping[str, Any], number: int) -> Pending | None:
        """Return None if the call is approved, or what must wait. Else raise why it is not run."""
        if (decision := self._decision(number)) is None:
            pending = self._pending(tool, arguments, number)
            with self._clock.standing():
                answer = self._ask(pending) if self._ask else None
            if answer is None and pending.arguments != arguments:
                raise Denied(_UNSTORABLE)
            if answer is None:
                return pending
            decision = Decision(pending, answer)
        if not decision.approved:
            raise Denied(": ".join(filter(None, ["a person denied it", decision.reason])))
        try:
            state = self._pending(tool, arguments, number).state
        except HermesError as error:
            raise Denied(f"it was approved but not run, as it cannot be now: {error}") from error
        if state != decision.pending.state:
            raise Denied(VOID)
        return None

    def _decision(self, number: int) -> Decision | None:
        decision, this = self._order.decision, (self._order.run_id, number)
        return (
            decision
            if decision and (decision.pending.run, decision.pending.number) == this
            else None
        )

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
