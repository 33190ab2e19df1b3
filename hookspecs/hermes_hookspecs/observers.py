"""Observers: told what happens in a turn, in order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .ledgers import Receipt, Run


@dataclass(frozen=True)
class TurnStarted:
    """The run is stored, and nothing is spent yet."""

    run: Run


@dataclass(frozen=True)
class CallStarted:
    """The model asked for a tool."""

    run_id: str
    tool: str
    arguments: Any


@dataclass(frozen=True)
class CallFinished:
    """A call has its receipt."""

    run_id: str
    receipt: Receipt


@dataclass(frozen=True)
class Warned:
    """Something was skipped, shed or tried again."""

    run_id: str
    text: str


@dataclass(frozen=True)
class TurnFinished:
    """The run has its last status, or is waiting. After a decision it starts again."""

    run: Run


Event = TurnStarted | CallStarted | CallFinished | Warned | TurnFinished
Observer = Callable[[Event], object]
