"""Has the worker make an attempt, or reflect on one."""

import re

from hermes_hookspecs import HermesError, Place, Receipt
from hermes_hookspecs.support.text import excerpt

from . import prompts
from .job import Job
from .quoting import tail
from .record import Attempt
from .telling import NOT_PRICED

NOTE_LENGTH = 1000
_UNSEEN = " (a worker sees what is committed, and the files that its line names by absolute paths)"


def check_ready(job: Job) -> None:
    """Raise what would keep the worker from starting, before anything is made."""
    job.heed_limits()
    agent = job.options.agent
    job.state.credential = agent.credential() if agent else None
    job.state.sandbox = job.host.jobs.sandbox(Place(job.site.folder, job.options.hosts))
    if agent and job.desk.run.usage.usd is not None:
        job.desk.note("cost", {}, NOT_PRICED, usd=None)


def work(job: Job, attempt: Attempt) -> None:
    job.heed_limits()
    arguments, folder = {"attempt": attempt.number}, job.site.worktree.root
    prompt = prompts.for_worker(job, attempt)
    if not job.options.worker:
        _run_command(job, "work", attempt, prompt, in_copy=False)
        return
    place = job.places.for_work(folder, {})
    # A turn's record quotes its goal as observed, which a note in it must never pass for.
    has_notes = any(each.tool == "reflection" for each in job.desk.run.receipts)
    turn = job.desk.turn(
        "work", arguments, job.options.worker, prompt, place, memory_write=not has_notes
    )
    if turn.status == "stopped":
        job.heed_limits()
    if turn.status == "failed" and not turn.receipts:
        raise HermesError(f"its worker failed: {turn.reason}")


def reflect(job: Job, attempt: Attempt) -> None:
    """It happens in the copy, where nothing that the worker changes will last."""
    if job.receipts(attempt, "reflection"):
        return
    job.site.fresh_copy()
    prompt, arguments = prompts.for_reflection(job, attempt), {"attempt": attempt.number}
    if worker := job.options.worker:
        turn = job.desk.reflect("reflect", arguments, worker, prompt, job.places.for_reading())
        note = turn.answer or ""
    else:
        receipt = _run_command(job, "reflect", attempt, prompt, in_copy=True)
        note = "" if receipt.exit_code else receipt.result.strip()[-NOTE_LENGTH:]
    if note.strip():
        job.note("reflection", attempt, excerpt(note, NOTE_LENGTH))
    else:
        job.heed_limits()
        job.desk.warn(f"the worker wrote no reflection on attempt {attempt.number}")


def trouble(job: Job, attempt: Attempt) -> str:
    """Return the end of a sentence, if the worker itself failed."""
    for receipt in job.receipts(attempt, "work")[-1:]:
        if receipt.exit_code:
            said = excerpt(tail(receipt.result, 300), 300)
            hint = _UNSEEN * bool(re.search("not found|No such file|cannot open", said))
            return f"; its worker exited with {receipt.exit_code}" + f": {said}{hint}" * bool(said)
        if receipt.status != "ok":
            return "; " + excerpt(receipt.result.partition("\n")[0], 300)
    return ""


def _run_command(job: Job, name: str, attempt: Attempt, prompt: str, *, in_copy: bool) -> Receipt:
    assert job.options.agent
    folder = job.site.copy if in_copy else job.site.worktree
    line, keys = job.options.agent.launch()
    place = job.places.for_work(folder.root, keys)
    return job.finished(job.desk.command(name, {"attempt": attempt.number}, line, place, prompt))
