"""Long results, one page at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from hermes_hookspecs import HermesError

PAGE_LINES = 400
PAGE_CHARACTERS = 24_000
LINE_CHARACTERS = 2_000


def page(lines: Iterable[str], start: int = 1, count: int = PAGE_LINES) -> str:
    """Join lines from the `start`th, reading no more than one page, and say if more follow."""
    shown: list[str] = []
    size = 0
    for number, line in enumerate(lines, 1):
        if number < start:
            continue
        if len(shown) == count or size > PAGE_CHARACTERS:
            return "\n".join([*shown, f"[more follows: call again with start={number}]"])
        shown.append(
            line if len(line) <= LINE_CHARACTERS else f"{line[:LINE_CHARACTERS]} [line cut]"
        )
        size += len(shown[-1]) + 1
    if not shown and start > 1:
        raise HermesError("start is past the end")
    return "\n".join(shown)


def page_of_file(path: Path, start: int = 1, count: int = PAGE_LINES) -> str:
    """Return a page of a text file, with line numbers."""
    if not path.is_file():  # opening a pipe or a device would hang
        raise HermesError("that is not a file" if path.exists() else "no such file")
    # Only \n ends a line, so that the numbers agree with those of grep and git.
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        return page(_numbered_lines(file), start, count) or "[empty file]"


def _numbered_lines(file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: _next_piece(file), ""), 1):
        rest = line
        while rest and not rest.endswith("\n"):  # pass over a huge line without holding it
            rest = _next_piece(file)
        yield f"{number}\t{line}".removesuffix("\n").removesuffix("\r")


def _next_piece(file: TextIO) -> str:
    piece = file.readline(PAGE_CHARACTERS)
    if "\0" in piece:
        raise HermesError("that file is binary, or text that is not UTF-8")
    return piece
