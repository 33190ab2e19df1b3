"""Reads unified diffs. Within a hunk, a line is never taken for a heading, whatever it says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Literal, NamedTuple

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_FILE = re.compile(r"\ndiff --git ")
MOST_FILES = 200

Kind = Literal["plain", "file", "hunk", "same", "added", "removed"]


class Line(NamedTuple):
    kind: Kind
    number: int | None  # in the old file if it is removed, else in the new one
    text: str


class File(NamedTuple):
    name: str
    start: int
    added: int
    removed: int


@dataclass
class _Hunk:
    """The next line's number in each file, and the first one past the hunk."""

    old: int = 0
    old_end: int = 0
    new: int = 0
    new_end: int = 0

    def read(self, line: str) -> tuple[Kind, int | None]:
        if header := _HUNK.match(line):
            self.old, olds, self.new, news = (int(each or 1) for each in header.groups())
            self.old_end, self.new_end = self.old + olds, self.new + news
            return "hunk", None
        sign = line[:1]
        if (self.old >= self.old_end and self.new >= self.new_end) or sign not in "+- ":
            return "file" if line.startswith(("diff --git ", "--- ", "+++ ")) else "plain", None
        self.old, self.new = self.old + (sign != "+"), self.new + (sign != "-")
        if sign == "-":
            return "removed", self.old - 1
        return "added" if sign == "+" else "same", self.new - 1


def lines(text: str, start: int, end: int) -> Iterator[Line]:
    """Yield the lines between two places, of which the first may lie within a line."""
    first, hunk = text.rfind("\n", 0, start) + 1, _Hunk()
    if (header := text.rfind("\n@@ -", 0, first) + 1) or (first and text.startswith("@@ -")):
        hunk.read(text[header : header + 100])
        same = text.count("\n ", header, first)
        hunk.old += same + text.count("\n-", header, first)
        hunk.new += same + text.count("\n+", header, first)
    for place, line in enumerate(text[start:end].removesuffix("\n").split("\n")):
        yield Line(*hunk.read(line if place or start == first else text[first : first + 2]), line)


def files(text: str) -> list[File]:
    """Return the first files of a diff that git made."""
    text = f"\n{text}"
    starts = [match.start() for match in islice(_FILE.finditer(text), MOST_FILES + 1)]
    return [_file(text, *span) for span in pairwise([*starts, len(text)])][:MOST_FILES]


def _file(text: str, start: int, end: int) -> File:
    names = text[start + 1 : start + 1000].partition("\n")[0].removeprefix("diff --git ")
    old, new = names[: len(names) // 2], names[len(names) // 2 + 1 :]
    body = text.find("\n@@ -", start, end)
    added, removed = (text.count(sign, body, end) if body > 0 else 0 for sign in ("\n+", "\n-"))
    return File(new[2:] if old[1:] == new[1:] else names, start, added, removed)
