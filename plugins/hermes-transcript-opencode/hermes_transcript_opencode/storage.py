"""The folder of small files that OpenCode kept before 1.2. A session's file leads to the rest."""

import re
from collections.abc import Iterator
from pathlib import Path

from hermes_hookspecs import InvalidInput, LeftOut, Said, Source, Unreadable
from hermes_hookspecs.support.documents import MAX_BYTES, opens_with, read_documents
from hermes_hookspecs.support.jsonl import Decoder
from hermes_hookspecs.support.text import read_text

from .records import Info, Message, Part, Session, Times
from .sessions import read_session

_PLAIN_NAME = re.compile(r"[\w-]{1,200}", re.ASCII)

_session: Decoder[Session] = Decoder(Session)
_info: Decoder[Info] = Decoder(Info)
_part: Decoder[Part] = Decoder(Part)


def recognises(source: Source) -> bool:
    in_place = source.path.parent.parent.name == "session"
    return in_place and opens_with(source, ["time"], _session, _is_opencodes)


def read(source: Source) -> Iterator[Said | LeftOut | Unreadable]:
    root = source.on_disk().absolute().parents[2]
    if not (root / "message").is_dir():
        raise InvalidInput("its messages are missing; import it inside OpenCode's storage folder")
    for session in read_documents(source, _session):
        if isinstance(session, Unreadable):
            yield session
            continue
        faults: list[Unreadable] = []
        messages = [
            _message(info, _load(root / "part", info.id, _part, faults))
            for info in _load(root / "message", session.id, _info, faults)
        ]
        yield from faults
        yield from read_session(session, messages)


def _is_opencodes(session: Session) -> bool:
    return bool(session.time.created and (session.project_id or session.directory))


def _message(info: Info, parts: list[Part]) -> Message:
    if all(part.type != "step-start" for part in parts):  # it was not streamed, so it is whole
        info.time = Times(info.time.created, info.time.completed or info.time.created)
    return Message(info, parts)


def _load[T](folder: Path, id: str, decode: Decoder[T], faults: list[Unreadable]) -> list[T]:
    """Return what the folder holds for this id, and add to `faults` what cannot be read."""
    if not _PLAIN_NAME.fullmatch(id):
        faults.append(Unreadable(f"an id cannot name a folder in {folder.name}/"))
        return []
    loaded = []
    for file in sorted((folder / id).glob("*.json")):  # each is named after its id
        try:
            loaded.append(decode(read_text(file, MAX_BYTES).encode()))
        except (InvalidInput, ValueError) as error:
            faults.append(Unreadable(f"{file.relative_to(folder.parent)}: {error}"))
    return loaded
