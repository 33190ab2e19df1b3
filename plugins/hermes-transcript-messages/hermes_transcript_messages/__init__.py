"""Imports conversations in plain JSON Lines: one object a line, with `role` and `content`."""

from collections.abc import Iterator

from hermes_hookspecs import LeftOut, Said, Source, Transcript, Unreadable, hookimpl

lazy from .conversations import Conversations
lazy from .lines import holds_messages

HERMES_CONTRACT = 1


class Messages:
    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() not in (".jsonl", ".ndjson"):
            return False
        return holds_messages(source)

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        return Conversations().read(source)


@hookimpl
def hermes_transcript() -> Transcript:
    return Messages()
