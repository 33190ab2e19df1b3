"""Tells OpenCode's three layouts apart."""

from collections.abc import Iterator

from hermes_hookspecs import InvalidInput, LeftOut, Said, Source, Unreadable

from . import export, storage
lazy from . import database

_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_DATABASE_MAGIC = b"SQLite format 3\0"


class OpenCodeSessions:
    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() in _DATABASE_SUFFIXES:
            return _is_database(source) and _is_opencodes(source)
        return storage.recognises(source) or export.recognises(source)

    def read(self, source: Source) -> Iterator[Said | LeftOut | Unreadable]:
        if _is_database(source):
            return database.read(source.on_disk())
        return storage.read(source) if storage.recognises(source) else export.read(source)


def _is_database(source: Source) -> bool:
    return source.head.startswith(_DATABASE_MAGIC)


def _is_opencodes(source: Source) -> bool:
    if source.path.name.lower() == "opencode.db":  # if it cannot be read, a person must hear why
        return True
    try:
        return database.recognises(source.on_disk())
    except InvalidInput:  # it is packed
        return False
