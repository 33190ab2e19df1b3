"""Splits a task among child loops, and combines their branches."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import msgspec

from hermes_hookspecs import Ending, InvalidInput, Run
from hermes_hookspecs.support.patterns import matches

from . import prompts
from .checkout import folders_of
from .git import Listing, applied, changes_between
from .job import Job
from .options import MAX_MINUTES, MAX_USD, Text, checked
from .record import Attempt, state_of
from .replies import closing_object
from .rules import Rules

MAX_PARTS = 16
_FINISHED = ("done", "unverified")  # the second: it has no check of its own


class Part(msgspec.Struct):
    goal: Text
    path: Annotated[list[Text], msgspec.Meta(min_length=1)]
    verify: str | None = None
    split: bool = False


class Split(msgspec.Struct):
    parts: Annotated[list[Part], msgspec.Meta(min_length=1, max_length=MAX_PARTS)]


def is_due(job: Job) -> bool:
    """Once all parts are on the branch, the worker mends the whole by itself."""
    combined = ("passed", "kept", "failed", "refuted", "unreviewed")
    is_combined = any(each.stage in combined for each in job.state.attempts)
    return bool(job.options.orchestrator) and not is_combined


def fan_out(job: Job, rules: Rules, attempt: Attempt) -> Ending | None:
    """Do an attempt's work: leave the parts, combined, in the worktree."""
    try:
        requests = _requests(job, rules, attempt)
    except (ValueError, InvalidInput) as error:
        job.note("violations", attempt, f"the split cannot be used: {error}", ok=False)
        attempt.stage = "discarded"
        return None
    works = [_work(job, attempt, number, each) for number, each in enumerate(requests, 1)]
    children = job.desk.side_by_side(works, job.options.parallel)
    if any(child.status not in _FINISHED for child in children):
        job.heed_limits()
    for number, child in enumerate(children, 1):
        if child.pending:
            return Ending("waiting", f"in part {number}, {child.reason}", pending=child.pending)
    _combine(job, attempt, children)
    attempt.stage = "judging"
    return None


def _requests(job: Job, rules: Rules, attempt: Attempt) -> list[dict[str, Any]]:
    if stored := [each.result for each in job.desk.run.receipts if each.tool == "parts"]:
        split = msgspec.json.decode(stored[-1], type=Split)
        return [_request(job, rules, part) for part in split.parts]
    job.heed_limits()
    job.site.fresh_copy()
    assert job.options.orchestrator
    prompt, place = prompts.for_orchestrator(job, attempt, MAX_PARTS), job.places.for_reading()
    turn = job.desk.turn(
        "split", {"attempt": attempt.number}, job.options.orchestrator, prompt, place
    )
    if not turn.answer:
        job.heed_limits()
        raise ValueError(f"its turn is {turn.status}, as {turn.reason}")
    split = closing_object(turn.answer, "parts", Split)
    requests = [_request(job, rules, part) for part in split.parts]
    job.note("parts", attempt, msgspec.json.format(msgspec.json.encode(split)).decode())
    return requests


def _request(job: Job, rules: Rules, part: Part) -> dict[str, Any]:
    options = job.options
    own = checked({"path": part.path, "verify": part.verify or None})
    for pattern in own["path"]:
        if options.path and not any(_holds(outer, pattern) for outer in options.path):
            raise ValueError(f"{pattern} is not within --path ({', '.join(options.path)})")
    splits = part.split and options.max_depth > 1
    return msgspec.structs.asdict(options) | {
        "goal": part.goal,
        "workspace": str(job.site.git.top),
        "base": job.state.base,
        "path": own["path"],
        "verify": own.get("verify"),
        "ask": [*options.ask, *(f"**/{each}".replace("{", "?") for each in sorted(rules.scripts))],
        "orchestrator": options.orchestrator if splits else None,
        "max_depth": max(1, options.max_depth - 1),
        "borrowed": [*options.borrowed, "goal", "path", "verify"],
        "checker": (),
        "pull_request": False,
        "max_usd": MAX_USD,  # the parent's budget is the one that binds
        "max_minutes": MAX_MINUTES,
    }


def _holds(outer: str, inner: str) -> bool:
    """This catches mistakes early. What the parts really changed is held to --path afterwards."""
    return matches(outer, inner.split("/")) or matches(outer, inner.removesuffix("/**").split("/"))


def _work(job: Job, attempt: Attempt, number: int, request: dict[str, Any]) -> Callable[[], Run]:
    desk = job.desk
    begun = [each.run for each in desk.run.receipts if each.tool == f"part {number}" and each.run]
    child = job.host.log.find(begun[-1]) if begun else None
    if child and child.status in _FINISHED and not _tip(job, child):
        desk.warn(f"the branch of part {number} is not here, so that part begins again")
        child = None
    if child is None:
        return partial(desk.job, f"part {number}", {"attempt": attempt.number}, "loop", request)
    if desk.decision and child.status in ("blocked", "failed"):  # the decision is about another
        return lambda: child
    return partial(desk.go_on, child.id)


def _combine(job: Job, attempt: Attempt, children: list[Run]) -> None:
    git, merges = job.site.git, []
    base, whole = git.listing(job.state.base), git.listing(attempt.start)
    for number, child in enumerate(children, 1):
        tip, name = _tip(job, child), f"part {number} (loop {child.id})"
        if tip and tip != job.state.base and git.contains(attempt.start, tip):
            continue  # an earlier attempt merged it, or a person did
        if child.status not in _FINISHED or not tip:
            job.note("unmerged", attempt, f"{name} is {child.status}: {child.reason}", ok=False)
            continue
        changes = changes_between(base, git.listing(tip))
        merged = applied(whole, changes)
        clashes = [p for p in changes if whole.get(p) not in (base.get(p), changes[p])]
        if clashes := clashes + _both_file_and_folder(merged):
            how = f"`git merge {state_of(child).branch(child.id)}` in the worktree settles it"
            job.note(
                "unmerged", attempt, f"{name} conflicts in {', '.join(clashes)}; {how}", ok=False
            )
        else:
            whole = merged
            merges.append(tip)
    attempt.merges = tuple(merges)
    job.site.worktree.reset(whole)


def _both_file_and_folder(listing: Listing) -> list[str]:
    above = folders_of(dict.fromkeys(listing, ("", "")))
    return sorted(above & listing.keys())


def _tip(job: Job, child: Run) -> str | None:
    return job.site.git.commit_of(f"refs/heads/{state_of(child).branch(child.id)}")
