"""Finds the visible branch of each conversation."""

from collections.abc import Iterator

from msgspec import Raw, Struct

from hermes_hookspecs import LeftOut, Said, Source, Unreadable
from hermes_hookspecs.support.branches import visible_branch
from hermes_hookspecs.support.dialogue import Dialogue
from hermes_hookspecs.support.documents import opens_with, read_documents
from hermes_hookspecs.support.jsonl import Decoder
from hermes_hookspecs.support.times import moment

from .messages import Message

_ROOT = "00000000-0000-4000-8000-000000000000"


class Conversation(Struct):
    uuid: str
    chat_messages: list[Raw]  # each is decoded by itself, so that a bad one costs no other
    name: str | None = None
    created_at: object = None
    current_leaf_message_uuid: str | None = None


class _Sender(Struct):
    sender: object = None


class _Outline(Struct):
    """What is left of a conversation in a file that is cut short, whatever its order of keys."""

    chat_messages: list[_Sender | None]
    uuid: str | None = None

    def is_claudes(self) -> bool:
        if not self.chat_messages:
            return bool(self.uuid)
        return any(each and each.sender in ("human", "assistant") for each in self.chat_messages)


_conversation: Decoder[Conversation] = Decoder(Conversation)
_outline: Decoder[_Outline] = Decoder(_Outline)
_message: Decoder[Message] = Decoder(Message)


class ClaudeExport:
    def recognises(self, source: Source) -> bool:
        return opens_with(source, ["chat_messages"], _outline, _Outline.is_claudes)

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        for number, each in enumerate(read_documents(source, _conversation), 1):
            if isinstance(each, Unreadable):
                yield each
            elif not each.chat_messages:
                yield LeftOut("not a conversation")
            else:
                yield from _read(each, number)


def _read(conversation: Conversation, number: int) -> Iterator[Said | LeftOut | Unreadable]:
    messages: dict[str, Message] = {}
    for position, raw in enumerate(conversation.chat_messages, 1):
        try:
            message = _message(raw)
        except ValueError as error:
            yield Unreadable(f"conversation {number}, message {position}: {error}")
            continue
        if messages.setdefault(message.uuid, message) is not message:
            yield LeftOut("second copy")
    branch = visible_branch(_parents(messages), conversation.current_leaf_message_uuid)
    start = moment(conversation.created_at)
    dialogue = Dialogue(conversation.uuid, conversation.name or None, start)
    for message in map(messages.pop, branch):
        at = moment(message.created_at)
        yield from dialogue.say(message.uuid, message.role, at, message.pieces())
    if messages:
        yield LeftOut("abandoned branch", len(messages))


def _parents(messages: dict[str, Message]) -> dict[str, str | None]:
    """Return each message's parent, the oldest first. Without links, each follows the last."""
    links = {}
    previous = _ROOT
    for uuid, message in messages.items():
        links[uuid] = message.parent_message_uuid or previous
        previous = uuid

    def written(uuid: str) -> float:
        at = moment(messages[uuid].created_at)
        return at.timestamp() if at else 0

    return {u: None if links[u] == _ROOT else links[u] for u in sorted(links, key=written)}
