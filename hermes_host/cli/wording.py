"""How runs and receipts are put into words, alike in every command."""

import json
from typing import Any

from hermes_hookspecs import Receipt, Run, Usage
from hermes_hookspecs.support.text import excerpt

COLOURS = {
    "ok": "green",
    "failed": "red",
    "denied": "red",
    "unverified": "yellow",
    "stopped": "yellow",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def cost(usage: Usage) -> str:
    if usage.usd is None:
        return "cost unknown"
    return "under $0.0001" if 0 < usage.usd < 0.0001 else f"${usage.usd:.4f}"


def tokens(usage: Usage) -> str:
    return f"{'about ' * usage.estimated}{usage.input_tokens + usage.output_tokens:,} tokens"


def last_line(run: Run) -> str:
    calls = counted(len(run.receipts), "receipt")
    return " · ".join([run.status, calls, tokens(run.usage), cost(run.usage), f"run {run.id}"])


def doubts(run: Run) -> list[str]:
    """Return a line for each reason not to trust the run."""
    lines = [f"unsupported: {text}" for text in run.unsupported]
    return [*lines, f"{run.status}: {run.reason}"] if run.reason else lines


def call(tool: str, arguments: Any) -> str:
    if isinstance(arguments, dict):
        pairs = (f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in arguments.items())
        arguments = " ".join(pairs)
    return excerpt(f"{tool} {arguments}", 160)


def outcome(receipt: Receipt) -> str:
    if receipt.status != "ok":
        return f"{receipt.status}: {excerpt(receipt.result, 160)}"
    return "ok, " + counted(receipt.result.count("\n") + 1, "line")
