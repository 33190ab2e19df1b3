"""How runs and receipts are put into words, alike in every command."""

import json
from collections.abc import Iterator
from typing import Any

from hermes_hookspecs import Pending, Receipt, Run, Step, Usage
from hermes_hookspecs.support.text import excerpt

_SECTION_LINES = 12
COLOURS = {
    "ok": "green",
    "done": "green",
    "queued": "cyan",
    "running": "cyan",
    "blocked": "yellow",
    "failed": "red",
    "denied": "red",
    "unverified": "yellow",
    "stopped": "yellow",
    "waiting": "yellow",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def cost(usage: Usage) -> str:
    if usage.usd is None:
        return "cost unknown"
    return "under $0.0001" if 0 < usage.usd < 0.0001 else f"${usage.usd:.4f}"


def tokens(usage: Usage) -> str:
    return f"{'about ' * usage.estimated}{usage.input_tokens + usage.output_tokens:,} tokens"


def whose(run: Run) -> str:
    return run.employee if run.kind == "turn" else f"{run.employee} ({run.kind})"


def step(step: Step, full: bool) -> Iterator[str]:
    """Yield a job's step. Unless `full`, a section keeps only the lines that usually tell most."""
    yield f"{step.title}: {step.status}"
    for section in step.sections:
        lines = section.text.rstrip("\n").split("\n")
        if not full and (left_out := len(lines) - _SECTION_LINES) > 0:
            note = f"[{counted(left_out, 'more line')}; --full shows all]"
            is_output = section.form == "output"
            lines = [note, *lines[left_out:]] if is_output else [*lines[:-left_out], note]
        yield f"  {section.title}"
        yield from (f"    │ {line}" for line in lines)


def last_line(run: Run) -> str:
    calls = counted(len(run.receipts), "receipt")
    return " · ".join([run.status, calls, tokens(run.usage), cost(run.usage), f"run {run.id}"])


def doubts(run: Run) -> list[str]:
    """Return a line for each reason not to trust the run."""
    lines = [f"unsupported: {text}" for text in run.unsupported]
    lines += [f"{run.status}: {run.reason}"] if run.reason else []
    if pending := run.pending:
        which = f"{pending.run} --call {pending.number}"
        lines.append(f"To decide: hermes approve {which}, or hermes deny {which}")
    return lines


def pending_call(pending: Pending) -> Iterator[tuple[str, str | None]]:
    """Yield each line of the exact call, with its colour. Nothing is cut."""
    in_diff = {line[1:].removesuffix("\r") for line in pending.shown.split("\n")}
    yield pending.tool, "bold"
    for name, value in pending.arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        # A carriage return would be dropped on the way to the terminal, and go unseen.
        first, *others = text.replace("\r", "\\r").split("\n")
        if others and in_diff.issuperset(filter(None, [first, *others])):
            yield f"  {name}: {counted(len(others) + bool(others[-1]), 'line')}, in the diff", None
        else:
            yield f"  {json.dumps(name)[1:-1]}: " + "\n    │ ".join([first, *others]), None
    for line in pending.shown.removesuffix("\n").split("\n") if pending.shown else ():
        shown = line.removesuffix("\r").replace("\r", "\\r")
        yield shown, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1])


def call(tool: str, arguments: Any) -> str:
    if isinstance(arguments, dict):
        pairs = (f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in arguments.items())
        arguments = " ".join(pairs)
    return excerpt(f"{tool} {arguments}", 160)


def outcome(receipt: Receipt) -> str:
    if receipt.status != "ok":
        return f"{receipt.status}: {excerpt(receipt.result, 160)}"
    if receipt.exit_code is not None:
        return f"exit code {receipt.exit_code}"
    return "ok, " + counted(receipt.result.count("\n") + 1, "line")
