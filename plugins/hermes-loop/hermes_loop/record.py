"""What the ledger holds of a loop. Its state is the host's findings; words are in receipts."""

from itertools import takewhile
from typing import Literal

import msgspec

from hermes_hookspecs import HermesError, Receipt, Run

from .options import Options

VERSION = 1

# The first four are under way. `kept` is on the branch, and there is no check to run.
Stage = Literal[
    "working",
    "judging",
    "waiting",
    "checking",
    "passed",
    "kept",
    "failed",
    "refuted",
    "unreviewed",
    "incomplete",
    "discarded",
    "denied",
    "unchanged",
    "repeated",
    "lost",
]
UNDER_WAY = ("working", "judging", "waiting", "checking")


class Attempt(msgspec.Struct):
    number: int
    at: str
    start: str  # the commit that it began from
    after: int  # how many receipts came before its own
    is_split: bool = False  # child loops do its work
    stage: Stage = "working"
    commit: str | None = None
    is_approved: bool = False
    merges: tuple[str, ...] = ()  # the children's commits


class State(msgspec.Struct):
    options: Options
    base: str  # a commit
    slug: str
    sandbox: str | None = None
    credential: str | None = None  # the name of what a preset passes
    is_priced: bool = False
    remote: str | None = None  # for a pull request
    target: str | None = None  # the same
    version: int = VERSION
    worktree: str | None = None
    passed_at_start: bool | None = None
    attempts: list[Attempt] = []
    forgiven: int = 0  # attempts made before it was last blocked
    vouched_for: str | None = None  # a commit whose new tests a person let the check rely on
    pull_request: str | None = None

    def branch(self, run_id: str) -> str:
        return f"hermes/{self.slug}-{run_id or 'ID'}"

    @property
    def streak(self) -> int:
        """How many attempts in a row have failed."""
        stages = [each.stage for each in reversed(self.attempts[self.forgiven :])]
        since = takewhile(lambda stage: stage not in ("kept", "passed"), stages)
        return sum(stage != "lost" for stage in since)


def state_of(run: Run) -> State:
    if run.state["version"] > VERSION:
        raise HermesError(f"loop {run.id} was recorded by a newer Hermes; upgrade this one")
    return msgspec.convert(run.state, State)


def receipts_of(run: Run, state: State, attempt: Attempt, *names: str) -> list[Receipt]:
    """Return an attempt's receipts with these names, or all of them."""
    later = state.attempts[attempt.number :]
    own = run.receipts[attempt.after : later[0].after if later else None]
    return [each for each in own if not names or each.tool in names]
