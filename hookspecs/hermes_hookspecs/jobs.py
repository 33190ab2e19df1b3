"""Jobs: kinds of long work. Each is a run, with a budget, receipts and approvals like a turn's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any, Literal, Protocol, runtime_checkable

from .ledgers import Ceiling, Decision, Pending, Receipt, Run, RunStatus


@dataclass(frozen=True)
class Brief:
    """What a request amounts to, before anything is spent."""

    goal: str
    employee: str  # whose spending it is; for work by no employee, a name of its own
    workspace: str
    ceiling: Ceiling  # for the job and all that it starts
    state: Any = None  # the first `Run.state`
    subject: str | None = None
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Ending:
    """How work ended. The host accepts `done` only if the last `Desk.verify` passed."""

    status: RunStatus
    reason: str | None = None
    answer: str | None = None
    pending: Pending | None = None  # if it is `waiting`: its own question, or a child's


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    form: Literal["text", "diff", "output"] = "text"


@dataclass(frozen=True)
class Step:
    """One entry on a job's timeline, such as a loop's attempt."""

    title: str
    status: RunStatus
    at: str | None = None
    sections: Sequence[Section] = ()
    runs: Sequence[str] = ()  # those that it started


@dataclass(frozen=True)
class Description:
    """A job as `hermes log show` and the web page show it."""

    facts: Mapping[str, str] = field(default_factory=dict)
    steps: Sequence[Step] = ()


@dataclass(frozen=True)
class Place:
    """A folder to work in, and what its commands may reach besides. A turn in it gets no connector
    but `workspace`."""

    folder: Path
    hosts: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    readable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    # False: its secret files stay readable, and repositories made in it stay as they are. That is
    # for trusted commands, and for a copy that holds nothing private and is thrown away.
    screened: bool = True


class Desk(Protocol):
    """All that a job does, it does here, and gets a receipt. Several threads may use it at once.

    `arguments` are JSON, and the job's own: they say what a receipt is for. To call a
    connector's tool, give the desk to `Host.call_tool`.
    """

    @property
    def run(self) -> Run:
        """The job as it is stored now, with the receipts of its earlier lives."""

    @property
    def decision(self) -> Decision | None:
        """What a person decided, if that is why the job goes on."""

    @property
    def changes(self) -> Mapping[str, Any]:
        """What whoever resumed the job wants changed in its request."""

    @property
    def stop(self) -> Event:
        """Set once the job must end: its time is up, or it was stopped."""

    def spent_up(self) -> str | None:
        """Say why nothing more may be started, if so."""

    def keep(self, state: Any) -> None:
        """Store `Run.state`."""

    def warn(self, text: str) -> None:
        """Add to the run's warnings."""

    def note(
        self, name: str, arguments: Any, result: str, *, ok: bool = True, usd: float | None = 0
    ) -> Receipt:
        """Record a step that the job took itself, and what it cost. None: that is unknown."""

    def command(
        self, name: str, arguments: Any, line: str, place: Place, stdin: str = ""
    ) -> Receipt:
        """Run a line of shell in the sandbox. The receipt's result is its output."""

    def verify(self, arguments: Any, line: str, place: Place) -> Receipt:
        """The same, as the check that `done` rests on."""

    def turn(
        self,
        name: str,
        arguments: Any,
        employee: str,
        goal: str,
        place: Place,
        *,
        memory_write: bool = True,
    ) -> Run:
        """Run a turn within the job's budget. A call that needs approval is denied."""

    def reflect(self, name: str, arguments: Any, employee: str, goal: str, place: Place) -> Run:
        """The same, for a lesson. If the employee binds `episodic`, it is stored as `inferred`."""

    def job(self, name: str, arguments: Any, kind: str, request: Mapping[str, Any]) -> Run:
        """Run another job within this one's budget."""

    def go_on(self, run_id: str) -> Run:
        """Let a job that this one started go on, if it fell short or is decided on."""

    def side_by_side(self, works: Sequence[Callable[[], Run]], at_once: int) -> list[Run]:
        """Call these in threads. If one raises, or at Ctrl-C, the whole job is stopped."""

    def question(self, subject: str, arguments: Any, shown: str, state: str) -> Pending:
        """Return what to end `waiting` with. `state` is a digest of what would be approved."""


@runtime_checkable
class JobKind(Protocol):
    """One kind of job. The host stores, stops and resumes its runs."""

    def plan(self, request: Mapping[str, Any]) -> Brief:
        """Check a request, and change nothing. Raise `InvalidInput` if it could not start.

        A request is JSON. Every kind takes `goal` and `workspace` in it.
        """

    def work(self, desk: Desk) -> Ending:
        """Begin, or go on from the run's state and receipts: after a decision, a stop or a kill."""

    def describe(self, run: Run) -> Description:
        """Say what has happened so far. It may be asked on any machine, and changes nothing."""
