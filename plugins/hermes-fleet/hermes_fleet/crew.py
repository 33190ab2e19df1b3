"""The workers of a fleet, as one of them sees them."""

import os
import socket
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from typing import Any

lazy from hermes_host import Host

from .caps import Caps
from .records import Member, Records, token


def hold_of(worker: str) -> str:
    return f"worker-{worker}"


def strictest(members: Iterable[Member], otherwise: Caps) -> Caps:
    """A machine that joins with the default settings must not lift the others' caps."""
    return reduce(Caps.within, [member.caps for member in members] or [otherwise])


class Crew:
    def __init__(self, host: Host, records: Records, caps: Caps) -> None:
        self.me = token()
        self.caps = caps
        self.members: dict[str, Member] = {}
        self.is_steward = False
        self._host = host
        self._shelf = records.members
        self._own = Member(socket.gethostname(), os.getpid(), host.now(), caps)

    @property
    def takers(self) -> set[str]:
        """Those that can be expected to take a job."""
        return {id for id, each in self.members.items() if not (each.draining or each.missed)}

    def is_alive(self, worker: str) -> bool:
        return self._host.log.is_held(hold_of(worker))

    def call_roll(self) -> None:
        """The steward is the oldest that lives. If two think so for a moment, no harm is done."""
        members = self._shelf.all()
        if members.get(self.me) != self._own:  # it is new, or was cut off and taken for dead
            self._shelf.update(self.me, lambda old: self._own)
        self.members = members = members | {self.me: self._own}
        self.caps = strictest(members.values(), self._own.caps)
        by_age = sorted(members, key=lambda id: (members[id].draining, members[id].started, id))
        self.is_steward = next(id for id in by_age if id == self.me or self.is_alive(id)) == self.me

    def report(self, **changes: Any) -> None:
        if (own := replace(self._own, **changes)) != self._own:
            self._own = own
            self._shelf.update(self.me, lambda old: own)

    def leave(self) -> None:
        self._shelf.update(self.me, lambda old: None)
