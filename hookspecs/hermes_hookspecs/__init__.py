"""The contract between Hermes and its plugins: the hooks, and the types that cross them."""

from .connectors import Connector, Tool, ToolResult, Workspace
from .errors import (
    BrokenStream,
    ContextOverflow,
    Denied,
    HermesError,
    InvalidInput,
    Unavailable,
    Unreachable,
)
from .hooks import CONTRACT_VERSION, hookimpl
from .ledgers import Claim, Ledger, Part, Receipt, Run, RunStatus
from .observers import CallFinished, CallStarted, Event, Observer, TurnFinished, TurnStarted, Warned
from .providers import Message, Provider, Reply, Request, Stop, ToolCall, Usage
from .skills import Skill, SkillSource, SkippedSkill
from .substores import Found, Hit, Origin, Record, Substore

__all__ = [
    "CONTRACT_VERSION",
    "BrokenStream",
    "CallFinished",
    "CallStarted",
    "Claim",
    "Connector",
    "ContextOverflow",
    "Denied",
    "Event",
    "Found",
    "HermesError",
    "Hit",
    "InvalidInput",
    "Ledger",
    "Message",
    "Observer",
    "Origin",
    "Part",
    "Provider",
    "Receipt",
    "Record",
    "Reply",
    "Request",
    "Run",
    "RunStatus",
    "Skill",
    "SkillSource",
    "SkippedSkill",
    "Stop",
    "Substore",
    "Tool",
    "ToolCall",
    "ToolResult",
    "TurnFinished",
    "TurnStarted",
    "Unavailable",
    "Unreachable",
    "Usage",
    "Warned",
    "Workspace",
    "hookimpl",
]
