"""A run of any kind. What is particular to a kind comes through the jobs hook."""

import re

from flask import Blueprint, abort, request, url_for

from hermes_hookspecs import Claim, Description, HermesError, Run

from ..folding import Mark
from ..office import digest, host, warn
from ..rendering import page, window

pages = Blueprint("runs", __name__)

RECEIPTS = 50  # on one page
STEPS = 12
BRANCHES = 60
_ONE_TURN = ("turn", "automation")  # once a person or a limit has stopped these, they are over
_SOURCE = re.compile(r"(?:receipt (\d+)|the goal)?(?: of )?(?:run (\w+))?")


@pages.get("/runs/<run_id>")
def show(run_id: str) -> str:
    run = found(run_id)
    described, mentions, tree = _described(run), host.log.mentions(run), host.log.tree(run)
    place = next((n for n, (_, each) in enumerate(tree) if each.id == run.id), 0)
    branches = [tree[0], *tree[max(1, place - BRANCHES // 2) :][:BRANCHES]]
    return page(
        "run.html",
        run=run,
        stamp=stamp(run),
        can_resume=can_resume(run),
        facts=described.facts,
        steps=window("steps", described.steps, STEPS, len(described.steps) - STEPS + 1),
        receipts=window("receipts", run.receipts, RECEIPTS),
        marks=[_mark(run, start, end, claim) for start, end, claim in mentions],
        claims=[(claim, _link(run, claim.source)) for claim in run.claims],
        sections=host.log.sections(run),
        tree=branches,
        pruned=len(tree) - len(branches),
        # A job's children have prompts for goals. Its receipts say better what each is for.
        purposes={r.run: r for _, each in tree if not each.prompt for r in each.receipts if r.run},
    )


def found(run_id: str) -> Run:
    if (run := host.log.find(run_id)) is None:
        abort(404, f"There is no run '{run_id}'.")
    return run


def stamp(run: Run) -> str:
    """It changes whenever the run has gone on."""
    return digest(run.status, run.ended, run.spent, len(run.receipts))


def can_resume(run: Run) -> bool:
    """A fleet resumes its own runs, within its caps."""
    if run.parent or run.terms.queued or run.kind not in host.jobs.kinds():
        return False
    has_more_to_try = run.kind not in _ONE_TURN and run.status in ("stopped", "blocked")
    return run.interrupted or run.status == "failed" or has_more_to_try


def _described(run: Run) -> Description:
    try:
        return host.jobs.describe(run)
    except HermesError as error:
        warn(f"only its receipts are shown: {error}")
        return Description()


def _mark(run: Run, start: int, end: int, claim: Claim) -> Mark:
    if claim.source is None:
        return Mark(start, end, "unsupported", "unsupported")
    label = "memory" if claim.source.startswith("record ") else claim.source
    return Mark(start, end, "supported", label, _link(run, claim.source))


def _link(run: Run, source: str | None) -> str | None:
    """Return the address of the evidence that a claim names."""
    if source is None:
        return None
    if source.startswith("record "):
        return url_for("memory.record", id=source.removeprefix("record "))
    if (match := _SOURCE.fullmatch(source)) is None:  # the soul, or a skill
        return "#prompt"
    number = int(match[1] or 0)
    first = number - (number - 1) % RECEIPTS if number else 1
    anchor = f"#receipt-{number}" if number else "#goal"
    if not match[2] and first == request.args.get("receipts", 1, int):
        return anchor
    address = url_for(".show", run_id=match[2] or run.id, receipts=first if first > 1 else None)
    return address + anchor
