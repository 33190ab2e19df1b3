"""What in a message is dialogue."""

import re
from typing import Any

from msgspec import Struct

from hermes_hookspecs import LeftOut, Role
from hermes_hookspecs.support.dialogue import Piece

_NOT_DIALOGUE = {
    "user_editable_context": "injected context",
    "model_editable_context": "injected context",
    "thoughts": "reasoning",
    "reasoning_recap": "reasoning",
    "system_error": "error notice",
}

# U+E200 and U+E201 enclose a code whose fields U+E202 separates. Two kinds stand for words.
_ENTITY = re.compile(r'\ue200entity\ue202\["[^"\ue200]*", ?"([^"\ue200]*)"[^\ue200\ue201]*\ue201')
_LINK = re.compile(r"\ue200url\ue202([^\ue200-\ue202]*+)[^\ue200\ue201]*+\ue201")
_CITATION = re.compile(r" ?\ue200[^\ue200\ue201]*\ue201|【[\d:]+†[^【】]*】|[\ue200-\ue206]")


class Author(Struct):
    role: str


class Part(Struct):
    content_type: str | None = None
    text: str | None = None


class Content(Struct):
    content_type: str = "text"
    parts: list[str | Part | None] | None = None
    text: str | None = None


class Metadata(Struct):
    is_visually_hidden_from_conversation: Any = None
    is_user_system_message: Any = None
    attachments: list[Any] | None = None


class Message(Struct):
    author: Author
    id: str | None = None
    create_time: object = None
    content: Content | None = None
    status: str | None = None
    recipient: str | None = None
    channel: str | None = None
    metadata: Metadata | None = None

    @property
    def role(self) -> Role:
        return "user" if self.author.role == "user" else "assistant"

    def pieces(self) -> list[Piece]:
        content, metadata = self.content or Content(), self.metadata or Metadata()
        if reason := self._why_left_out(content, metadata):
            return [LeftOut(reason)]
        pieces = [self._piece(part) for part in content.parts or [content.text] if part]
        # An uploaded image is both a part and an attachment; a document is only the latter.
        unlisted = len(metadata.attachments or ()) - pieces.count(LeftOut("attachment"))
        return pieces + [LeftOut("attachment")] * unlisted

    def _why_left_out(self, content: Content, metadata: Metadata) -> str | None:
        role = self.author.role
        if role == "tool":
            return "tool result"
        if content.content_type in _NOT_DIALOGUE:
            return _NOT_DIALOGUE[content.content_type]
        if role == "assistant" and self.recipient not in ("all", None):
            return "tool call"
        if self.channel == "analysis":
            return "reasoning"
        hidden = metadata.is_visually_hidden_from_conversation or metadata.is_user_system_message
        if hidden or role == "system":
            return "injected context"
        is_text = content.content_type in ("text", "multimodal_text", "code")
        return None if is_text and role in ("user", "assistant") else "unknown type"

    def _piece(self, part: str | Part) -> Piece:
        if isinstance(part, str):
            return part if self.role == "user" else _without_codes(part)
        if part.content_type == "audio_transcription":
            return part.text or ""
        return LeftOut("attachment")


def _without_codes(text: str) -> str:
    if text.isascii():
        return text
    return _CITATION.sub("", _LINK.sub(r"\1", _ENTITY.sub(r"\1", text)))
