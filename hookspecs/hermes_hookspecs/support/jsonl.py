"""JSON that other tools wrote, as typed values. A bad line costs only itself."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec

from hermes_hookspecs import LeftOut, Source, Unreadable

from .text import well_formed

T = TypeVar("T")

MAX_LINE_BYTES = 64_000_000  # above a line with several pasted images


class Decoder(Generic[T]):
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
            except msgspec.DecodeError:  # msgspec refuses lone surrogates, which real files hold
                mended = well_formed(json.dumps(json.loads(bytes(data)), ensure_ascii=False))
                return self._decode(mended)  # type: ignore[no-any-return]
        except msgspec.ValidationError as error:
            raise ValueError(f"it has an unexpected shape ({error})") from error
        except UnicodeError as error:
            raise ValueError("it is not UTF-8 text") from error
        except RecursionError as error:
            raise ValueError("it is nested too deeply") from error
        except (ValueError, msgspec.DecodeError) as error:
            raise ValueError("it is not JSON") from error


def read_lines(
    source: Source, decode: Decoder[T]
) -> Iterator[tuple[int, T | LeftOut | Unreadable]]:
    """Yield each line's number, and its value or why it has none. Blank lines are passed over."""
    with source.open() as stream:
        lines = iter(partial(stream.readline, MAX_LINE_BYTES), b"")
        for number, line in enumerate(lines, 1):
            if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                next((rest for rest in lines if rest.endswith(b"\n")), None)
                yield number, Unreadable(f"line {number}: it is over {MAX_LINE_BYTES:,} bytes long")
            elif not line.isspace():
                yield number, _value(line, number, decode)


def first_lines(source: Source, decode: Decoder[T]) -> Iterator[T]:
    """Yield those lines of the source's head that can be decoded, to recognise it by."""
    for line in source.head.split(b"\n", 50)[:50]:
        if not isinstance(value := _value(line, 0, decode), LeftOut | Unreadable):
            yield value


def _value(line: bytes, number: int, decode: Decoder[T]) -> T | LeftOut | Unreadable:
    try:
        return decode(line)
    except ValueError as error:
        if line.endswith(b"\n") or isinstance(error.__cause__, msgspec.ValidationError):
            return Unreadable(f"line {number}: {error}")
        return LeftOut("unfinished last line")  # its tool may still be writing it
