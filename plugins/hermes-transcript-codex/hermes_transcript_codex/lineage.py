"""Whose message is this, and which one? A fork repeats its ancestors under its own time."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from hermes_hookspecs import Role
from hermes_hookspecs.support.jsonl import digest
from hermes_hookspecs.support.times import moment

from .lines import Item

_UUID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-([0-9a-f])[0-9a-f-]{21}")
_SECOND = timedelta(seconds=1)


@dataclass
class Thread:
    id: str
    start: datetime | None = None
    folder: str | None = None
    is_subagent: bool = False


class Lineage:
    """A file's own thread, then its parent, and so on; and the turn that is being read."""

    def __init__(self, header: Item) -> None:
        self.threads: list[Thread] = []
        self.first_own_ordinal = header.subagent_history_start_ordinal or 0
        self._copied_at: datetime | None = None
        self._turn: str | None = None
        self._turn_start: datetime | None = None
        self._anchor = ""  # the turn, or else the first ancestor, and the prompts since
        self._times_said: Counter[str] = Counter()
        self._add(header)

    def adopt(self, header: Item, written: datetime | None) -> bool:
        """Take a further header. Return False if it opens another conversation instead."""
        is_parent = len(self.threads) > 1 and header.id == self.threads[-1].id
        if not is_parent and any(header.id == thread.id for thread in self.threads):
            return True
        if self._times_said:
            return is_parent
        if is_parent:
            self.threads.pop()
        self._add(header)
        self._copied_at = written
        return True

    def begin_turn(self, id: str | None, started_at: object = None) -> None:
        if not id or id == self._turn:
            return
        uuid = _UUID.fullmatch(id)
        self._turn = id
        self._anchor = id if uuid else digest(self._anchor, id)  # other ids recur in every thread
        if uuid and uuid[3] == "7":  # it opens with its time, in milliseconds
            self._turn_start = moment(int(uuid[1] + uuid[2], 16))
        else:  # whole seconds, rounded up so that a thread's first turn is not before the thread
            self._turn_start = moment(started_at + 0.999) if isinstance(started_at, int) else None

    def key(self, role: Role, text: str) -> str:
        """Replies do not move the anchor, since a subagent's copy leaves some of them out."""
        key = digest(self._anchor, role, text)
        if role == "user":
            self._anchor = key
        self._times_said[key] += 1
        return f"{key}-{self._times_said[key]}"

    def place(self, written: datetime | None) -> tuple[Thread, datetime | None]:
        """Return the thread in which a line was first said, and when."""
        own, *ancestors = self.threads
        if ancestors and (turn := self._turn_start):
            begun = (each for each in self.threads if not each.start or each.start <= turn)
            if (thread := next(begun, ancestors[-1])) is not own:
                return thread, turn
        elif self._came_with_the_copy(written) and not own.is_subagent:  # a model is that fast
            return ancestors[0], ancestors[0].start
        return own, written or own.start

    def _came_with_the_copy(self, written: datetime | None) -> bool:
        return bool(written and self._copied_at and written - self._copied_at < _SECOND)

    def _add(self, header: Item) -> None:
        is_subagent = isinstance(header.source, dict) and "subagent" in header.source
        thread = Thread(str(header.id), moment(header.timestamp), header.cwd, is_subagent)
        self.threads.append(thread)
        if header.forked_from_id:  # this stands in until the parent's own header comes
            self.threads.append(replace(thread, id=header.forked_from_id, start=None))
        self._anchor = self.threads[-1].id
