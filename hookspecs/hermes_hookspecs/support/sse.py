"""Server-sent events."""

from collections.abc import Iterable, Iterator

from hermes_hookspecs import HermesError

MAX_EVENT_BYTES = 16_000_000


def events(chunks: Iterable[bytes], max_bytes: int = MAX_EVENT_BYTES) -> Iterator[str]:
    """Yield each event's data as soon as the event ends. An unfinished last event is dropped.

    Lines are split as bytes and decoded afterwards: a chunk may end inside a character, and text
    has line breaks, such as U+2028, that the protocol does not.
    """
    data: list[bytes] = []
    line = bytearray()
    size = 0
    for piece, ends_line in _pieces(chunks):
        size += len(piece) + ends_line
        if size > max_bytes:
            raise HermesError(f"an event is larger than the limit of {max_bytes:,} bytes")
        line += piece
        if not ends_line:
            continue
        field, _, value = bytes(line).removeprefix(b"\xef\xbb\xbf").partition(b":")
        if field == b"data":
            data.append(value.removeprefix(b" "))
        elif not line:
            if data:
                yield b"\n".join(data).decode(errors="replace")
            data, size = [], 0
        line.clear()


def _pieces(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Yield the parts of lines, each with whether its line ends there."""
    after_return = False
    for chunk in filter(None, chunks):
        rest = chunk.removeprefix(b"\n") if after_return else chunk  # CR LF, split in two
        after_return = chunk.endswith(b"\r")
        for piece in rest.splitlines(keepends=True):
            yield piece.rstrip(b"\r\n"), piece.endswith((b"\r", b"\n"))
