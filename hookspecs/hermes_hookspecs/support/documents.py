"""The conversations in a .json file of any size, one at a time. A bad one costs only itself.

A file is an array of them, such an array under the key "conversations", or a lone one. It is cut
at its brackets before anything is parsed, since a streaming parser can neither go on after a fault
(a lone surrogate is one) nor pass over a conversation that is too large to hold.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from msgspec import Raw

from hermes_hookspecs import InvalidInput, Source, Unreadable

from .jsonl import Decoder

MAX_BYTES = 64_000_000
MAX_DEPTH = 500
_HOPELESS_DEPTH = 500_000  # no search for the end of a conversation goes deeper
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH}"
_CHUNK_BYTES = 1 << 16
_TRIES = 20  # the first conversations may be blank or damaged

_OPENING = re.compile(rb"\s*[\[{]")
_WRAPPER = re.compile(rb'"conversations"\s*:\s*\Z')
_TO_BRACKET = re.compile(rb'[^"\[\]{}]*+(?:"[^"]*+"[^"\[\]{}]*+)*(?:([\[\]{}])|"[^"]*+\Z|\Z)')
_CLOSERS = dict(zip(b"[{", b"]}", strict=True))


def read_documents[T](
    source: Source, decode: Decoder[T], *, salvage: bool = False
) -> Iterator[T | Unreadable]:
    """Yield each conversation, or why it cannot be read.

    With `salvage`, one that is cut short or over a limit is yielded up to its last whole message.
    """
    if not _OPENING.match(source.head):
        raise InvalidInput("it is not a JSON array or object")
    number = 0
    for number, document in enumerate(_Cutter().cut(_chunks(source)), 1):
        if document.fault:
            if salvage and (beginning := document.decoded(decode)):
                yield beginning
            yield Unreadable(f"conversation {number}: {document.fault}")
            continue
        try:
            yield decode(Raw(document.data))
        except ValueError as error:
            yield Unreadable(f"conversation {number}: {error}")
    if not number:
        yield Unreadable("it holds no conversation")


def opens_with[T](
    source: Source, keys: Iterable[str], decode: Decoder[T], fits: Callable[[T], object]
) -> bool:
    """Say whether one of a .json file's first objects fits, though the file ends inside it.

    A file that has none of the keys in its head is read no further.
    """
    if source.path.suffix.lower() != ".json" or not _OPENING.match(source.head):
        return False
    if not any(f'"{key}"'.encode() in source.head for key in keys):
        return False
    documents = islice(_Cutter().cut(_chunks(source)), _TRIES)
    try:
        return any(map(fits, filter(None, (each.decoded(decode) for each in documents))))
    except InvalidInput:
        return False


@dataclass
class _Document:
    data: bytearray = field(default_factory=bytearray)
    fault: str | None = None
    last_message: tuple[int, bytes] = (0, b"")  # where it ends, and the brackets that are then due

    def add(self, data: bytes) -> None:
        if not self.fault:
            self.data += data
            if len(self.data) > MAX_BYTES:
                self.break_off(f"it is larger than the limit of {MAX_BYTES:,} bytes")

    def break_off(self, fault: str) -> None:
        """Close it after its last whole message, so that it can be recognised and salvaged."""
        if not self.fault:
            end, due = self.last_message
            self.data[end:] = due[::-1]
            self.fault = fault

    def decoded[T](self, decode: Decoder[T]) -> T | None:
        """Return what there is of it, if anything."""
        try:
            return decode(Raw(self.data))
        except ValueError:
            return None


class _Cutter:
    """Follows the brackets of one file."""

    def __init__(self) -> None:
        self._due = bytearray()  # the closing brackets that are still to come, the innermost last
        self._floor = 0  # how many of them close what lies around the conversations
        self._held: _Document | None = None

    def cut(self, chunks: Iterable[bytes]) -> Iterator[_Document]:
        for chunk, brackets in _with_brackets(chunks):
            yield from self._cut_chunk(chunk, brackets)
        if self._held:
            self._held.break_off("the file ends in the middle of it")
            yield self._held
        elif self._due:
            yield _Document(fault="the file ends before it")

    def _cut_chunk(self, chunk: bytes, brackets: list[int]) -> Iterator[_Document]:
        due, start = self._due, 0
        for at in brackets:
            if closer := _CLOSERS.get(chunk[at]):
                if not self._floor < len(due) < MAX_DEPTH or len(due) == 1:
                    start = self._open(chunk, start, at)
                due.append(closer)
            elif not due or due.pop() != chunk[at]:
                raise InvalidInput("its brackets do not match, so the rest cannot be read")
            elif self._held and len(due) == self._floor + 2:  # in a list in the conversation
                self._held.last_message = len(self._held.data) + at + 1 - start, bytes(due[-2:])
            elif self._held and len(due) == self._floor:
                self._held.add(chunk[start : at + 1])
                yield self._held
                self._held = None
            elif len(due) < self._floor:
                self._floor = 0
        if self._held:
            self._held.add(chunk[start:])

    def _open(self, chunk: bytes, start: int, at: int) -> int:
        """Note a bracket that opens at the top or too deep. Return where to hold bytes from."""
        depth, opens_array = len(self._due), chunk[at : at + 1] == b"["
        if depth > _HOPELESS_DEPTH:
            raise InvalidInput(_TOO_DEEP)
        if not self._held:
            if depth == 0 and opens_array:
                self._floor = 1
            elif depth == self._floor:
                self._held = _Document()
            return at
        if depth == 1 and opens_array:
            if _WRAPPER.search(self._held.data[-99:] + chunk[max(start, at - 99) : at]):
                self._held, self._floor = None, 2
        elif depth == MAX_DEPTH and not self._held.fault:
            self._held.add(chunk[start:at])
            self._held.break_off(_TOO_DEEP)
        return start


def _chunks(source: Source) -> Iterator[bytes]:
    with source.open() as stream:
        yield from iter(partial(stream.read, _CHUNK_BYTES), b"")


def _with_brackets(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, list[int]]]:
    """Yield each chunk with the offsets of those brackets that are not inside a string."""
    carried = b""  # the quote and the backslash that the last chunk left open
    for chunk in chunks:
        plain = (carried + chunk).replace(b"\\\\", b"__").replace(b'\\"', b"__")
        shift = len(carried) + 1
        yield chunk, [found.end() - shift for found in _TO_BRACKET.finditer(plain) if found[1]]
        carried = b'"' * (plain.count(b'"') % 2) + b"\\" * plain.endswith(b"\\")
