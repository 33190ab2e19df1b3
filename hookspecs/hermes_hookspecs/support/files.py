"""Files that are neither overlooked nor left half written."""

import os
from contextlib import suppress
from pathlib import Path

from hermes_hookspecs import InvalidInput


def is_there(path: Path) -> bool:
    """Unlike `Path.exists`, never take a path that may not be looked at for a missing one."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}") from error
    return True


def names_in(folder: Path) -> list[str]:
    """Return a folder's names in order. A missing folder has none."""
    try:
        return sorted(os.listdir(folder))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InvalidInput(f"{folder} cannot be read: {error.strerror}") from error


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
