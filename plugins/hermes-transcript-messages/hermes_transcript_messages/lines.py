"""The lines of the format, as people and scripts write them."""

from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from hermes_hookspecs import Source
from hermes_hookspecs.support.jsonl import Decoder, first_objects


class Part(Struct, gc=False):
    type: str | None = None
    text: str | None = None


class Line(Struct, gc=False):
    role: str
    content: str | int | float | list[Part | str] | Part | UnsetType | None = UNSET
    id: str | int | float | None = None
    session: str | int | float | None = None
    name: str | int | None = None
    timestamp: Any = None
    tool_calls: list[Raw] | None = None


decode_line: Decoder[Line] = Decoder(Line)

# Codex's oldest files have lines with `role` and `content` too, but never open with one.
_KEYS_OF_OTHER_TOOLS = {"type", "record_type", "instructions", "git", "sessionId"}


def holds_messages(source: Source) -> bool:
    """The first line that tells decides, so a mistake in the opening line costs only itself."""
    for line in first_objects(source):
        if line.keys() >= {"role", "content"}:
            return True
        if "role" not in line and line.keys() & _KEYS_OF_OTHER_TOOLS:
            return False
    return False
