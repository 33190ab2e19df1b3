"""Remembers what each file gave, so that an unchanged one need not be read again."""

import shutil
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path

import msgspec

from hermes_hookspecs.support.files import write_atomically

from ..memory.stores import Store
from .sources import File

_FOLDER = Path("cache", "imports")


class Tally(msgspec.Struct):
    """What one file gave."""

    stamp: str
    format: str
    sessions: set[str] = set()  # digests: a name is not redacted yet
    messages: int = 0
    skipped: dict[str, int] = {}
    last: str | None = None  # the id of its last record

    def count(self, record_id: str, session: str) -> None:
        self.messages += 1
        self.last = record_id
        self.sessions.add(_session_digest(session))

    def skip(self, reason: str, count: int = 1) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + count


class Unchanged:
    """A cache: losing it costs only time."""

    def __init__(self, home: Path, import_: object, edition: object) -> None:
        """`import_` names the import. What was kept under another `edition` is void."""
        self._path = home / _FOLDER / f"{_digest(import_)}.json"
        self._edition = _digest(edition)
        self._before: dict[str, Tally] = {}
        self._after: dict[str, Tally] = {}

    def load(self, store: Store) -> None:
        """Trust only what the store bears out: it may have been deleted, restored or replaced."""
        with suppress(OSError, msgspec.DecodeError):
            kept = msgspec.json.decode(self._path.read_bytes(), type=tuple[str, dict[str, Tally]])
            tallies = kept[1] if kept[0] == self._edition else {}
            held = {None, *store.holds([each.last for each in tallies.values() if each.last])}
            self._before = {path: each for path, each in tallies.items() if each.last in held}

    def get(self, file: File) -> Tally | None:
        tally = self._before.get(_digest(file.shown))
        return tally if tally and tally.stamp == file.stamp else None

    def keep(self, file: File, tally: Tally) -> None:
        self._after[_digest(file.shown)] = tally

    def save(self) -> None:
        if self._after != self._before:
            with suppress(OSError):
                write_atomically(self._path, msgspec.json.encode((self._edition, self._after)))


def clear_cache(home: Path) -> None:
    shutil.rmtree(home / _FOLDER, ignore_errors=True)


def _digest(value: object) -> str:
    return blake2b(ascii(value).encode(), digest_size=12).hexdigest()


_session_digest = lru_cache(100)(_digest)
