"""A loop as `--json` prints it."""

from dataclasses import dataclass

from hermes_hookspecs import Pending, Run, Usage

from .record import Attempt, State, receipts_of, state_of
from .telling import facts


@dataclass(frozen=True)
class AttemptReport:
    number: int
    outcome: str
    commit: str | None
    verified: bool  # the check passed on its commit, and no checker stood in the way
    exit_code: int | None  # of the check
    violations: list[str]
    objections: list[str]
    reflection: str | None


@dataclass(frozen=True)
class Report:
    id: str
    status: str
    reason: str | None
    goal: str
    started: str
    repository: str
    branch: str
    base: str
    worktree: str | None
    passed_at_start: bool | None
    attempts: list[AttemptReport]
    parts: list[str]  # the ids of its child loops
    pull_request: str | None
    pending: Pending | None
    usage: Usage
    facts: dict[str, str]
    warnings: tuple[str, ...]


def report(run: Run) -> Report:
    state = state_of(run)
    return Report(
        id=run.id,
        status=run.status,
        reason=run.reason,
        goal=run.goal,
        started=run.started,
        repository=run.workspace,
        branch=state.branch(run.id),
        base=state.base,
        worktree=state.worktree,
        passed_at_start=state.passed_at_start,
        attempts=[_attempt(run, state, each) for each in state.attempts],
        parts=[each.run for each in run.receipts if each.run and each.tool.startswith("part ")],
        pull_request=state.pull_request,
        pending=run.pending,
        usage=run.usage,
        facts=facts(run, state),
        warnings=run.warnings,
    )


def _attempt(run: Run, state: State, attempt: Attempt) -> AttemptReport:
    def said(*names: str) -> list[str]:
        return [each.result for each in receipts_of(run, state, attempt, *names)]

    checks = receipts_of(run, state, attempt, "verify")
    return AttemptReport(
        number=attempt.number,
        outcome=attempt.stage,
        commit=attempt.commit,
        verified=attempt.stage == "passed",
        exit_code=checks[-1].exit_code if checks else None,
        violations="\n".join(said("violations")[-1:]).splitlines(),
        objections=said("objection"),
        reflection=next(iter(said("reflection")), None),
    )
