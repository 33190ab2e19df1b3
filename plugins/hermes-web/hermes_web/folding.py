"""A long text is sent a piece at a time."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from flask import g
from markupsafe import Markup

from . import diffs
from .text import exact

Form = Literal["text", "output", "diff"]
Face = Literal["prose", "code", "tick"]  # tick: the backticks around code

MORE_LINES = 1_000
_LINE_LENGTH = 100  # characters that count as a line, since a text may be all one
_TAIL_LINES = 8
_CODE = re.compile(r"(?ms)^```\w*(.*?)(?:^```|\Z)|`([^`\n]+)`")


@dataclass(frozen=True)
class Mark:
    """A stretch of a text that stands out."""

    start: int
    end: int
    kind: Literal["supported", "unsupported", "found"]
    label: str = ""
    link: str | None = None


@dataclass(frozen=True)
class Whole:
    text: str
    form: Form
    marks: Sequence[Mark]
    exact: bool  # it is to be approved


@dataclass(frozen=True)
class Piece:
    whole: Whole
    start: int
    end: int

    @cached_property
    def name(self) -> str:
        """It stands for the very text, so a piece of a newer one cannot be taken for its own."""
        whole = self.whole
        text = whole.text.encode(errors="replace")
        name = f"{zlib.crc32(text):08x}{len(text):x}{whole.form}{whole.exact:d}{len(whole.marks)}"
        g.folded[name] = whole  # a page may show one text twice, and mark only one
        return name

    @property
    def lines_left(self) -> int:
        text = self.whole.text
        return text.count("\n", self.end, -1) + 1 if self.end < len(text) else 0

    @property
    def tail(self) -> str:
        """The last lines of an output, where its verdict is."""
        if self.whole.form != "output" or self.whole.exact or self.lines_left <= 2 * _TAIL_LINES:
            return ""
        last = self.whole.text[-_TAIL_LINES * _LINE_LENGTH :].rstrip().split("\n")
        return "\n".join(last[1:][-_TAIL_LINES:])

    def diff(self) -> Markup:
        """A template would take five times as long over a thousand lines."""
        lines = diffs.lines(self.whole.text, self.start, self.end)
        spelled = str(exact(self.whole.text[self.start : self.end])).split("\n")
        rows = (
            f'<div class="{line.kind}" data-n="{line.number or ""}">{text}</div>'
            for line, text in zip(lines, spelled, strict=False)
        )
        return Markup("".join(rows))

    def stretches(self) -> Iterator[tuple[str, Face, Mark | None]]:
        """Yield the text in stretches, each with its face and its mark. No character is hidden."""
        text, start, end = self.whole.text, self.start, self.end
        marks = {
            max(m.start, start): m for m in self.whole.marks if start < m.end and m.start < end
        }
        ends = (min(mark.end, end) for mark in marks.values())
        faces: dict[int, Face] = {start: "prose"}
        for match in _CODE.finditer(text, start, end) if self.whole.form == "text" else ():
            left, right = match.span(match.lastindex or 0)
            faces |= {match.start(): "tick", left: "code", right: "tick", match.end(): "prose"}
        face = faces[start]
        for left, right in pairwise(sorted({end, *faces, *marks, *ends})):
            face = faces.get(left, face)
            yield text[left:right], face, marks.get(left)


def fold(
    text: str, form: Form = "text", lines: int = 12, marks: Sequence[Mark] = (), exact: bool = False
) -> Piece:
    """Return the first piece. A few lines more take no more room than a link to them would."""
    is_short = _end(text, 0, lines + lines // 2) == len(text)
    return Piece(
        Whole(text, form, marks, exact), 0, len(text) if is_short else _end(text, 0, lines)
    )


def unfolded(whole: Whole, start: int) -> Piece:
    start = max(0, min(start, len(whole.text)))
    return Piece(whole, start, _end(whole.text, start, MORE_LINES))


def _end(text: str, start: int, lines: int) -> int:
    """Return where these lines end: at the end of one, unless the first is too long by itself."""
    window = text[start : start + lines * _LINE_LENGTH]
    *whole, rest = window.split("\n", lines)
    is_all = start + len(window) == len(text) and len(whole) < lines
    return start + len(window) - (0 if is_all or not whole else len(rest))
