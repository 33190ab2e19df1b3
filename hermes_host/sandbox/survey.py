"""Finds what needs care in a workspace. A folder that has not changed is not listed again."""

import os
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from hermes_hookspecs.support.keys import PRIVATE_KEY

from ..workspace import Folder

# What installers put there is public, and often looks secret: certifi has a cacert.pem.
_PACKAGES = re.compile(r"/(node_modules|site-packages|dist-packages|gems)/")
_MAY_BE_KEY = re.compile(r"\.?[^.]*|.*\.(txt|json|ya?ml|asc|priv|private|rsa|pk8|crt|bak|old)")
_SETTLED_NS = 2_000_000_000  # the coarsest file system's clock

# repository: a `.git`, or the HEAD of a bare one. closed: a folder that cannot be listed.
Kind = Literal["secret", "repository", "venv", "closed"]
type Found = dict[Kind, set[Path]]


class _Listing(NamedTuple):
    stamp: tuple[int, int] | None  # none if the folder must be listed again
    is_installed: bool
    folders: list[str]
    found: list[tuple[Kind, str]]


class Survey:
    def __init__(self, workspace: Folder) -> None:
        self._hides = workspace.hides
        self._listings: dict[str, _Listing] = {}

    def of(self, folders: Iterable[Path], *, recheck_packages: bool) -> Found:
        """Walk these folders. Links are not followed."""
        found: Found = {"secret": set(), "repository": set(), "venv": set(), "closed": set()}
        waiting = [str(folder) for folder in folders]
        while waiting:
            folder = waiting.pop()
            listing = self._listings.get(folder)
            if listing is None or (
                (recheck_packages or not listing.is_installed) and listing.stamp != _stamp(folder)
            ):
                listing = self._listings[folder] = self._listing(folder)
            waiting += listing.folders
            for kind, path in listing.found:
                found[kind].add(Path(path))
        return found

    def _listing(self, folder: str) -> _Listing:
        stamp = _stamp(folder)
        settled = time.time_ns() - stamp[1] > _SETTLED_NS  # else a change might not alter the stamp
        empty = _Listing(stamp if settled else None, bool(_PACKAGES.search(folder)), [], [])
        try:
            os.lstat(f"{folder}/.")  # fails in one that may be listed, yet not entered
            return self._filled(folder, empty)
        except FileNotFoundError, NotADirectoryError:
            return _Listing(None, False, [], [])
        except OSError:
            return _Listing(None, False, [], [("closed", folder)])

    def _filled(self, folder: str, listing: _Listing) -> _Listing:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        names = set(map(str.casefold, entries))  # as some file systems compare them
        is_bare = "commondir" in names or {"objects", "refs"} <= names
        markers = (".git", "head") if is_bare else (".git",)
        if "pyvenv.cfg" in entries:
            listing.found.append(("venv", folder))
        for name, entry in entries.items():
            if name.casefold() in markers:
                listing.found.append(("repository", entry.path))
            elif not listing.is_installed and self._is_secret(entry):
                listing.found.append(("secret", entry.path))
            elif entry.is_dir(follow_symlinks=False):
                listing.folders.append(entry.path)
        return listing

    def _is_secret(self, entry: os.DirEntry[str]) -> bool:
        if self._hides(entry.path):
            return True
        if entry.is_file(follow_symlinks=False):
            return bool(_MAY_BE_KEY.fullmatch(entry.name) and PRIVATE_KEY.search(start_of(entry)))
        return not (entry.is_symlink() or entry.is_dir())  # a socket or pipe leads outside


def glance_at(folder: Path) -> Found:
    """Return only what lies at the top, and what a command needs in order to work."""
    venvs = {path.parent for path in folder.glob("*/pyvenv.cfg")}
    return {"secret": set(), "repository": set(folder.glob(".git")), "venv": venvs, "closed": set()}


def _stamp(folder: str) -> tuple[int, int]:
    try:
        status = os.lstat(folder)
    except OSError:
        return 0, 0
    return status.st_ino, status.st_ctime_ns


def start_of(path: os.PathLike[str], size: int = 4096) -> bytes:
    """Read a file that a command may have replaced with a pipe. On failure it counts as empty."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
            return file.read(size) or b""
    except OSError, ValueError:
        return b""
