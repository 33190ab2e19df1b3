"""Ledgers: the record of what really happened."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from .providers import Message, Usage

RunStatus = Literal["preview", "running", "waiting", "ok", "unverified", "stopped", "failed"]
CallStatus = Literal["ok", "failed", "denied", "waiting"]  # waiting: its delegate waits


@dataclass(frozen=True)
class Receipt:
    """The host's own account of one tool call."""

    number: int  # from 1, within its run
    tool: str
    arguments: Any  # an object; the model's bare text where that was not one
    status: CallStatus
    result: str
    at: str
    seconds: float = 0.0
    opened: tuple[str, ...] = ()
    exit_code: int | None = None  # of a command that it ran
    approved: bool = False  # by a person
    run: str | None = None  # the run that it delegated to


@dataclass(frozen=True)
class Pending:
    """A call that waits for a person. It has not run, and has no receipt yet."""

    run: str  # whose call it is: the waiting run itself, or one of its delegates
    number: int
    tool: str
    arguments: Any
    shown: str  # what it would do, such as a diff
    state: str  # a digest of the call, and of what it would change


@dataclass(frozen=True)
class Spent:
    """What counts against a turn's limits, besides its tokens."""

    steps: int
    usd: float
    seconds: float


@dataclass(frozen=True)
class Pause:
    """What the host needs to let a waiting run go on."""

    opening: str  # a digest of the system prompt and the tools
    messages: tuple[Message, ...]
    spent: Spent
    memory_write: bool


@dataclass(frozen=True)
class Claim:
    """A checkable specific in an answer."""

    text: str
    kind: Literal["path", "url", "issue", "commit"]
    source: str | None  # the evidence that shows it, such as "receipt 2"; None if there is none


@dataclass(frozen=True)
class Part:
    """The size of one part of a request."""

    name: str
    size: int  # bytes
    tokens: int  # an estimate


@dataclass(frozen=True)
class Run:
    """One turn of one employee."""

    id: str  # empty for a preview, which is not stored
    employee: str
    goal: str
    status: RunStatus
    started: str
    ended: str | None = None
    reason: str | None = None  # why the status is not `ok`
    employee_file: str | None = None  # set if it was run from a file outside the home
    workspace: str = ""
    resumes: str | None = None
    model: str | None = None
    prompt: str = ""
    parts: tuple[Part, ...] = ()
    tools: tuple[str, ...] = ()
    estimate: Usage | None = None  # of the first request's input
    answer: str | None = None
    replies: tuple[Message, ...] = ()
    receipts: tuple[Receipt, ...] = ()
    claims: tuple[Claim, ...] = ()
    unsupported: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)  # its delegates' included
    warnings: tuple[str, ...] = ()
    parent: str | None = None  # the run that delegated to it
    pending: Pending | None = None  # only while it is waiting
    pause: Pause | None = None  # the same


@runtime_checkable
class Ledger(Protocol):
    """Runs and their receipts. What a method has stored survives the death of the process."""

    def save(self, run: Run) -> None:
        """Store the run, replacing one with its id. Its receipts are stored apart."""

    def swap(self, old: Run, new: Run) -> bool:
        """Save `new` only if the stored run is still `old`, receipts apart. Say whether it was.

        Of several processes that try at once, exactly one succeeds.
        """

    def save_receipt(self, run_id: str, receipt: Receipt) -> None:
        """Store a receipt of a saved run, replacing one with its number."""

    def get(self, run_id: str) -> Run | None:
        """Return the run with its receipts in order, or None."""

    def newest(self, employee: str | None, limit: int) -> Sequence[Run]:
        """Return whole runs of this employee, or of all for None, the last begun first."""

    def scan(self) -> Iterator[Run]:
        """Yield every whole run, the first begun first. Runs may be saved in between."""

    def purge(self) -> None:
        """Leave no trace of what saving has replaced. `memory forget` relies on it."""

    def hold(self, run_id: str) -> AbstractContextManager[object]:
        """Mark the run as being worked on, until the block ends or the process dies."""

    def is_held(self, run_id: str) -> bool:
        """Say whether any living process holds the run."""
