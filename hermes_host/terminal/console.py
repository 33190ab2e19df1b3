"""All output. Text from models and files passes through here, and stays text."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence

import click
import msgspec
lazy import rich.console
lazy from rich.table import Table

from ..finding import Finding

# What a terminal would obey instead of showing, and the marks that reorder text.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

LEVEL_COLOURS = {"ok": "green", "warning": "yellow", "error": "red"}


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda match: "" if match[0] == "\r" else ascii(match[0])[1:-1], text)


def say(text: str, colour: str | None = None) -> None:
    """Write a line to standard error. The colour "dim" is for asides."""
    click.echo(_styled(text, colour), err=True, color=_has_colour(2))


def warn(text: str) -> None:
    say(f"warning: {text}", "yellow")


class Console:
    """Standard output. It takes the stream for itself, so that no plugin's print can get in."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.on_terminal = os.isatty(1) and not as_json
        self._stream = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace")
        click.get_current_context().find_root().call_on_close(self._stream.close)
        sys.stdout.flush()
        os.dup2(2, 1)

    def write(self, text: str, colour: str | None = None, *, end: str = "\n") -> None:
        colours = _has_colour(self._stream.fileno())
        self._stream.write((_styled(text, colour) if colours else harmless(text)) + end)
        self._stream.flush()

    def json(self, value: object) -> None:
        text = json.dumps(msgspec.to_builtins(value, enc_hook=str), indent=2, ensure_ascii=False)
        self.write(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))

    def report(self, value: object, show: Callable[[], object]) -> None:
        """Print the value as JSON if that was asked for, else let `show` print it."""
        if self.as_json:
            self.json(value)
        else:
            show()

    def listing(
        self, value: object, headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str
    ) -> None:
        """Print JSON, a table on a terminal, or else lines with tabs."""
        if self.as_json:
            return self.json(value)
        cells = [[" ".join(harmless(str(cell)).split()) for cell in row] for row in rows]
        if not cells:
            return say(empty, "dim") if empty else None
        if self.on_terminal:
            return self._table(headings, cells)
        return self.write("\n".join(map("\t".join, cells)))

    def findings(self, findings: Sequence[Finding], empty: str = "") -> bool:
        """Print a check's findings, and say whether any is an error."""

        def show() -> None:
            for each in findings:
                self.write(f"{each.level:8}", LEVEL_COLOURS[each.level], end="")
                self.write(f"{each.subject}: {each.text}")
            if not findings:
                say(empty, "dim")

        self.report(findings, show)
        return any(finding.level == "error" for finding in findings)

    def _table(self, headings: Sequence[str], cells: list[list[str]]) -> None:
        table = Table(box=None, pad_edge=False)
        for heading in headings:  # the last column is the long one
            table.add_column(heading, no_wrap=heading != headings[-1], overflow="fold")
        for row in cells:
            table.add_row(*row)
        width = os.get_terminal_size(self._stream.fileno()).columns or None
        rich.console.Console(file=self._stream, width=width, markup=False, emoji=False).print(table)


def _styled(text: str, colour: str | None) -> str:
    if colour in ("dim", "bold"):
        return click.style(harmless(text), dim=colour == "dim", bold=colour == "bold")
    return click.style(harmless(text), fg=colour) if colour else harmless(text)


def _has_colour(descriptor: int) -> bool:
    return os.isatty(descriptor) and not os.environ.get("NO_COLOR")
