"""`memory.md`. Its entries are copies of the ledger's runs; all else in it is notes."""

import fcntl
import os
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from zlib import crc32

from hermes_hookspecs import HermesError, Run
from hermes_hookspecs.support.files import write_atomically

from .entries import Entry
lazy from ..host import Host

KIND = "automation"
MAX_CATCH_UP = 1_000  # runs that were made on other machines

_ENTRY = re.compile(
    rb"^## Run ([0-9a-f]+) [^\r\n]*(?:\r?\n|\Z)"
    rb"(?:\r?\n(?:    (?:receipts|reason|model's words): .*\n?)+)?",
    re.MULTILINE,
)


class Journal:
    """`subject` is an automation's id or, outside the home, the path of its folder."""

    def __init__(self, host: Host, subject: str) -> None:
        self._host = host
        self._subject = subject
        self.path = host.home / "automations" / subject / "memory.md"
        # For each subject, the runs that `memory forget` changed, with their entries' checksums.
        self._revisions = host.log.shelf("revised-entries", dict[str, int])

    def latest(self, limit: int) -> list[Entry]:
        """Return the last begun first. A run that is under way has no entry yet."""
        runs = self._host.log.newest(None, limit + 1, kind=KIND, subject=self._subject)
        return [Entry.of(run) for run in runs if run.status != "running"][:limit]

    def notes(self) -> str:
        """Return what others have written in it, such as a person or the Codex app's agent."""
        with suppress(HermesError), self._opened() as page:
            return _ENTRY.sub(b"", page.content).decode(errors="replace")
        return ""

    def catch_up(self, latest: Sequence[Entry]) -> None:
        """Enter what was killed, decided, forgotten or run elsewhere since the last entry."""
        with self._opened() as page:
            if len(latest) > 1 and not any(page.find(each) for each in latest):
                latest = self.latest(MAX_CATCH_UP)
            found = [page.find(each) for each in latest]
            missing = next((place for place, old in enumerate(found) if old), len(found))
            for entry, old in zip(latest, found, strict=True):
                if old and not old[0].startswith(entry.heading.encode()):
                    page.put(entry)
            page.add(latest[:missing][::-1])
            self._revise(page)

    def enter(self, run: Run) -> None:
        """Give a run its one entry, in the place of any that it had."""
        with self._opened() as page:
            page.put(Entry.of(run))

    def forget(self, entries: Sequence[Entry]) -> None:
        """Rewrite these entries: here at once, and on other machines at their next run."""
        sums = {each.run: crc32(each.markdown.encode()) for each in entries}
        self._revisions.update(self._subject, lambda earlier: (earlier or {}) | sums)
        if os.path.lexists(self.path):
            with self._opened() as page:
                self._revise(page)

    def _revise(self, page: _Page) -> None:
        def revised(old: re.Match[bytes]) -> bytes:
            checksum = sums.get(run_id := old[1].decode())
            is_stale = checksum not in (None, crc32(old[0].replace(b"\r\n", b"\n")))
            run = self._host.log.find(run_id) if is_stale else None
            return page.spelled(Entry.of(run).markdown) if run else old[0]

        if sums := self._revisions.get(self._subject) or {}:
            page.content = _ENTRY.sub(revised, page.content)

    @contextmanager
    def _opened(self) -> Iterator[_Page]:
        try:
            folder = os.open(self.path.parent, os.O_RDONLY | os.O_DIRECTORY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX)
                yield (page := _Page(self.path))
                page.save()
            finally:
                os.close(folder)
        except OSError as error:
            raise HermesError(f"cannot write {self.path}: {error.strerror}") from error


class _Page:
    """The file as bytes, so that notes in any encoding stay as they are."""

    def __init__(self, path: Path) -> None:
        # A link that came with someone else's folder could lead a model's words into any file.
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise HermesError(f"cannot write {path}: it is a link, or no plain file")
        stored = path.read_bytes() if path.exists() else b""
        if stored.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise HermesError(f"cannot write {path}: it is UTF-16; save it as UTF-8")
        self._path = path
        self._mark = BOM_UTF8 * stored.startswith(BOM_UTF8)
        self._stored = self.content = stored.removeprefix(BOM_UTF8)
        self._newline = b"\r\n" if b"\r\n" in stored[:4096] else b"\n"

    def spelled(self, text: str) -> bytes:
        return text.encode().replace(b"\n", self._newline)

    def find(self, entry: Entry) -> re.Match[bytes] | None:
        start = self.content.rfind(f"\n## Run {entry.run} ".encode()) + 1  # else the first line
        found = _ENTRY.match(self.content, start)
        return found if found and found[1] == entry.run.encode() else None

    def put(self, entry: Entry) -> None:
        if old := self.find(entry):
            new = self.spelled(entry.markdown)
            self.content = self.content[: old.start()] + new + self.content[old.end() :]
        else:
            self.add([entry])

    def add(self, entries: Sequence[Entry]) -> None:
        if entries:
            gap = "" if not self.content else "\n" if self.content.endswith(b"\n") else "\n\n"
            self.content += self.spelled(gap + "\n".join(each.markdown for each in entries))

    def save(self) -> None:
        """Only a change before the last entry replaces the file, as notes must survive a kill."""
        if self.content == self._stored:
            return
        kept = self._stored
        if not self.content.startswith(kept):
            last = _ENTRY.fullmatch(kept, kept.rfind(b"\n## Run ") + 1)
            kept = kept[: last.start()] if last else kept
        if not self.content.startswith(kept):
            write_atomically(self._path, self._mark + self.content)
            return
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
        with open(os.open(self._path, flags, 0o600), "ab") as file:
            if kept != self._stored:
                file.truncate(len(self._mark + kept))
            file.write(self.content[len(kept) :])
