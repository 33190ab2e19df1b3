"""The part of a long text that shows why it was found."""

import re
from collections.abc import Iterable, Mapping

from hermes_hookspecs.support.words import terms

from .reading import find_identifier

_PIECES = 5  # to a passage


def passage(
    text: str, length: int, weights: Mapping[str, float], identifiers: Iterable[str] = ()
) -> str:
    """Return at most `length` characters around the weightiest terms. "…" marks each cut."""
    if len(text) <= length:
        return text
    room = length - 2
    if room < _PIECES:
        return (text[: length - 1] + "…")[: max(0, length)]
    places = (find_identifier(each, text) for each in identifiers)
    exact = next((place for place in places if place is not None), None)
    start = _best_start(text, room, weights) if exact is None else exact - room // _PIECES
    start = max(0, min(start, len(text) - room))
    part = text[start : start + room]
    if start:
        is_whole = text[start - 1].isspace()
        part = "…" + (part if is_whole else re.sub(rf"^\S{{,{room // 10}}}\s", "", part)).lstrip()
    if start + room < len(text):
        is_whole = text[start + room].isspace()
        part = (part if is_whole else re.sub(rf"\s\S{{,{room // 20}}}\Z", "", part)).rstrip() + "…"
    return part


def _best_start(text: str, room: int, weights: Mapping[str, float]) -> int:
    """Find the run of pieces with the most weight, and start one piece before it."""
    size = room // _PIECES
    pieces = re.finditer(rf"(?s).{{1,{size}}}(?:[!-/:-@\s]|\Z)|.{{1,{size}}}[A-Za-z]{{,30}}", text)
    held = [(each.start(), found) for each in pieces if (found := weights.keys() & terms(each[0]))]
    best, best_start = 0.0, 0
    for n, (start, _) in enumerate(held):
        near = (found for at, found in held[n : n + _PIECES] if at - start <= room - 2.5 * size)
        weight = sum(weights[term] for term in sorted(set().union(*near)))
        if weight > best:
            best, best_start = weight, start - size
    return best_start
