"""The stored format: one record on each line."""

import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from os import SEEK_END
from typing import BinaryIO

import msgspec

from hermes_hookspecs import Record

FORMAT_VERSION = 1
MAX_LINE_BYTES = 16_000_000


class _Header(msgspec.Struct):
    v: int = FORMAT_VERSION


_encode = msgspec.json.Encoder().encode
_decode_header = msgspec.json.Decoder(_Header).decode
_decode_record = msgspec.json.Decoder(Record).decode
_OPENING = b'{"v":%d,' % FORMAT_VERSION
_ID = re.compile(rb'"id"\s*:\s*("[^"\\]*(?:\\.[^"\\]*)*")')


def encode(record: Record) -> bytes:
    return _OPENING + _encode(record)[1:] + b"\n"


def read(file: BinaryIO, offset: int, substore: str) -> Record:
    file.seek(offset)
    return decode(file.readline(MAX_LINE_BYTES), substore)


def decode(line: bytes, substore: str) -> Record:
    """Return the line's record, or raise `ValueError` with the reason."""
    line = line.removeprefix(BOM_UTF8)
    try:
        if not line.startswith(_OPENING) and (version := _decode_header(line).v) != FORMAT_VERSION:
            raise ValueError(f"it has format {version}; upgrade Hermes")
        record = _decode_record(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"it is not a record ({error})") from error
    return checked(record, substore)


def checked(record: Record, substore: str) -> Record:
    """Return the record as it reads from this substore, or raise `ValueError` with the reason."""
    if record.substore != substore:
        raise ValueError("it belongs to another substore")
    if record.at is None or record.at.endswith("Z"):
        return record
    return replace(record, at=_in_utc(record.at))


def torn_end(file: BinaryIO) -> int | None:
    """Return where the last line starts, if it is the beginning of one that `encode` made."""
    size = file.seek(0, SEEK_END)
    file.seek(max(0, size - 1))
    if file.read(1) in (b"", b"\n"):
        return None
    file.seek(max(0, size - MAX_LINE_BYTES))
    line = file.read().rpartition(b"\n")[2]
    try:
        _decode_header(line.rstrip(b"."))  # "0." would be called malformed
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        if line.startswith(_OPENING) and "truncated" in str(error):
            return size - len(line)
    return None


def without(file: BinaryIO, ids: Collection[str]) -> Iterator[bytes]:
    """Yield the file in pieces, less each line that has one of these ids, even if it is torn."""
    file.seek(0)
    starts_line, kept = True, True
    while piece := file.readline(MAX_LINE_BYTES):
        if starts_line:
            kept = not any(each in ids for each in _ids_in(piece))
        if kept:
            yield piece
        starts_line = piece.endswith(b"\n")


def _ids_in(line: bytes) -> Iterator[str]:
    for quoted in _ID.findall(line):
        with suppress(ValueError):
            yield msgspec.json.decode(quoted)


def _in_utc(at: str) -> str:
    """Times are ordered as text, so one that was written by hand is respelled."""
    try:
        time = datetime.fromisoformat(at)
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError) as error:
        raise ValueError("its time is not ISO 8601") from error
    return time.replace(tzinfo=None).isoformat() + "Z"
