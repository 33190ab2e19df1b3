"""Begins a life of a loop, from whatever is left of its site."""

from hermes_hookspecs import HermesError

from .checkout import remove
from .gate import Gate
from .git import changes_between
from .job import Job
from .pull_request import fetch
from .quoting import tail
from .record import UNDER_WAY
from .rules import Rules
from .site import BLOCKED
from .telling import SETUP_OFFLINE

_ON_THE_BRANCH = ("checking", "passed", "kept", "failed", "refuted", "unreviewed", "incomplete")


def open_site(job: Job) -> Gate:
    site, state = job.site, job.state
    had_files = site.open(_last_commit(job))
    state.worktree = str(site.worktree.root)
    last = state.attempts[-1] if state.attempts else None
    if last and last.stage in UNDER_WAY:
        is_gone = last.commit and not site.git.commit_of(last.commit)
        if is_gone or site.head not in (last.start, last.commit):
            last.stage, why = "lost", "its commit is not here" if is_gone else "the branch moved"
            job.desk.warn(f"attempt {last.number} is lost, as {why}")
        elif last.stage == "judging" and not had_files:
            last.stage = "working"
    job.keep()
    gate = Gate(job.host, site, Rules(job.options, site.git, site.git.listing(state.base)))
    wanted = (last and last.stage in UNDER_WAY and last.commit) or site.head
    if not had_files:
        made = _set_up(job)
        site.worktree.made_by_setup = set(made[0])
        site.worktree.reset(site.git.listing(wanted))
        site.keep_prepared(*made)  # last, since it marks the worktree as finished
        return gate
    site.worktree.listing = site.git.listing(wanted)
    # The files of an attempt that was cut short stay, and are judged with the rest of it.
    if not (last and last.stage in ("working", "judging")):
        _set_aside(job, gate, wanted)
        site.worktree.reset(site.git.listing(wanted))
    return gate


def _last_commit(job: Job) -> str:
    """On another machine, or after `clean --force`, some of the loop's commits may be missing."""
    git, state = job.site.git, job.state
    made = [each.commit for each in state.attempts if each.commit and each.stage in _ON_THE_BRANCH]
    newest = [state.base, *made][-1]
    if state.remote and not git.commit_of(newest):
        fetch(job)
    if not git.commit_of(state.base):
        raise HermesError(f"{git.top} lacks the loop's base, {state.base}; fetch it, and resume")
    found = next((commit for commit in reversed(made) if git.commit_of(commit)), state.base)
    if found != newest:
        job.desk.warn(f"{git.top} lacks the loop's last commit, so it goes on from an earlier one")
    return found


def _set_up(job: Job) -> list[list[str]]:
    """Return what it made in the worktree and in the copy: an install is tied to its folder."""
    site, made = job.site, []
    base = site.git.listing(job.state.base)  # only that is trusted with the network
    if not (setup := job.options.setup):
        return [[], []]
    for folder, name in ((site.worktree, "worktree"), (site.copy, "check")):
        folder.set_to(base)
        arguments, place = {"for": name, "command": setup}, job.places.for_setup(folder.root)
        receipt = job.finished(job.desk.command("setup", arguments, setup, place))
        if receipt.exit_code:
            how = "" if job.options.is_setup_online else f" ({SETUP_OFFLINE})"
            said = tail(receipt.result, 2000)
            raise HermesError(f"--setup exited with {receipt.exit_code}{how}:\n{said}")
        made.append(folder.set_to(base, tidy=False))
    return made


def _set_aside(job: Job, gate: Gate, commit: str) -> None:
    """What a person left uncommitted is no attempt's work, and must not be lost with one."""
    site = job.site
    remove([site.worktree.root / BLOCKED])
    left = site.worktree.read()
    changes = changes_between(site.git.listing(commit), left.listing)
    changes.pop(BLOCKED, None)
    if changes:
        tree, withheld = gate.store(commit, changes, left)
        kept = site.index.commit(tree, [commit], "Set aside uncommitted changes")
        site.git("update-ref", f"{site.refs}{kept}", kept)
        but = f", but for secrets in {', '.join(withheld)}" if withheld else ""
        job.desk.warn(f"uncommitted changes in the worktree are set aside as {kept[:12]}{but}")
