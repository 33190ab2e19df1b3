"""Finds the visible branch of each conversation."""

from collections.abc import Iterator

from msgspec import UNSET, Raw, Struct, UnsetType

from hermes_hookspecs import LeftOut, Said, Source, Unreadable
from hermes_hookspecs.support.branches import visible_branch
from hermes_hookspecs.support.dialogue import Dialogue
from hermes_hookspecs.support.documents import opens_with, read_documents
from hermes_hookspecs.support.jsonl import Decoder
from hermes_hookspecs.support.times import moment

from .messages import Message


class Node(Struct):
    message: Raw = Raw()  # decoded by itself, so that a bad one costs no other
    parent: str | UnsetType | None = UNSET


class Conversation(Struct):
    mapping: dict[str, Node]
    conversation_id: str | None = None
    id: str | None = None
    title: str | None = None
    create_time: object = None
    current_node: str | None = None

    def is_chatgpts(self) -> bool:
        return any(node.message and node.parent is not UNSET for node in self.mapping.values())


_conversation: Decoder[Conversation] = Decoder(Conversation)
_message: Decoder[Message | None] = Decoder(Message | None)


class ChatGptExport:
    def recognises(self, source: Source) -> bool:
        return opens_with(source, ["mapping"], _conversation, Conversation.is_chatgpts)

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        for number, each in enumerate(read_documents(source, _conversation), 1):
            if isinstance(each, Unreadable):
                yield each
            elif not each.mapping:
                yield LeftOut("not a conversation")
            elif not each.is_chatgpts():
                yield Unreadable(f"conversation {number}: its mapping is not a tree of messages")
            else:
                yield from _read(each, number)


def _read(conversation: Conversation, number: int) -> Iterator[Said | LeftOut | Unreadable]:
    messages: dict[str, Message] = {}
    for name, node in conversation.mapping.items():
        try:
            if node.message and (message := _message(node.message)):
                messages[name] = message
        except ValueError as error:
            yield Unreadable(f"conversation {number}, a message: {error}")

    def written(name: str) -> float:
        at = moment(messages[name].create_time) if name in messages else None
        return at.timestamp() if at else 0

    nodes = conversation.mapping
    parents = {name: nodes[name].parent or None for name in sorted(nodes, key=written)}
    branch = visible_branch(parents, conversation.current_node)
    session = conversation.conversation_id or conversation.id or branch[0]
    dialogue = Dialogue(session, conversation.title or None, moment(conversation.create_time))
    for name in branch:
        if not (message := messages.pop(name, None)):
            continue
        if message.status == "in_progress" and name == branch[-1]:  # earlier ones stay so for ever
            yield LeftOut("unfinished message")
        else:
            at = moment(message.create_time)
            yield from dialogue.say(message.id or name, message.role, at, message.pieces())
    if messages:
        yield LeftOut("abandoned branch", len(messages))
