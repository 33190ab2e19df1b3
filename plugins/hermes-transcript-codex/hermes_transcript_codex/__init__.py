"""Imports Codex's conversations."""

from collections.abc import Iterator

from hermes_hookspecs import LeftOut, Said, Source, Transcript, Unreadable, hookimpl

HERMES_CONTRACT = 1


class Codex:
    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() != ".jsonl":
            return False
        from .lines import kind_of_file

        return kind_of_file(source) is not None

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        from .lines import decode_line, kind_of_file
        from .rollout import Rollout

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
