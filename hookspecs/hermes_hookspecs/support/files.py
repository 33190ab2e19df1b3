"""Files that a crash must not leave half written."""

import os
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes, new_mode: int = 0o600) -> None:
    """Replace a file whole or not at all. It keeps its mode and owner; a new one has `new_mode`."""
    path = path.resolve()  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    draft = path.with_name(f".{os.urandom(6).hex()}.draft")
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(draft, flags, 0o600 if old else new_mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old:
            with suppress(PermissionError):
                os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(old.st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
