"""The lines that Claude Code writes. Tool calls and results, most of the bytes, stay unparsed."""

from typing import Any

from msgspec import Raw, Struct

from hermes_hookspecs import Source
from hermes_hookspecs.support.jsonl import Decoder, first_objects

_NULL = Raw(b"null")


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    is_error: bool | None = None
    content: Raw = _NULL


Content = str | list[Block] | None


class Message(Struct, gc=False):
    content: Content = None


class Origin(Struct, gc=False):
    kind: str | None = None


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Raw = _NULL
    command_mode: str | None = None
    is_meta: bool | None = None
    origin: Origin | str | None = None


class Line(Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    version: Any = None
    message: Message | str | None = None
    attachment: Attachment | None = None
    content: Raw = _NULL
    origin: Origin | str | None = None
    prompt_source: Any = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    custom_title: Any = None
    ai_title: Any = None
    summary: Any = None
    leaf_uuid: str | None = None
    display: Raw = Raw()  # only in history.jsonl


decode_line: Decoder[Line] = Decoder(Line)
decode_content: Decoder[Content] = Decoder(Content)

_OWN_KEYS = {"sessionId", "parentUuid", "leafUuid", "agentId", "snapshot"}


def is_claude_code(source: Source) -> bool:
    """The first line that tells decides, so another tool's file costs one line."""
    for line in first_objects(source):
        keys = line.keys()
        if "role" in keys or "payload" in keys:
            return False
        if "type" not in keys:
            return keys >= {"display", "project"}
        if keys & _OWN_KEYS or keys >= {"uuid", "message"}:
            return True
    return False
