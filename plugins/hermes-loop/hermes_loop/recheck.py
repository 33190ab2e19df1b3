"""New tests and ignore files need no approval, yet could keep the check from seeing a fault."""

import re

from hermes_hookspecs import Ending

from .gate import Gate
from .git import Changes, changes_between
from .job import Job
from .names import is_test
from .quoting import tail
from .record import Attempt

_REASON = "the check passes only with the loop's own tests or ignore files"
_IGNORE_FILE = re.compile(r"(?i)(^|/)\.[\w-]*ignore\Z")


def recheck(job: Job, gate: Gate, attempt: Attempt, verify: str) -> Ending | bool:
    """Say if the check passes without them too. It may rightly need them: then a person decides."""
    git, state, head = job.site.git, job.state, job.site.head
    if decision := job.decision_on(subject := f"the check of {head}"):
        if not decision.approved:
            why = ": ".join(filter(None, [f"{_REASON}, which a person denied", decision.reason]))
            job.note("verdict", attempt, why, ok=False)
            return False
        job.note("approval", attempt, f"A person approved {subject}.")
        state.vouched_for = head
    changes = changes_between(git.listing(state.base), git.listing(head))
    if not (undone := _undoing(job, gate, changes)):
        return True
    receipt = job.run_on_commit("recheck", {"attempt": attempt.number}, verify, undone)
    if not receipt.exit_code:
        return True
    concerns = dict.fromkeys(undone, "left out of that check")
    shown, unseen = gate.question(state.base, head, changes, concerns)
    if unseen:
        job.note("verdict", attempt, "\n".join([_REASON, *unseen]), ok=False)
        return False
    said = tail(receipt.result, 4000)
    shown = f"The check passes, but fails without the files named below:\n{said}\n\n{shown}"
    arguments = {"attempt": attempt.number, "commit": head}
    return Ending("waiting", _REASON, pending=job.desk.question("check", arguments, shown, subject))


def _undoing(job: Job, gate: Gate, changes: Changes) -> Changes:
    """Return what takes them back, but for those that a person has approved."""
    git, vouched = job.site.git, job.state.vouched_for
    if not (suspects := [p for p in changes if is_test(p) or _IGNORE_FILE.search(p)]):
        return {}
    seen = git.listing(vouched) if vouched and git.commit_of(vouched) else {}
    base, head, empty = git.listing(job.state.base), git.listing(job.site.head), git.id_of(b"")
    unseen: Changes = {p: head[p] for p in suspects if p in head and head[p] != seen.get(p)}
    approved = gate.rules.concerns(unseen, base, head)
    # A project's first tests have none to silence.
    has_tests = any(p in head and entry[1] != empty and is_test(p) for p, entry in base.items())
    return {p: base.get(p) for p in unseen if p not in approved and (has_tests or not is_test(p))}
