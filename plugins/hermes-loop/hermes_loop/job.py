"""One life of a loop: its record and its site, and the ways to act on them."""

from pathlib import Path

import msgspec

from hermes_hookspecs import Decision, Desk, HermesError, Receipt
from hermes_host import Host

from .git import Changes
from .options import checked
from .places import Places
from .record import Attempt, receipts_of, state_of
from .site import Site

_CHANGEABLE = {"max_attempts", "max_failures"}  # money and minutes are the run's ceiling


class Halted(Exception):
    """Nothing more may be done. What was under way is done again if the loop goes on."""


class Job:
    def __init__(self, host: Host, desk: Desk) -> None:
        self.host = host
        self.desk = desk
        self.id = desk.run.id
        self.task = desk.run.goal
        self.state = state = state_of(desk.run)
        changes = {name: value for name, value in desk.changes.items() if name != "waive"}
        if fixed := changes.keys() - _CHANGEABLE:
            raise HermesError(f"a loop cannot change its {min(fixed)} once it has begun")
        self.options = state.options = msgspec.structs.replace(state.options, **checked(changes))
        self.site = Site(Path(desk.run.workspace), self.id, state.branch(self.id))
        self.places = Places(self.site, self.options)

    def keep(self) -> None:
        self.desk.keep(msgspec.to_builtins(self.state))

    def receipts(self, attempt: Attempt, *names: str) -> list[Receipt]:
        return receipts_of(self.desk.run, self.state, attempt, *names)

    def note(self, name: str, attempt: Attempt, text: str, *, ok: bool = True) -> None:
        self.desk.note(name, {"attempt": attempt.number}, text, ok=ok)

    def decision_on(self, state: str | None) -> Decision | None:
        decision = self.desk.decision
        return decision if decision and decision.pending.state == state else None

    def heed_limits(self) -> None:
        """Call it before anything that may cost money."""
        if reason := self.desk.spent_up():
            raise Halted(reason)

    def finished(self, receipt: Receipt) -> Receipt:
        """Return a command's receipt, if the command ran to its end."""
        if receipt.exit_code is None:
            self.heed_limits()
            raise HermesError(receipt.result)
        return receipt

    def run_on_commit(
        self, name: str, arguments: dict[str, object], line: str, but: Changes | None = None
    ) -> Receipt:
        """Run a command on exactly what is committed."""
        self.site.fresh_copy(but)
        arguments, place = {**arguments, "command": line}, self.places.for_check()
        if name == "verify":
            return self.finished(self.desk.verify(arguments, line, place))
        return self.finished(self.desk.command(name, arguments, line, place))
