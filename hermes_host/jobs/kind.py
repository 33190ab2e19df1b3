"""What the host asks of a kind of work, whether it is its own or a plugin's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from hermes_hookspecs import Brief, Decision, Description, Run, Terms

from ..turn.order import Audience, Parent

Request = Mapping[str, Any]


@dataclass(frozen=True)
class Launch:
    """The circumstances in which a run starts, or goes on."""

    run_id: str
    audience: Audience
    terms: Terms
    parent: Parent | None = None
    decision: Decision | None = None
    changes: Request = field(default_factory=dict)


class Kind(Protocol):
    def plan(self, request: Request) -> Brief: ...

    def preview(self, request: Request) -> Run: ...

    def start(self, request: Request, launch: Launch) -> Run: ...

    def go_on(self, run: Run, launch: Launch) -> Run: ...

    def describe(self, run: Run) -> Description: ...
