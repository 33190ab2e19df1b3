"""Ledgers: the record of what really happened."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from .providers import Message, Usage

# queued: decided, and left to a fleet. done and blocked are for jobs that have a check.
RunStatus = Literal[
    "preview",
    "running",
    "waiting",
    "queued",
    "ok",
    "done",
    "unverified",
    "blocked",
    "stopped",
    "failed",
]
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
    unfinished: bool = False  # it began, and its outcome is not known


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
class Decision:
    """A person's answer to what is pending."""

    pending: Pending
    approved: bool
    reason: str = ""
    path: tuple[str, ...] = ()  # the runs that it wakes, from the one that asked up to the root


@dataclass(frozen=True)
class Spent:
    """What counts against a run's limits, besides its tokens."""

    steps: int = 0
    usd: float = 0.0  # where the price is known
    seconds: float = 0.0


@dataclass(frozen=True)
class Ceiling:
    """The most that a run may spend, with all that it starts."""

    usd: float
    tokens: int
    seconds: float


@dataclass(frozen=True)
class Terms:
    """How a run was started. They hold whenever it goes on."""

    memory_write: bool = True
    needs_tools: bool = False  # without a successful call, it is `unverified`
    ceiling: Ceiling | None = None  # for a turn, besides its employee's limits
    queued: bool = False  # a fleet runs it, so a decision is left for a worker


@dataclass(frozen=True)
class Pause:
    """What the host needs to let a waiting run go on."""

    opening: str  # a digest of the system prompt and the tools
    messages: tuple[Message, ...]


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
    """One turn of one employee, or one job."""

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
    decision: Decision | None = None  # only while it is queued
    interrupted: bool = False  # it stopped with its process, and can be taken up where it was
    ran_out: Literal["usd", "tokens"] | None = None  # it stopped for lack of these, and can go on
    kind: str = "turn"  # of job
    subject: str | None = None  # what its kind files it under, such as an automation's id
    terms: Terms = field(default_factory=Terms)
    spent: Spent = field(default_factory=Spent)
    state: Any = None  # JSON, and its kind's own. `memory forget` skips it: keep no model's words

    @property
    def known_usd(self) -> float:
        """What it cost, as far as prices are known."""
        return self.usage.usd or self.spent.usd


@dataclass(frozen=True)
class Selection:
    """Which runs are wanted. None means any."""

    employee: str | None = None
    status: RunStatus | None = None
    kind: str | None = None
    subject: str | None = None
    roots: bool = False  # only those without a parent
    before: str | None = None  # only those begun before this run
    receipts: bool = True  # false: a ledger may leave them out

    def admits(self, run: Run) -> bool:
        """Say whether the run is wanted, `before` apart."""
        keys = ("employee", "status", "kind", "subject")
        fits = all(getattr(self, key) in (None, getattr(run, key)) for key in keys)
        return fits and not (self.roots and run.parent)


@dataclass(frozen=True)
class Spending:
    """The runs without a parent that one employee began on one day (UTC)."""

    day: str  # such as 2030-01-31
    employee: str
    runs: int
    usd: float  # where the price is known: see `Run.known_usd`
    tokens: int
    unpriced: int  # how many of them cost more than that, by an unknown amount


@runtime_checkable
class Ledger(Protocol):
    """Runs, their receipts, and shelves of small texts, such as activations and daily spend.

    What a method has stored survives the death of the process. Several threads may use it at once.
    """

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

    def newest(self, selection: Selection, limit: int) -> Sequence[Run]:
        """Return these runs, the last begun first."""

    def spending(self, since: str) -> Sequence[Spending]:
        """Return the sums from this day on, by day and then by employee."""

    def scan(self) -> Iterator[Run]:
        """Yield every whole run, the first begun first. Runs may be saved in between."""

    def purge(self) -> None:
        """Leave no trace of what saving has replaced. `memory forget` relies on it."""

    def hold(self, name: str) -> AbstractContextManager[object]:
        """Take a run's id or any other name, until the block ends or the process dies.

        Raise `Busy` if another holder, in this process or any other, keeps it for a second more.
        """

    def is_held(self, name: str) -> bool:
        """Say whether any living process holds the name."""

    def entries(self, shelf: str | None, key: str | None) -> Sequence[tuple[str, str, str]]:
        """Return the shelf, key and text of these entries, sorted. None means any."""

    def update(self, shelf: str, key: str, change: Callable[[str | None], str | None]) -> None:
        """Replace an entry's text with what `change` makes of it. None stands for no entry.

        No other update of it comes in between. `change` may be called again, and if it raises,
        nothing is changed.
        """
