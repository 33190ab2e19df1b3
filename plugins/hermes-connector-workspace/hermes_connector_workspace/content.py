"""The bytes of a file, read without following a link or waiting on a pipe."""

import os
from codecs import BOM_UTF8

from hermes_hookspecs.support.keys import PRIVATE_KEY

MAX_BYTES = 16_000_000
_FIRST_READ = 65_536
_KEY_WITHIN = 4096
_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class NotText(Exception):
    """The file cannot be searched. The message says what kind of file it is."""


def text_of(path: str) -> bytes:
    """Return the file without a byte-order mark, and with plain newlines."""
    descriptor = os.open(path, _FLAGS)
    try:
        # Most files fit in one read, which spares them a `stat` and a file object.
        content = os.read(descriptor, _FIRST_READ)
        if len(content) == _FIRST_READ and 0 not in content:
            size = os.fstat(descriptor).st_size
            if size > MAX_BYTES:
                raise NotText(f"over {MAX_BYTES // 1_000_000} MB")
            content = os.pread(descriptor, size, 0)
    finally:
        os.close(descriptor)
    if 0 in content:
        raise NotText("binary")
    content = content.removeprefix(BOM_UTF8)
    return content.replace(b"\r\n", b"\n") if 13 in content else content  # 13 is \r


def holds_private_key(content: bytes) -> bool:
    """Recognise a key file by how it starts, since it can have any name."""
    return bool(PRIVATE_KEY.search(content, 0, _KEY_WITHIN))


def is_private_key(path: str) -> bool:
    """Say whether this regular file is a key file. One that cannot be read reveals nothing."""
    try:
        with open(os.open(path, _FLAGS), "rb", buffering=0) as file:
            return holds_private_key(file.read(_KEY_WITHIN))
    except OSError:
        return False
