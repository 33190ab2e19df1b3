"""Turns the lines of one file into messages, and tells the messages apart."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from msgspec import UNSET

from hermes_hookspecs import LeftOut, Role, Said, Source, Unreadable
from hermes_hookspecs.support.jsonl import digest, read_lines

from .lines import Line, Part, decode_line, holds_messages
from .timestamps import time_of

_ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "bot": "assistant",
}
_OTHER_ROLES = {
    "system": "injected context",
    "developer": "injected context",
    "tool": "tool result",
    "function": "tool result",
}
_TEXT_PARTS = {None, "text", "input_text", "output_text"}
_OTHER_PARTS = {
    **dict.fromkeys(("image", "image_url", "input_image", "input_audio"), "attachment"),
    **dict.fromkeys(("file", "input_file", "document"), "attachment"),
    **dict.fromkeys(("thinking", "redacted_thinking", "reasoning"), "reasoning"),
    "tool_use": "tool call",
    "tool_result": "tool result",
}


class Conversations:
    def __init__(self) -> None:
        self._unnamed: str | None = None  # the session of the lines that name none
        self._starts: dict[str, datetime] = {}
        self._times_said: Counter[int] = Counter()

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        any_line = False
        for number, line in read_lines(source, decode_line):
            any_line = any_line or not isinstance(line, LeftOut)
            try:
                yield from self._take(line) if isinstance(line, Line) else [line]
            except ValueError as error:
                yield Unreadable(f"line {number}: {error}")
        if not any_line and source.head.strip() and not holds_messages(source):
            yield Unreadable("it has no line of JSON with `role` and `content`")

    def _take(self, line: Line) -> Iterator[Said | LeftOut]:
        role = line.role.strip().lower()
        if role in _OTHER_ROLES:
            yield LeftOut(_OTHER_ROLES[role])
            return
        if role not in _ROLES:
            raise ValueError('its role is unknown; write "user" or "assistant", and a `name`')
        parts = _parts(line)
        text = "\n\n".join(p.text for p in parts if p.text and p.type in _TEXT_PARTS).strip()
        others = [p.type or "" for p in parts if p.type not in _TEXT_PARTS or p.text is None]
        others += ["tool_use"] * len(line.tool_calls or ())
        if text:
            yield self._said(line, _ROLES[role], text)
        elif not others:
            yield LeftOut("empty message")
        yield from (LeftOut(_OTHER_PARTS.get(kind, "unknown type")) for kind in others)

    def _said(self, line: Line, role: Role, text: str) -> Said:
        at = time_of(line.timestamp)
        id, named, name = _label(line.id), _label(line.session), _label(line.name)
        if not (session := named or self._unnamed):
            session = self._unnamed = digest(role, name, text, at)[:16]
        # The words are in every key, since two files may well number their sessions alike.
        if named and id:
            key = digest(named, id, role, text)
        else:
            # A time tells messages apart better than an opening line, which may yet be mended.
            key = digest(named if at else session, id, role, name, text, at)
            self._times_said[int(key, 16)] += 1
            key += f"-{self._times_said[int(key, 16)]}"
        if at:
            self._starts.setdefault(session, at)
        return Said(key, session, role, text, at or self._starts.get(session), id, name)


def _parts(line: Line) -> list[Part]:
    if line.content is UNSET and not line.tool_calls:
        raise ValueError("it has no `content`")
    parts = line.content if isinstance(line.content, list) else [line.content]
    return [
        p if isinstance(p, Part) else Part(text=str(p)) for p in parts if p not in (None, UNSET)
    ]


def _label(value: str | float | None) -> str | None:
    """1, 1.0 and "1" are one label: a table with gaps in a column writes its integers as floats."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else str(value).strip() or None
