"""Transcripts: the conversations that other tools keep."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Protocol, runtime_checkable

from .substores import Role


class Source(Protocol):
    """A file, or a member of a zip. The host finds it, and unpacks it within limits."""

    @property
    def path(self) -> PurePosixPath:
        """Its whole path, without `.zst`. A member's goes through its zip: /a/b.zip/c.json."""

    @property
    def head(self) -> bytes:
        """Its first 256 KB, without a byte-order mark. Nothing is read until this is asked for."""

    def open(self) -> AbstractContextManager[BinaryIO]:
        """Give its bytes as a stream, without a byte-order mark. The stream cannot seek."""

    def on_disk(self) -> Path:
        """Return the file itself, to open it as a database or to read what lies beside it.

        The host then reads this source at every import, even if the file has not changed. Raises
        `InvalidInput` for one that is packed.
        """


@dataclass(frozen=True)
class Said:
    """One message. The host redacts it and makes the record."""

    key: str  # the same in every copy, fork and export of this message, and in no other message
    session: str  # the source's id for the conversation
    role: Role
    text: str
    at: datetime | None  # with a zone: the message's time, else its conversation's start
    id: str | None = None  # the source's id for the message
    speaker: str | None = None  # a name, where the source has one
    title: str | None = None  # the conversation's title, or the folder that it worked in


@dataclass(frozen=True)
class LeftOut:
    """Something that is not kept, on purpose. The host counts these by reason."""

    reason: str  # a few fixed words, such as "tool result"
    count: int = 1


@dataclass(frozen=True)
class Unreadable:
    """A part of a source that is damaged, or that a person must correct."""

    reason: str  # where and why, such as "line 7: it is not JSON". Do not quote the content


@runtime_checkable
class Transcript(Protocol):
    """One format. It only ever reads."""

    def recognises(self, source: Source) -> bool:
        """Say whether the source is in this format, and in no other. Look at `path` first."""

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        """Yield the messages in order, in flat memory, and an account of all else.

        Raise `InvalidInput` if no more can be read. What was yielded until then is kept.
        """
