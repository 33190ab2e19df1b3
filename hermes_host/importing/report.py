"""What an import reports."""

from collections import Counter
from dataclasses import dataclass, field

from hermes_hookspecs import Record, Usage

MAX_USD = 1.0
MAX_TOKENS = 2_000_000


@dataclass(frozen=True)
class Fault:
    path: str  # of a file; for distilling, "session:ID"
    reason: str


@dataclass(frozen=True)
class Outlay:
    """What distilling is about to send."""

    model: str
    sessions: int
    requests: int
    size: int  # bytes
    estimate: Usage  # of the input


@dataclass
class Distilled:
    outlay: Outlay
    drafts: list[Record] = field(default_factory=list)
    written: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    errors: list[Fault] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    stopped: str | None = None  # why it ended before all was sent
    run: str | None = None  # its id in the log, if anything was to be sent


@dataclass
class Imported:
    agent: str
    formats: Counter[str] = field(default_factory=Counter)  # files of each
    sessions: int = 0
    new: int = 0
    known: int = 0  # stored before, or met before in this import
    written: int = 0
    redacted: int = 0  # secrets, in the new messages
    skipped: Counter[str] = field(default_factory=Counter)
    errors: list[Fault] = field(default_factory=list)
    distilled: Distilled | None = None
