"""What in a session is dialogue."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import takewhile, zip_longest

from hermes_hookspecs import LeftOut, Role, Said
from hermes_hookspecs.support.dialogue import Dialogue, Piece, key_by_content
from hermes_hookspecs.support.times import moment

from .records import Input, Message, Part, Revert, Session

_NOT_DIALOGUE = {
    "reasoning": "reasoning",
    "tool": "tool call",
    "file": "attachment",
    "compaction": "recap",
    "subtask": "prompt to a subagent",
    **dict.fromkeys(
        ["step-start", "step-finish", "snapshot", "patch", "agent", "retry"], "bookkeeping"
    ),
}
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_SHELL_NOTICE = "The following tool was executed by the user"
_UNTITLED = ("New session - ", "Child session - ")


def read_session(session: Session, messages: list[Message]) -> Iterator[Said | LeftOut]:
    if not messages:
        yield LeftOut("not a conversation")
    messages = sorted(messages, key=lambda each: (each.info.time.created or 0, each.info.id))
    unfinished = _unfinished(messages)
    kept = _before(session.revert, messages) if session.revert else messages
    if len(kept) < len(messages):
        yield LeftOut("abandoned branch", len(messages) - len(kept))
    dialogue = _dialogue(session, kept)
    for message, following in zip_longest(kept, kept[1:]):
        info = message.info
        if info.role not in _ROLES:
            yield LeftOut("unknown type")
        elif info.role == "assistant" and info.summary is True:
            yield LeftOut("recap")
        elif message is unfinished:
            yield LeftOut("unfinished message")
        else:
            pieces = [_piece(part, following) for part in message.parts]
            pieces += [LeftOut("error notice")] * bool(info.error)
            yield from dialogue.say(info.id, _ROLES[info.role], moment(info.time.created), pieces)


def _dialogue(session: Session, messages: list[Message]) -> Dialogue:
    """A fork copies messages under new ids, so only their times and words identify them."""
    roles = {each.info.id: each.info.role for each in messages if each.info.time.created}
    seen: Counter[str] = Counter()

    def key(id: str, at: datetime | None, text: str) -> str:
        # Subagents that start together may well say the same thing in the same millisecond.
        name = f"{session.id} {id}" if session.parent_id or id not in roles else roles[id]
        content = key_by_content(name, at, text)
        seen[content] += 1
        return f"{content} {seen[content]}"

    titled = session.title and not session.title.startswith(_UNTITLED)
    title = session.title if titled else session.directory
    return Dialogue(session.id, title, moment(session.time.created), key, bool(session.parent_id))


def _unfinished(messages: list[Message]) -> Message | None:
    """Only the last reply can still grow. An earlier one without an end was cut off for good."""
    last = next((each for each in reversed(messages) if each.info.role == "assistant"), None)
    return last if last and not (last.info.time.completed or last.info.error) else None


def _before(revert: Revert, messages: list[Message]) -> list[Message]:
    """Undone messages stay where they are until the next prompt."""
    kept = list(takewhile(lambda each: each.info.id != revert.message_id, messages))
    if revert.part_id and len(kept) < len(messages):
        cut = messages[len(kept)]
        parts = takewhile(lambda part: part.id != revert.part_id, cut.parts)
        kept.append(replace(cut, parts=list(parts)))
    return kept


def _piece(part: Part, following: Message | None) -> Piece:
    if part.type != "text":
        return LeftOut(_NOT_DIALOGUE.get(part.type, "unknown type"))
    if not (part.synthetic or part.ignored):
        return part.text or ""
    if part.text == _SHELL_NOTICE and following:  # what was typed is only in the call that follows
        for call in following.parts:
            if call.state and isinstance(given := call.state.input, Input) and given.command:
                return f"!{given.command}"
    return LeftOut("injected context")
