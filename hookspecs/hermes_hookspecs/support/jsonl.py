"""JSON that other tools wrote, as typed values. A bad line costs only itself."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from hashlib import blake2b
from io import BytesIO
from itertools import islice
from typing import Any

import msgspec

from hermes_hookspecs import InvalidInput, LeftOut, Said, Source, Unreadable

MAX_LINE_BYTES = 64_000_000  # above a line with several pasted images
MAX_BLANK_LINES = 100_000  # in a row
FIRST_LINES = 50
MAX_HELD_LINES = 50_000
MAX_HELD_CHARACTERS = 4_000_000  # several times what a model can be rewound through
_NO_VALUE = (LeftOut, Unreadable)
_HIGH, _LOW = rb"\\u[dD][89abAB]..", rb"\\u[dD][c-fC-F].."
_LONE_SURROGATE = rb"%s(?!%s)|%s(?<!%s......)" % (_HIGH, _LOW, _LOW, _HIGH)


class Decoder[T]:
    """Decodes into a msgspec type. Keys that the type does not name are passed over unparsed."""

    def __init__(self, type: type[T] | Any) -> None:
        self._decode = msgspec.json.Decoder(type).decode

    def __call__(self, data: bytes | msgspec.Raw) -> T:
        """Return the value, or raise `ValueError` with a reason that quotes nothing."""
        try:
            try:
                return self._decode(data)  # type: ignore[no-any-return]
            except msgspec.ValidationError:
                raise
            except msgspec.DecodeError:
                return self._decode(_mended(bytes(data)))  # type: ignore[no-any-return]
        except msgspec.ValidationError as error:
            raise ValueError(f"it has an unexpected shape ({error})") from error
        except UnicodeError as error:
            raise ValueError("it is not UTF-8 text") from error
        except RecursionError as error:
            raise ValueError("it is nested too deeply") from error
        except (ValueError, msgspec.DecodeError) as error:
            raise ValueError("it is not JSON") from error


def read_lines[T](
    source: Source, decode: Decoder[T]
) -> Iterator[tuple[int, T | LeftOut | Unreadable]]:
    """Yield each line's number, and its value or why it has none. Blank lines are passed over."""
    with source.open() as stream:
        lines = iter(partial(stream.readline, MAX_LINE_BYTES), b"")
        last = 0
        for number, line in enumerate(lines, 1):
            if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                next((rest for rest in lines if rest.endswith(b"\n")), None)
                yield number, Unreadable(f"line {number}: it is over {MAX_LINE_BYTES:,} bytes long")
            elif not line.isspace():
                yield (last := number), _value(line, number, decode)
            elif number - last > MAX_BLANK_LINES:
                raise InvalidInput(f"it was given up after {MAX_BLANK_LINES:,} blank lines")


def first_lines[T](source: Source, decode: Decoder[T]) -> Iterator[T]:
    """Yield those of the source's first lines that can be decoded, to recognise it by."""
    values = islice(_from_the_head_on(source, decode), FIRST_LINES)
    return (value for value in values if not isinstance(value, _NO_VALUE))


def first_objects(source: Source) -> Iterator[dict[str, msgspec.Raw]]:
    """The same, for a format that is known by its keys. The values stay unparsed."""
    return first_lines(source, Decoder(dict[str, msgspec.Raw]))


def digest(*parts: object) -> str:
    """Make a key for a message that has no id, from the JSON values that tell it apart."""
    return blake2b(msgspec.json.encode(parts), digest_size=16).hexdigest()


class Replay[T](ABC):
    """Reads a log in one pass, though a later line may withdraw what an earlier one said.

    Messages are held back until the log ends, or until so much is held that memory would not stay
    flat. What has been released can no longer be withdrawn.
    """

    def __init__(self) -> None:
        self.left_out: defaultdict[str, int] = defaultdict(int)
        self.held_characters = 0

    @abstractmethod
    def take(self, line: T) -> None:
        """Hold or count what the line says, or raise `ValueError` with why it is unreadable."""

    @abstractmethod
    def release(self) -> Iterator[Said]:
        """Yield the held messages that still stand, and let go of them."""

    def read(self, source: Source, decode: Decoder[T]) -> Iterator[Said | LeftOut | Unreadable]:
        try:
            for number, line in read_lines(source, decode):
                if isinstance(line, _NO_VALUE):
                    yield line
                    continue
                try:
                    self.take(line)
                except ValueError as error:
                    yield Unreadable(f"line {number}: {error}")
                if self.held_characters > MAX_HELD_CHARACTERS or number % MAX_HELD_LINES == 0:
                    yield from self._settle()
        except InvalidInput:  # an archive that breaks off costs only what follows the break
            yield from self._settle()
            raise
        yield from self._settle()

    def _settle(self) -> Iterator[Said | LeftOut]:
        yield from self.release()
        yield from (LeftOut(reason, count) for reason, count in self.left_out.items() if count)
        self.left_out.clear()
        self.held_characters = 0


def _mended(data: bytes) -> bytes:
    """Real files hold what msgspec refuses: lone surrogates, and the NaN that Python writes."""
    data.decode()  # another encoding is the likelier fault
    data = data.replace(b"\\\\", rb"\u005c").replace(rb"\"", rb"\u0022")
    if b"NaN" in data or b"Infinity" in data:
        pieces = data.split(b'"')  # every other one is a string
        pieces[::2] = (re.sub(rb"NaN|-?Infinity", b"null", each) for each in pieces[::2])
        data = b'"'.join(pieces)
    return re.sub(_LONE_SURROGATE, rb"\\ufffd", data)


def _from_the_head_on[T](source: Source, decode: Decoder[T]) -> Iterator[T | LeftOut | Unreadable]:
    """The source is opened only if the whole lines in its head were not enough."""
    whole = 0
    for line in BytesIO(source.head):
        if line.endswith(b"\n"):
            whole += 1
            if not line.isspace():
                yield _value(line, whole, decode)
    yield from (value for number, value in read_lines(source, decode) if number > whole)


def _value[T](line: bytes, number: int, decode: Decoder[T]) -> T | LeftOut | Unreadable:
    try:
        return decode(line)
    except ValueError as error:
        if line.endswith(b"\n") or isinstance(error.__cause__, msgspec.ValidationError):
            return Unreadable(f"line {number}: {error}")
        return LeftOut("unfinished last line")  # its tool may still be writing it
