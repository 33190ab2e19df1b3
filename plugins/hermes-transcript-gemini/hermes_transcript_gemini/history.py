"""Replays a session's log into what was really said.

Gemini CLI's own replay gives what the model still sees. That lacks what compression removed, and
has a recap and copies under new ids in its place. Here only a rewind takes a message away.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest

from hermes_hookspecs import LeftOut, Role
from hermes_hookspecs.support.dialogue import Piece, words
from hermes_hookspecs.support.times import moment

from .records import Record

_ACKNOWLEDGEMENTS = (
    "Got it. Thanks for the additional context!",
    "Got it. Thanks for the context!",
)


@dataclass
class Message:
    role: Role
    at: datetime | None
    pieces: list[Piece]
    likeness: int | None  # shared by a message that has words and its copies
    original: Message | None = None
    abandoned: bool = False

    def outcome(self) -> list[Piece]:
        return [LeftOut("abandoned branch")] if self.abandoned else self.pieces

    def leave_out(self, reason: str) -> None:
        self.pieces, self.likeness = [LeftOut(reason)], None


class History:
    def __init__(self) -> None:
        self.messages: dict[str, Message] = {}  # all that were ever written, in order
        self._live: dict[str, Message] = {}  # those that the model still sees

    def write(self, id: str, record: Record) -> bool:
        """Add a message, or replace its earlier version. Say whether it is new."""
        known = self._live.get(id)
        if known and known.original:
            return False
        sent = record.sent()
        role: Role = "user" if record.type == "user" else "assistant"
        text = "".join(words(sent).split())
        likeness = hash((role, text)) if text else None
        message = Message(role, moment(record.timestamp), record.shown(sent), likeness)
        self.messages[id] = self._live[id] = message
        return not known

    def knows(self, id: str) -> bool:
        return id in self._live

    def rewind(self, id: str) -> None:
        """Abandon this message and all later ones; all, if it is unknown."""
        while self._live:
            last, message = self._live.popitem()
            (message.original or message).abandoned = True
            if last == id:
                break

    def replace(self, records: dict[str, Record]) -> None:
        """Take a snapshot of the whole list. A known message stays as it was first written."""
        added = [id for id in records if id not in self.messages]
        for id in added:
            self.write(id, records[id])
        self.exchange([id for id in self._live if id not in records], added)
        self._live = {id: self.messages[id] for id in records}
        for message in self._live.values():
            (message.original or message).abandoned = False

    def exchange(self, removed: Iterable[str], added: Iterable[str]) -> None:
        """Take messages from the model's sight, and find the recap and the copies among the new."""
        originals = defaultdict(list)
        for id in removed:
            if (message := self._live.pop(id, None)) and message.likeness:
                originals[message.likeness].append(message.original or message)
        new = [self.messages[id] for id in added]
        _leave_out_recaps(new)
        for message in reversed(new):  # compression retains the latest turns
            if message.likeness and originals[message.likeness]:
                message.original = originals[message.likeness].pop()
                message.pieces = [LeftOut("second copy")]


def _leave_out_recaps(messages: list[Message]) -> None:
    for message, reply in zip_longest(messages, messages[1:]):
        text = words(message.pieces)
        canned = reply and words(reply.pieces) in _ACKNOWLEDGEMENTS
        is_snapshot = text.endswith("</state_snapshot>") or (canned and "<state_snapshot>" in text)
        if message.role == "user" and (is_snapshot or (canned and reply.at == message.at)):
            message.leave_out("recap")
            if canned:
                reply.leave_out("recap")
