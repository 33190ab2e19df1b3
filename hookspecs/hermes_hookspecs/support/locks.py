"""Names that a process holds until it lets go or dies, as files in a folder."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO

from hermes_hookspecs import Busy

_HANDOVER_SECONDS = 1  # for a reader, or a run that has just begun to wait, to let go


@dataclass(frozen=True)
class Locks:
    """Unlike filelock's, these can be looked at without being taken, and leave no file behind."""

    folder: Path

    @contextmanager
    def hold(self, name: str) -> Iterator[None]:
        path, deadline = self._path(name), time.monotonic() + _HANDOVER_SECONDS
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        while time.monotonic() < deadline:
            with path.open("ab") as file:
                # Without a link, it is the file that the last holder removed.
                if _locks(file, fcntl.LOCK_EX) and os.fstat(file.fileno()).st_nlink:
                    try:
                        yield
                    finally:
                        with suppress(OSError):
                            path.unlink()
                    return
            time.sleep(0.01)
        raise Busy(f"someone else is at work on {name}")

    def is_held(self, name: str) -> bool:
        with suppress(FileNotFoundError), self._path(name).open("rb") as file:
            return not _locks(file, fcntl.LOCK_SH)
        return False

    def _path(self, name: str) -> Path:
        return self.folder / blake2b(name.encode(), digest_size=12).hexdigest()


def _locks(file: BinaryIO, how: int) -> bool:
    try:
        fcntl.flock(file, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
