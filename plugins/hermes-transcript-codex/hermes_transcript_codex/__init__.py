"""Imports Codex's conversations."""

from collections.abc import Iterator

from hermes_hookspecs import LeftOut, Said, Source, Transcript, Unreadable, hookimpl

lazy from .lines import decode_line, kind_of_file
lazy from .rollout import Rollout

HERMES_CONTRACT = 1


class Codex:
    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() != ".jsonl":
            return False
        return kind_of_file(source) is not None

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        kind = kind_of_file(source)
        if kind == "index":
            yield LeftOut("not a conversation")
        elif kind == "rollout":
            yield from Rollout().read(source, decode_line)
        elif source.head:
            yield Unreadable("it is not a Codex rollout")


@hookimpl
def hermes_transcript() -> Transcript:
    return Codex()
