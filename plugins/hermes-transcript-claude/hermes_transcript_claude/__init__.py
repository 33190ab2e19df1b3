"""Imports Claude Code's conversations."""

from collections.abc import Iterator

from hermes_hookspecs import LeftOut, Said, Source, Transcript, Unreadable, hookimpl

lazy from .lines import decode_line, is_claude_code
lazy from .session import Session

HERMES_CONTRACT = 1


class ClaudeCode:
    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() != ".jsonl":
            return False
        return is_claude_code(source)

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        yield from Session().read(source, decode_line)
        if source.head and not is_claude_code(source):
            yield Unreadable("it does not open as Claude Code's files do")


@hookimpl
def hermes_transcript() -> Transcript:
    return ClaudeCode()
