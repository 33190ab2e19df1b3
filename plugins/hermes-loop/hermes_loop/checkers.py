"""The panel that tries to break work whose check passes. Only a failing command counts."""

import re
from typing import Annotated, Literal

import msgspec

from . import prompts
from .gate import Gate
from .job import Job
from .options import Text
from .quoting import tail
from .record import Attempt, Stage
from .replies import closing_object
from .telling import standing_objections

MAX_OBJECTIONS = 10
DIFF_BYTES = 200_000
# The command's own shell says so. The same exit code from the work itself shows a fault.
_CANNOT_RUN = re.compile(
    r"(?m)^/bin/bash: (-c: line \d+: |line \d+: \S+: (command not found|No such file))"
)


class Objection(msgspec.Struct):
    claim: Text
    command: str | None = None


class Verdict(msgspec.Struct):
    verdict: Literal["approve", "refute"]
    objections: Annotated[list[Objection], msgspec.Meta(max_length=MAX_OBJECTIONS)] = []

    def __post_init__(self) -> None:
        if self.verdict == "refute" and not self.objections:
            raise ValueError("it refutes with no objection")


def review(job: Job, gate: Gate, attempt: Attempt) -> Stage:
    """Return how an attempt ends whose check has passed."""
    standing = [each.arguments for each in standing_objections(job.desk.run)]
    objections = [(each["checker"], Objection(each["claim"], each["command"])) for each in standing]
    if [1 for checker, each in objections if _holds(job, attempt, checker, each, is_new=False)]:
        return "refuted"
    if not job.options.checker:
        return "passed"
    prompt = prompts.for_checker(job, gate.diff(job.state.base, job.site.head, DIFF_BYTES))
    stages = {_hear(job, attempt, checker, prompt) for checker in job.options.checker}
    return (
        "refuted" if "refuted" in stages else "unreviewed" if "unreviewed" in stages else "passed"
    )


def heed_waiver(job: Job) -> None:
    """Only a person can tell a command that could never pass from a fault that is hard to mend."""
    if job.desk.changes.get("waive") and (standing := standing_objections(job.desk.run)):
        commands = "\n".join(f"$ {each.arguments['command']}" for each in standing)
        job.desk.note("waiver", {}, f"A person waived these objections:\n{commands}")


def _hear(job: Job, attempt: Attempt, checker: str, prompt: str) -> Stage:
    job.heed_limits()
    job.site.fresh_copy()
    arguments = {"attempt": attempt.number, "checker": checker}
    turn = job.desk.turn("review", arguments, checker, prompt, job.places.for_reading())
    try:
        if turn.status not in ("ok", "unverified"):
            job.heed_limits()
            raise ValueError(f"its turn is {turn.status}, as {turn.reason}")
        verdict = closing_object(turn.answer, "verdict", Verdict)
        _refuse_own_files(verdict, job.site.fresh_copy())
    except ValueError as error:
        job.desk.note("verdict", arguments, f"{checker} gave no verdict: {error}", ok=False)
        return "unreviewed"
    if not verdict.objections:
        job.desk.note("verdict", arguments, f"{checker} approves.")
    held = [_holds(job, attempt, checker, each, is_new=True) for each in verdict.objections]
    return "refuted" if any(held) else "passed"


def _refuse_own_files(verdict: Verdict, written: list[str]) -> None:
    """Such a command would fail for ever, whatever the worker did."""
    for command in (each.command or "" for each in verdict.objections):
        for path in written:
            name = re.escape(path)
            if re.search(rf"(?<![\w.-]){name}\b", command) and not re.search(
                rf">\s*\S*{name}", command
            ):
                raise ValueError(f"its command needs {path}, which is not committed")


def _holds(job: Job, attempt: Attempt, checker: str, objection: Objection, *, is_new: bool) -> bool:
    """Run an objection's command, and record what that shows."""
    claim, command = objection.claim, (objection.command or "").replace("\0", "").strip()
    arguments: dict[str, object] = {"attempt": attempt.number, "checker": checker}
    text, holds = f"{checker}: {claim}", False
    if command:
        ran = job.run_on_commit("reproduce", arguments, command)
        never_ran = ran.exit_code in (2, 127) and _CANNOT_RUN.search(ran.result)
        holds = bool(ran.exit_code) and not (is_new and never_ran)
        text += (
            f"\n$ {command}\n{tail(ran.result, 2000)}".rstrip() + f"\n[exit code {ran.exit_code}]"
        )
    finding = "Reproduced" if holds else "An opinion, not reproduced" if is_new else "Mended"
    arguments |= {"claim": claim, "command": command}
    job.desk.note("objection", arguments, f"{finding}. {text}", ok=not holds)
    return holds
