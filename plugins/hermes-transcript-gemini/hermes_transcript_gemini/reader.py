"""Reads a session in either layout: one object, or a log of changes."""

from collections.abc import Iterator

from msgspec import Raw

from hermes_hookspecs import InvalidInput, LeftOut, Said, Source, Unreadable
from hermes_hookspecs.support.dialogue import Dialogue, key_by_content
from hermes_hookspecs.support.documents import opens_with, read_documents
from hermes_hookspecs.support.jsonl import Decoder, first_lines, read_lines
from hermes_hookspecs.support.times import moment

from .history import History
from .records import Metadata, Record

_record: Decoder[Record] = Decoder(Record)


class GeminiSessions:
    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() == ".jsonl":
            return _is_log(source)
        return opens_with(source, ["projectHash", "lastUpdated", "messages"], _record, _is_whole)

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        if source.path.suffix.lower() != ".json" and _is_log(source):
            yield from _read_log(source)
            return
        for record in read_documents(source, _record, salvage=True):
            if isinstance(record, Unreadable):
                raise InvalidInput(record.reason)
            if not _is_whole(record):
                raise InvalidInput("it lacks a session's sessionId, projectHash and messages")
            session = _Session(source.path.stem)
            yield from session.apply(record, "the list of messages")
            yield from session.dialogue()


def _is_whole(record: Record) -> bool:
    return record.is_header() and record.messages is not None


def _is_log(source: Source) -> bool:
    """A log that has lost its header is still known by its name together with its updates."""
    named = source.path.name.startswith("session-")
    if not (named or b'"projectHash"' in source.head):
        return False
    return any(
        (line.is_header() and not line.type) or (named and line.update and line.update.last_updated)
        for line in first_lines(source, _record)
    )


def _read_log(source: Source) -> Iterator[Said | LeftOut | Unreadable]:
    session = _Session(source.path.stem)
    try:
        for number, line in read_lines(source, _record):
            if isinstance(line, Record):
                yield from session.apply(line, f"line {number}")
            else:
                session.damaged = True
                yield line
    except InvalidInput as error:  # a packed file was cut short; what came before is still good
        yield Unreadable(str(error))
    yield from session.dialogue()


class _Session:
    """Holds one session's words, since any later line may withdraw them."""

    def __init__(self, fallback_id: str) -> None:
        self.damaged = False
        self._about = Metadata(fallback_id)
        self._folder: str | None = None
        self._history = History()
        self._just_added: list[str] = []  # by the unbroken run of message lines before this one

    def apply(self, record: Record, where: str) -> Iterator[LeftOut | Unreadable]:
        if record.id:
            self._folder = self._folder or record.folder()
            if self._history.write(record.id, record):
                self._just_added.append(record.id)
            else:
                yield LeftOut("second copy")
            return
        just_added, self._just_added = self._just_added, []
        if record.rewind_to is not None:
            # An unknown id withdraws everything, which one damaged line must not bring about.
            if self._history.knows(record.rewind_to) or not self.damaged:
                self._history.rewind(record.rewind_to)
        elif record.patch:
            if record.patch.remove_ids:
                self._history.exchange(record.patch.remove_ids, just_added)
        elif record.update or record.is_header():
            yield from self._update(record.update or record, where)
        else:
            yield LeftOut("unknown type")
            return
        yield LeftOut("bookkeeping")

    def dialogue(self) -> Iterator[Said | LeftOut]:
        about = self._about
        dialogue = Dialogue(
            about.session_id or "",
            about.summary or self._folder,
            moment(about.start_time),
            key_by_content,  # so that a reply that is written again with more words is not lost
            of_subagent=about.kind == "subagent",
        )
        for id, message in self._history.messages.items():
            yield from dialogue.say(id, message.role, message.at, message.outcome())

    def _update(self, update: Metadata, where: str) -> Iterator[Unreadable]:
        for name in ("session_id", "start_time", "kind", "summary"):
            setattr(self._about, name, getattr(update, name) or getattr(self._about, name))
        if update.messages is not None:
            yield from self._snapshot(update.messages, where)

    def _snapshot(self, messages: list[Raw], where: str) -> Iterator[Unreadable]:
        records = {}
        for position, raw in enumerate(messages, 1):
            try:
                record = _record(raw)
                if not record.id:
                    raise ValueError("it has no id")
            except ValueError as error:
                self.damaged = True
                yield Unreadable(f"{where}, message {position}: {error}")
            else:
                records[record.id] = record
                self._folder = self._folder or record.folder()
        self._history.replace(records)
