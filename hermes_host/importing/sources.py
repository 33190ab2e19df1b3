"""Finds the files under a path, and opens them: plain, in a zip, or packed with Zstandard."""

import io
import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO, cast
lazy from compression.zstd import ZstdFile
lazy from zipfile import ZipFile

from hermes_hookspecs import InvalidInput
from hermes_hookspecs.support.keys import is_secret_name

HEAD_BYTES = 256_000
MAX_UNPACKED_BYTES = 20 * 10**9
MAX_PACKING_RATIO = 1000  # conversations reach about 10; only a bomb comes near this
ALWAYS_UNPACKED = 10 * 10**6
_BUFFER_BYTES = 1 << 18
_NO_CONVERSATIONS = frozenset({"node_modules", "__MACOSX"})

type Fault = Callable[[str, str], object]  # told a path, and why it cannot be read


@dataclass
class File:
    """A `Source`, with what the host needs to know of it."""

    shown: str  # its path, for a person
    size: int  # as it is stored
    length: int  # unpacked, where that is known
    stamp: str  # changes whenever its content does
    raw: Callable[[], IO[bytes]]
    in_zip: bool = False
    stamp_suffices: bool = True
    position: int = 0  # how far it has been read

    @cached_property
    def path(self) -> PurePosixPath:
        plain = self.shown[:-4] if _is_zstandard(self.shown) else self.shown
        return PurePosixPath(plain.replace(os.sep, "/"))

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with ExitStack() as stack:
            with _explained():
                stream: Any = stack.enter_context(self.raw())
                if _is_zstandard(self.shown):
                    stream = stack.enter_context(ZstdFile(stream))
            buffered = io.BufferedReader(_Checked(stream, self), _BUFFER_BYTES)
            if buffered.peek(len(BOM_UTF8)).startswith(BOM_UTF8):
                buffered.read(len(BOM_UTF8))
            yield cast(BinaryIO, buffered)

    def on_disk(self) -> Path:
        if self.in_zip or _is_zstandard(self.shown):
            raise InvalidInput("this format cannot be read while it is packed; unpack it first")
        self.stamp_suffices = False
        return Path(self.shown)

    def release(self) -> None:
        vars(self).pop("head", None)


class _Checked(io.RawIOBase):
    """A stream that ends at a limit, and whose every failure is the file's fault."""

    def __init__(self, stream: Any, file: File) -> None:
        self._stream = stream
        self._file = file
        self._limit = min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED, file.size * MAX_PACKING_RATIO))
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _explained():
            count: int = self._stream.readinto(buffer)
        self._file.position = self._count = self._count + count
        if max(self._count, self._file.length) > self._limit:  # a zip says so beforehand
            raise InvalidInput(f"it unpacks to more than the limit of {self._limit:,} bytes")
        return count


def find(path: Path, home: Path, fault: Fault) -> Iterator[File]:
    """Yield what lies at or under the path, in order of name. Secret files are never among them."""
    files = _walk(str(path), os.path.realpath(home), set(), fault) if path.is_dir() else [str(path)]
    archive_of = lru_cache(1)(_archive)  # opening a zip reads its whole list of members
    for file in files:
        try:
            with _explained():
                status = os.stat(file)
            stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            if file.lower().endswith(".zip"):
                yield from _members(file, stamp, archive_of)
            else:
                yield File(file, status.st_size, status.st_size, stamp, partial(io.FileIO, file))
        except InvalidInput as error:
            fault(file, str(error))


def _walk(folder: str, home: str, seen: set[str], fault: Fault) -> Iterator[str]:
    """Links are followed, since people move large folders to other disks; each folder once."""
    waiting = [folder]
    while waiting:
        folder = waiting.pop()
        if (real := os.path.realpath(folder)) in seen or real == home:
            continue
        seen.add(real)
        try:
            with _explained(), os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing if _may_hold_talk(entry.name)}
        except InvalidInput as error:
            fault(folder, str(error))
            continue
        for name, entry in sorted(entries.items()):
            has_plain_twin = _is_zstandard(name) and name[:-4] in entries
            if os.path.isfile(entry) and not has_plain_twin:
                yield entry.path
        waiting += sorted((e.path for e in entries.values() if os.path.isdir(e)), reverse=True)


def _archive(file: str) -> ZipFile:
    """It closes when nothing refers to it, or to an open member, any more."""
    return ZipFile(file)


def _members(file: str, stamp: str, archive_of: Callable[[str], ZipFile]) -> Iterator[File]:
    def opened(name: str) -> IO[bytes]:
        return archive_of(file).open(name)

    with _explained():
        members = {each.filename: each for each in archive_of(file).infolist() if not each.is_dir()}
    for name, member in sorted(members.items()):
        if all(map(_may_hold_talk, name.split("/"))):
            sizes = member.compress_size, member.file_size
            yield File(f"{file}/{name}", *sizes, stamp, partial(opened, name), in_zip=True)


def _may_hold_talk(name: str) -> bool:
    return not (is_secret_name(name) or name in _NO_CONVERSATIONS or name.startswith("._"))


def _is_zstandard(name: str) -> bool:
    return name.lower().endswith(".zst")


@contextmanager
def _explained() -> Iterator[None]:
    """zipfile, zlib and zstd share no base class for a damaged or encrypted file."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "strerror", None) or error
        raise InvalidInput(f"it cannot be read: {cause}") from error
