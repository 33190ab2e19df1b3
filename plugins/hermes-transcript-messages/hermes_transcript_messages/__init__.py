"""Imports conversations in plain JSON Lines: one object a line, with `role` and `content`."""

from collections.abc import Iterator

from hermes_hookspecs import LeftOut, Said, Source, Transcript, Unreadable, hookimpl

HERMES_CONTRACT = 1


class Messages:
    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() not in (".jsonl", ".ndjson"):
            return False
        from .lines import holds_messages

        return holds_messages(source)

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        from .conversations import Conversations

        return Conversations().read(source)


@hookimpl
def hermes_transcript() -> Transcript:
    return Messages()
