"""Puts a command's output or a model's words into other text."""

import re

from hermes_hookspecs.support.text import excerpt


def tail(text: str, length: int) -> str:
    text = text.strip()
    return text if len(text) <= length else f"…{text[-length:]}"


def fenced(text: str) -> str:
    """Quote text in Markdown, so that nothing in it can end the quote."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.strip(chr(10))}\n{fence}"


def title_of(task: str) -> str:
    return excerpt(task.lstrip("# \n").partition("\n")[0].replace("\0", ""), 72) or "A loop's work"


def files_in(diff: str) -> list[str]:
    headers = (line for line in diff.split("\n") if line.startswith("diff --git "))
    return [line.rpartition(" b/")[2] for line in headers]
