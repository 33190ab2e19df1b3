"""The loop: work, judge, check, and again."""

import re

from hermes_hookspecs import Desk, Ending, HermesError
from hermes_host import Host

from . import checkers, parts, workers
from .checkout import remove
from .job import Halted, Job
from .opening import open_site
from .pull_request import deliver
from .quoting import title_of
from .recheck import recheck
from .record import UNDER_WAY, Attempt, Stage
from .site import BLOCKED
from .telling import PASSED_AT_START, blocked_page

_MAX_VIOLATIONS = 50  # that are told, of one attempt
# No attempt could supply these. A missing script or function may be the very task.
_NOT_INSTALLED = re.compile(
    r"\A/bin/bash: line \d+: "
    r"(?:([\w.-]+): command not found|((?:(?:\./)?(?:\.venv|node_modules))?/\S+):)"
    r"|\A\S*python[\d.]*: No module named (pytest|tox|nox|mypy|ruff|coverage)\b"
)


class Loop:
    """Each stage of an attempt is stored as it ends, so that a kill repeats at most one."""

    def __init__(self, host: Host, desk: Desk) -> None:
        self._job = Job(host, desk)
        self._desk, self._site, self._state = desk, self._job.site, self._job.state

    def run(self) -> Ending:
        try:
            workers.check_ready(self._job)
            self._gate = open_site(self._job)
            self._check_base()
            checkers.heed_waiver(self._job)
            while not (ending := self._step()):
                self._job.keep()
            self._job.keep()
            return ending
        except Halted as halted:
            return Ending("stopped", str(halted))
        except OSError as error:
            return Ending("failed", str(error))
        finally:
            self._site.drop_copy()

    def _check_base(self) -> None:
        if (verify := self._job.options.verify) and self._state.passed_at_start is None:
            receipt = self._job.run_on_commit("baseline", {}, verify)
            if receipt.exit_code and (missing := _NOT_INSTALLED.search(receipt.result)):
                fix = "install it with --setup, or activate the environment that has it"
                raise HermesError(f"the check cannot find {''.join(missing.groups(''))}; {fix}")
            self._state.passed_at_start = receipt.exit_code == 0
            if self._state.passed_at_start:
                self._desk.warn(PASSED_AT_START)

    def _step(self) -> Ending | None:
        last = self._state.attempts[-1] if self._state.attempts else None
        if last is None or last.stage not in UNDER_WAY:
            if not (ending := self._ending(last)):
                self._begin(last)
            return ending
        match last.stage:
            case "working" if last.is_split:
                return parts.fan_out(self._job, self._gate.rules, last)
            case "working":
                self._site.tidy_copy_meanwhile()
                workers.work(self._job, last)
                last.stage = "judging"
            case "judging":
                return self._judge(last)
            case "waiting":
                self._hear_decision(last)
            case _:
                if isinstance(outcome := self._check(last), Ending):
                    return outcome
                last.stage = outcome
        return None

    def _ending(self, last: Attempt | None) -> Ending | None:
        options, state = self._job.options, self._state
        if last and last.stage == "passed" and last.commit == self._site.head:
            return deliver(self._job, last)
        if last and last.stage == "kept" and self._desk.run.parent:
            return Ending("unverified", "it has no check of its own")
        if last and last.number > state.forgiven and (why := self._why_blocked(last)):
            state.forgiven = last.number
            remove([page := self._site.worktree.root / BLOCKED])
            page.write_text(blocked_page(self._desk.run, state, why), encoding="utf-8")
            return Ending("blocked", why)
        if len(state.attempts) >= options.max_attempts:
            return Ending(
                "stopped", f"it reached its limit (--max-attempts {options.max_attempts})"
            )
        return None

    def _why_blocked(self, last: Attempt) -> str | None:
        match last.stage:
            case "unchanged":
                return f"attempt {last.number} changed nothing{workers.trouble(self._job, last)}"
            case "repeated":
                return f"attempt {last.number} returned to an earlier state"
            case "incomplete":
                return "; ".join(each.result for each in self._job.receipts(last, "unmerged"))
        if (streak := self._state.streak) >= self._job.options.max_failures:
            return f"{streak} attempts in a row failed" if streak > 1 else "its attempt failed"
        return None

    def _begin(self, last: Attempt | None) -> None:
        job = self._job
        job.heed_limits()
        if last and job.options.reflect and last.stage not in ("kept", "passed", "lost"):
            workers.reflect(job, last)
        number, after = len(self._state.attempts) + 1, len(self._desk.run.receipts)
        attempt = Attempt(number, job.host.now(), self._site.head, after, parts.is_due(job))
        self._state.attempts.append(attempt)

    def _judge(self, attempt: Attempt) -> Ending | None:
        job, site = self._job, self._site
        message = f"{title_of(job.task)}\n\nAttempt {attempt.number} of the Hermes loop {job.id}.\n"
        found = self._gate.judge(attempt, message, self._last_approved())
        if found.diff:
            job.note("diff", attempt, found.diff)
        if found.violations:
            told, more = found.violations[:_MAX_VIOLATIONS], len(found.violations) - _MAX_VIOLATIONS
            self._discard(
                attempt, "discarded", "\n".join(told + [f"and {more:,} more"] * (more > 0))
            )
        elif not found.commit:
            attempt.stage = "checking" if self._is_unjudged(attempt) else "unchanged"
            attempt.commit = site.head if attempt.stage == "checking" else None
        elif found.tree in self._earlier_trees():
            self._undo(attempt, "repeated")
        elif found.concerns:
            site.git("update-ref", f"{site.refs}waiting", found.commit)
            attempt.commit, attempt.stage = found.commit, "waiting"
            kinds = ", ".join(dict.fromkeys(found.concerns.values()))
            arguments = {"attempt": attempt.number, "commit": found.commit}
            pending = self._desk.question("change", arguments, found.shown, found.commit)
            return Ending("waiting", f"attempt {attempt.number} touches {kinds}", pending=pending)
        else:
            attempt.commit, attempt.stage = found.commit, "checking"
        return None

    def _hear_decision(self, attempt: Attempt) -> None:
        if not (decision := self._job.decision_on(attempt.commit)):  # it was stopped: ask again
            attempt.commit, attempt.stage = None, "judging"
        elif decision.approved:
            self._job.note("approval", attempt, f"A person approved {attempt.commit}.")
            attempt.stage, attempt.is_approved = "checking", True
        else:
            why = ": ".join(filter(None, ["a person denied this change", decision.reason]))
            self._discard(attempt, "denied", why)

    def _discard(self, attempt: Attempt, stage: Stage, why: str) -> None:
        self._job.note("violations", attempt, why, ok=False)
        self._site.git("update-ref", "-d", f"{self._site.refs}waiting")
        self._undo(attempt, stage)

    def _undo(self, attempt: Attempt, stage: Stage) -> None:
        attempt.commit, attempt.stage = None, stage
        self._job.keep()  # first, or files that are half put back could be judged as its work
        self._site.worktree.reset(self._site.git.listing(self._site.head))

    def _check(self, attempt: Attempt) -> Stage | Ending:
        job, site = self._job, self._site
        assert attempt.commit
        if site.head != attempt.commit:
            site.advance(attempt.commit)
        if attempt.is_approved:
            site.git("update-ref", "-d", f"{site.refs}waiting")
        is_whole, verify = not job.receipts(attempt, "unmerged"), job.options.verify
        if not verify:
            return "kept" if is_whole else "incomplete"
        receipt = job.run_on_commit("verify", {"attempt": attempt.number}, verify)
        if not is_whole:
            return "incomplete"
        stands = not receipt.exit_code and recheck(job, self._gate, attempt, verify)
        if isinstance(stands, Ending):
            return stands
        return checkers.review(job, self._gate, attempt) if stands else "failed"

    def _is_unjudged(self, attempt: Attempt) -> bool:
        """The branch may hold a person's commit, or one that deserves another hearing."""
        head, state = self._site.head, self._state
        if attempt.is_split and self._job.receipts(attempt, "unmerged"):
            return True
        again = ("unreviewed", "refuted") if self._desk.changes.get("waive") else ("unreviewed",)
        heard = [each for each in state.attempts[state.forgiven :] if each.stage not in again]
        is_new = head != state.base and all(each.commit != head for each in heard)
        return is_new and bool(self._job.options.verify)

    def _earlier_trees(self) -> list[str]:
        since = f"{self._state.base}..{self._site.head}"
        trees = self._site.git("rev-list", "--boundary", "--first-parent", "--format=%T", since)
        return trees.split()

    def _last_approved(self) -> str:
        approved = (each.commit for each in reversed(self._state.attempts) if each.is_approved)
        return next((c for c in approved if c and self._site.git.commit_of(c)), self._state.base)
