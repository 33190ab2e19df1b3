"""What Gemini CLI writes, and what in a message is dialogue."""

import re
from collections.abc import Iterator

from msgspec import Raw, Struct, field

from hermes_hookspecs import LeftOut
from hermes_hookspecs.support.dialogue import Piece, words

_NOTICES = {"info": "bookkeeping", "warning": "error notice", "error": "error notice"}
_INJECTED = (
    "<session_context>",
    "This is the Gemini CLI. We are setting up the context for our chat.",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
    "System: Potential loop detected.",
)
_HOOK = re.compile(r"^ *<hook_context>.*?(?:</hook_context>|\Z)", re.S | re.M)
_FILES = re.compile(r"^--- Content from referenced files ---", re.M)
_SHELL = re.compile(r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced", re.S)
_FOLDER = re.compile(r"\*\*Workspace Directories:\*\*\n +- (.+)|working in the directory: (.+)")


class Part(Struct, rename="camel"):
    text: str | None = None
    thought: object = None
    function_call: Raw = Raw()
    function_response: Raw = Raw()
    inline_data: Raw = Raw()
    file_data: Raw = Raw()

    def piece(self) -> Piece:
        if self.thought:
            return LeftOut("reasoning")
        if self.text is not None:
            return self.text
        if self.function_call:
            return LeftOut("tool call")
        if self.function_response:
            return LeftOut("tool result")
        return LeftOut("attachment" if self.inline_data or self.file_data else "unknown type")


Content = str | Part | list[str | Part] | None


class Metadata(Struct, rename="camel"):
    session_id: str | None = None
    project_hash: str | None = None
    start_time: object = None
    last_updated: object = None
    kind: str | None = None
    summary: str | None = None
    messages: list[Raw] | None = None  # each is decoded by itself: a bad one costs no other

    def is_header(self) -> bool:
        return bool(self.session_id and self.project_hash)


class Patch(Struct, rename="camel"):
    remove_ids: list[str] = []


class Record(Metadata):
    """A line of a log. One with an `id` is a message."""

    update: Metadata | None = field(default=None, name="$set")
    rewind_to: str | None = field(default=None, name="$rewindTo")
    patch: Patch | None = field(default=None, name="$patch")
    id: str | None = None
    type: str | None = None
    timestamp: object = None
    content: Content = None
    display_content: Content = None
    thoughts: list[Raw] | None = None
    tool_calls: list[Raw] | None = None

    def sent(self) -> list[Piece]:
        """Return the dialogue in the message as the model had it, which is what copies repeat."""
        pieces = _pieces(self.content)
        if self.type == "user":
            return list(_typed(pieces))
        if self.type != "gemini":
            return [LeftOut(_NOTICES.get(self.type or "", "unknown type"))]
        text = "".join(piece for piece in pieces if isinstance(piece, str))  # as it was streamed
        pieces = [text, *(piece for piece in pieces if isinstance(piece, LeftOut))]
        for reason, listed in (("reasoning", self.thoughts), ("tool call", self.tool_calls)):
            if listed and LeftOut(reason) not in pieces:
                pieces.append(LeftOut(reason, len(listed)))
        return pieces

    def shown(self, sent: list[Piece]) -> list[Piece]:
        """Prefer what a person typed to what a custom command made of it."""
        if self.type != "user" or not self.display_content or LeftOut("tool result") in sent:
            return sent
        if sent == ["Please continue."] or (
            LeftOut("injected context") in sent and not words(sent)
        ):
            return [LeftOut("injected context")]  # a nudge displays the last prompt again
        return [*_pieces(self.display_content), LeftOut("injected context")]

    def folder(self) -> str | None:
        """Return the working folder, if this is the context that opens a session."""
        first = next(iter(_pieces(self.content)), None)
        found = isinstance(first, str) and first.startswith(_INJECTED) and _FOLDER.search(first)
        return found[1] or found[2] if found else None


def _pieces(content: Content) -> list[Piece]:
    parts = content if isinstance(content, list) else [content]
    return [part if isinstance(part, str) else part.piece() for part in parts if part]


def _typed(pieces: list[Piece]) -> Iterator[Piece]:
    if results := pieces.count(LeftOut("tool result")):  # any text beside one is the tool's too
        yield LeftOut("tool result", results)
        return
    for piece in pieces:
        if isinstance(piece, LeftOut):
            yield piece
        elif piece.lstrip().startswith(_INJECTED):
            yield LeftOut("injected context")
        elif shell := _SHELL.match(piece):
            yield from (f"!{shell[1]}", LeftOut("tool result"))
        else:
            before, *files = _FILES.split(piece, maxsplit=1)
            text, hooks = _HOOK.subn("", before)
            yield text
            yield from [LeftOut("injected context")] * hooks
            if files:  # they fill the remaining parts
                yield LeftOut("attachment")
                return
