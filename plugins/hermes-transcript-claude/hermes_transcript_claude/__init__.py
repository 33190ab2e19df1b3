"""Imports Claude Code's conversations."""

from collections.abc import Iterator

from hermes_hookspecs import LeftOut, Said, Source, Transcript, Unreadable, hookimpl

HERMES_CONTRACT = 1


class ClaudeCode:
    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() != ".jsonl":
            return False
        from .lines import is_claude_code

        return is_claude_code(source)

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        from .lines import decode_line, is_claude_code
        from .session import Session

        yield from Session().read(source, decode_line)
        if source.head and not is_claude_code(source):
            yield Unreadable("it does not open as Claude Code's files do")


@hookimpl
def hermes_transcript() -> Transcript:
    return ClaudeCode()
