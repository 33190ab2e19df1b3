"""Turns messages that are made of parts into what a transcript yields."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from hermes_hookspecs import LeftOut, Role, Said

from .jsonl import digest

Piece = str | LeftOut  # a part of a message: its words, or why it is not kept

_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


def words(pieces: Iterable[Piece]) -> str:
    """Join the words among the pieces."""
    texts = (piece for piece in pieces if isinstance(piece, str) and piece.strip())
    return "\n\n".join(text.strip("\r\n") for text in texts).strip()


def key_by_content(name: str, at: datetime | None, text: str) -> str:
    """Return a key for a message whose name other messages, or its own drafts, may have too."""
    return digest(name, at, "".join(text.split()))  # copies differ in their spacing


def key_by_id(id: str, at: datetime | None, text: str) -> str:
    """Return a key for a message that never changes. Only a UUID is trusted to be unique."""
    return id if _UUID.fullmatch(id) else key_by_content(id, at, text)


@dataclass(frozen=True)
class Dialogue:
    """What the messages of one conversation share."""

    session: str
    title: str | None
    start: datetime | None
    key: Callable[[str, datetime | None, str], str] = key_by_id  # from an id, a time and a text
    of_subagent: bool = False

    def say(
        self, id: str, role: Role, at: datetime | None, pieces: list[Piece]
    ) -> Iterator[Said | LeftOut]:
        """Yield a message's words as one `Said`, and an account of the rest."""
        left_out = [piece for piece in pieces if isinstance(piece, LeftOut)]
        yield from left_out
        if not (text := words(pieces)):
            if not left_out:
                yield LeftOut("empty message")
        elif self.of_subagent and role == "user":
            yield LeftOut("prompt to a subagent")
        else:
            at = at or self.start
            speaker = "subagent" if self.of_subagent else None
            yield Said(
                self.key(id, at, text), self.session, role, text, at, id, speaker, self.title
            )
