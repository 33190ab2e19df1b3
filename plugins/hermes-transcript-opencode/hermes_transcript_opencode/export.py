"""The file that `opencode export` prints."""

from collections.abc import Iterator

from msgspec import Raw, Struct

from hermes_hookspecs import LeftOut, Said, Source, Unreadable
from hermes_hookspecs.support.documents import opens_with, read_documents
from hermes_hookspecs.support.jsonl import Decoder

from .records import Message, Session
from .sessions import read_session


class _Export(Struct):
    info: Session
    messages: list[Raw]  # each is decoded by itself, so that a bad one costs no other


class _Entry(Struct):
    info: Raw = Raw()
    parts: Raw = Raw()


class _Outline(Struct):
    info: Session
    messages: list[_Entry | None] = []

    def is_opencodes(self) -> bool:
        has_parts = any(each and each.info and each.parts for each in self.messages)
        return has_parts or bool(self.info.project_id and self.info.time.created)


_export: Decoder[_Export] = Decoder(_Export)
_outline: Decoder[_Outline] = Decoder(_Outline)
_message: Decoder[Message] = Decoder(Message)


def recognises(source: Source) -> bool:
    return opens_with(source, ["info"], _outline, _Outline.is_opencodes)


def read(source: Source) -> Iterator[Said | LeftOut | Unreadable]:
    for export in read_documents(source, _export, salvage=True):
        if isinstance(export, Unreadable):
            yield export
            continue
        messages = []
        for position, raw in enumerate(export.messages, 1):
            try:
                messages.append(_message(raw))
            except ValueError as error:
                yield Unreadable(f"message {position}: {error}")
        if messages or not export.messages:
            yield from read_session(export.info, messages)
