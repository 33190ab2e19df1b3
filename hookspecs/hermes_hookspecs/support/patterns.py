"""Patterns of paths, as under `[permissions] paths`. Each starts at the top of the workspace."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from hermes_hookspecs import InvalidInput


def plain_pattern(text: str) -> str:
    """Return the pattern in its normal spelling, or raise `InvalidInput`."""
    steps = [step for step in text.replace("\\", "/").split("/") if step not in ("", ".")]
    if text.startswith(("/", "~", "\\")) or ".." in steps:
        raise InvalidInput("a pattern must lie within the workspace, such as src/**")
    if text.startswith("!") or "{" in text:
        raise InvalidInput("a pattern knows only *, **, ? and [abc]; list each place by itself")
    return "/".join(steps if is_wild(text) else [*steps, "**"])


def is_wild(text: str) -> bool:
    return not set("*?[").isdisjoint(text)


def matches(pattern: str, path: Sequence[str]) -> bool:
    """`*` stays within one name, and `**` stands for any number of names, or none."""
    reached = {0}  # how many of the path's names the pattern has matched so far
    for step in pattern.split("/"):
        if step == "**":
            reached = set(range(min(reached, default=len(path) + 1), len(path) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(path) and _fits(path[n], step)}
    return len(path) in reached


def _fits(name: str, step: str) -> bool:
    return name == step or fnmatchcase(name, step)  # some frameworks name folders [id]
