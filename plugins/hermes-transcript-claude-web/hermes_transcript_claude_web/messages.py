"""What in a message is dialogue."""

import re

from msgspec import Raw, Struct

from hermes_hookspecs import LeftOut, Role
from hermes_hookspecs.support.dialogue import Piece, words

_NOT_DIALOGUE = {
    "thinking": "reasoning",
    "redacted_thinking": "reasoning",
    "tool_use": "tool call",
    "tool_result": "tool result",
    "token_budget": "bookkeeping",
    "image": "attachment",
    "document": "attachment",
}

# A tag that is never closed is reasoning that was cut off, unless a sentence merely names it.
_THINKING = re.compile(
    r"<antThinking>(?:(?:(?!<antThinking>).)*?</antThinking>\s*|(?<=^<antThinking>).*)", re.S | re.M
)
_PLACEHOLDER = "This block is not supported on your current device yet."


class Block(Struct):
    type: str
    text: str | None = None

    def piece(self) -> Piece:
        if self.type in ("text", "voice_note"):
            return self.text or ""
        return LeftOut(_NOT_DIALOGUE.get(self.type, "unknown type"))


class Message(Struct):
    uuid: str
    sender: str
    created_at: object = None
    parent_message_uuid: str | None = None
    text: str | None = None
    content: list[Block] | None = None
    attachments: list[Raw] | None = None
    files: list[Raw] | None = None

    @property
    def role(self) -> Role:
        return "user" if self.sender == "human" else "assistant"

    def pieces(self) -> list[Piece]:
        if self.sender not in ("human", "assistant"):
            return [LeftOut("unknown type")]
        pieces = [block.piece() for block in self.content or ()]
        # `text` flattens every block, so it may hold reasoning. It serves where blocks say nothing.
        if not words(pieces) and LeftOut("reasoning") not in pieces:
            pieces.append(self.text or "")
        if self.role == "assistant":
            pieces = [*_without_asides(piece) for piece in pieces]
        attached = len(self.attachments or ()) + len(self.files or ())
        return pieces + [LeftOut("attachment")] * attached


def _without_asides(piece: Piece) -> list[Piece]:
    if isinstance(piece, LeftOut):
        return [piece]
    text = piece.replace(f"```\n{_PLACEHOLDER}\n```", "").replace(_PLACEHOLDER, "")
    text, thoughts = _THINKING.subn("", text)
    return [text, *[LeftOut("reasoning")] * thoughts]
