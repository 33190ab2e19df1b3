"""The contract between Hermes and its plugins: the hooks, and the types that cross them."""

from .connectors import Change, Connector, Shell, Tool, ToolResult, Workspace
from .distillers import Complete, Distiller, Draft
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
from .ledgers import CallStatus, Claim, Ledger, Part, Pause, Pending, Receipt, Run, RunStatus, Spent
from .observers import CallFinished, CallStarted, Event, Observer, TurnFinished, TurnStarted, Warned
from .providers import Message, Provider, Reply, Request, Stop, ToolCall, Usage
from .sandboxes import Command, Confinement, Ran, Sandbox
from .skills import Skill, SkillSource, SkippedSkill
from .substores import Found, Hit, Origin, Record, Role, Substore
from .transcripts import LeftOut, Said, Source, Transcript, Unreadable

__all__ = [
    "CONTRACT_VERSION",
    "BrokenStream",
    "CallFinished",
    "CallStarted",
    "CallStatus",
    "Change",
    "Claim",
    "Command",
    "Complete",
    "Confinement",
    "Connector",
    "ContextOverflow",
    "Denied",
    "Distiller",
    "Draft",
    "Event",
    "Found",
    "HermesError",
    "Hit",
    "InvalidInput",
    "Ledger",
    "LeftOut",
    "Message",
    "Observer",
    "Origin",
    "Part",
    "Pause",
    "Pending",
    "Provider",
    "Ran",
    "Receipt",
    "Record",
    "Reply",
    "Request",
    "Role",
    "Run",
    "RunStatus",
    "Said",
    "Sandbox",
    "Shell",
    "Skill",
    "SkillSource",
    "SkippedSkill",
    "Source",
    "Spent",
    "Stop",
    "Substore",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Transcript",
    "TurnFinished",
    "TurnStarted",
    "Unavailable",
    "Unreachable",
    "Unreadable",
    "Usage",
    "Warned",
    "Workspace",
    "hookimpl",
]
