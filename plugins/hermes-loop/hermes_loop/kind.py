"""The loop, as a kind of job."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hermes_hookspecs import Brief, Description, Desk, Ending, Run
from hermes_host import Host

from .loop import Loop
from .planning import plan
from .telling import describe


@dataclass(frozen=True)
class Loops:
    host: Host

    def plan(self, request: Mapping[str, Any]) -> Brief:
        return plan(self.host, request)

    def work(self, desk: Desk) -> Ending:
        return Loop(self.host, desk).run()

    def describe(self, run: Run) -> Description:
        return describe(run)
