"""The lines that Codex writes, in all three layouts. Tool output stays unparsed."""

from typing import Any, Literal

from msgspec import Raw, Struct, field

from hermes_hookspecs import Source
from hermes_hookspecs.support.jsonl import Decoder, first_objects


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None


class Tagged(Struct, gc=False):
    type: Any = None
    turn_id: str | None = None


class Item(Struct, gc=False):
    """A header, a message, a tool call or an event."""

    type: str | None = None
    id: str | int | None = None
    timestamp: Any = None
    role: str | None = None
    content: Raw = Raw(b"null")
    metadata: Tagged | None = field(default=None, name="internal_chat_message_metadata_passthrough")
    turn_id: str | None = None
    started_at: Any = None
    num_turns: int | None = None
    item: Tagged | None = None
    message: Any = None
    cwd: str | None = None
    source: Any = None
    forked_from_id: str | None = None
    subagent_history_start_ordinal: int | None = None


class Line(Item, gc=False):
    """An envelope around an item or, in the flat layout, the item itself."""

    payload: Item | list[Raw] | str | None = None
    ordinal: int | None = None
    record_type: str | None = None


decode_line: Decoder[Line] = Decoder(Line)
decode_content: Decoder[list[Block] | str | None] = Decoder(list[Block] | str | None)

_ENVELOPES = {b"session_meta", b"response_item", b"event_msg", b"turn_context"}


def kind_of_file(source: Source) -> Literal["rollout", "index"] | None:
    """The first line that tells decides, so another tool's file costs one line."""
    for line in first_objects(source):
        keys = line.keys()
        if "role" in keys:
            return None
        if keys >= {"type", "payload"} and bytes(line["type"]).strip(b'"') in _ENVELOPES:
            return "rollout"
        if keys >= {"session_id", "ts", "text"} or keys >= {"id", "thread_name"}:
            return "index"
        is_flat_header = keys >= {"id", "timestamp"} and "type" not in keys
        if keys == {"record_type"} or (is_flat_header and keys & {"instructions", "git"}):
            return "rollout"
        if not is_flat_header and "payload" not in keys:
            return None
    return None
