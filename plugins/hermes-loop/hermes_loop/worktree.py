"""The folder that a worker changes, and what it left there."""

import os
import re
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain

from hermes_hookspecs import HermesError

from .checkout import Checkout, folders_of, stamp_of
from .git import FILE, FOLDER, LINK, PROGRAM, Listing

MAX_FILE_BYTES = 50_000_000
MAX_BYTES = 200_000_000
MAX_NEW_FILES = 20_000
MAX_DEPTH = 64
_MAX_PATH_BYTES = 1000

# What tools leave behind is never committed, whatever the repository ignores.
_LITTER = re.compile(
    r"(^|/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.[tn]ox|\.venv|node_modules"
    r"|\.hermes-setup|\.coverage|\.nyc_output|\.DS_Store|[^/]*\.(pyc|egg-info))\Z"
)


class TooMuch(HermesError):
    """A worker left more than can be read."""


@dataclass(frozen=True)
class Left:
    listing: Listing
    contents: dict[str, bytes]  # by id, of the files that were written


class Worktree(Checkout):
    """Unlike a plain checkout, it keeps ignored files, and those that --setup made."""

    made_by_setup: Collection[str] = ()

    def read(self) -> Left:
        """Return what `git add --all` would see, if git could be trusted here."""
        stamps, strays = self.scan(self.listing, folders_of(self.listing))
        written = [path for path, stamp in stamps.items() if self.stamps.get(path) != stamp]
        listing = {p: e for p, e in self.listing.items() if p in stamps or e[0] == FOLDER}
        contents, total = {}, 0
        for path in (*written, *self._new_files(strays)):
            status = os.lstat(place := f"{self.root}/{path}")
            if self.stamps or path not in listing:  # else it may be an old file, and as large
                total += status.st_size
                _check_size(path, status.st_size, total)
            mode, content = _read(place, status)
            listing[path] = mode, self._git.id_of(content)
            stamps[path] = stamp_of(status)
            if listing[path] != self.listing.get(path):
                contents[listing[path][1]] = content
        self.listing, self.stamps = listing, stamps
        return Left(listing, contents)

    def reset(self, listing: Listing) -> None:
        """Undo whatever would be committed."""
        strays = self.set_to(listing, tidy=False)
        # Removing an ignore file can bring more to light.
        while doomed := {
            path for path in self._unignored(strays) if not self._is_all_ignored(path)
        }:
            self.remove(doomed)
            strays = [path for path in strays if path not in doomed]

    def _is_all_ignored(self, path: str) -> bool:
        try:
            return not any(self._new_files([path])) and bool(os.listdir(self.root / path))
        except TooMuch:
            return False

    def _new_files(self, strays: list[str]) -> Iterator[str]:
        """Walk level by level, so that an ignored folder is never entered."""
        count = 0
        while strays := self._unignored(strays):
            if (count := count + len(strays)) > MAX_NEW_FILES:
                raise TooMuch(f"it added more than {MAX_NEW_FILES:,} files")
            inner: list[str] = []
            for path in strays:
                if path.count("/") >= MAX_DEPTH or len(os.fsencode(path)) > _MAX_PATH_BYTES:
                    raise TooMuch(f"{path[:80]!r}… is too long a path")
                if stat.S_ISDIR(os.lstat(f"{self.root}/{path}").st_mode):
                    inner += chain(*self.entries(path))
                else:
                    yield path
            strays = inner

    def _unignored(self, paths: list[str]) -> list[str]:
        paths = [path for path in paths if not (path in self.made_by_setup or _LITTER.search(path))]
        if not paths:
            return []
        # This reads ignore files and nothing else. Without ./ a name could be a pathspec's magic.
        pinned = ("-C", self.root, f"--git-dir={self._git.common}", "--work-tree=.")
        names = os.fsencode("".join(f"./{path}\0" for path in paths))
        found = self._git.ask(*pinned, "check-ignore", "--no-index", "--stdin", "-z", stdin=names)
        ignored = set((found or "").split("\0"))
        return [path for path in paths if f"./{path}" not in ignored]


def _check_size(path: str, size: int, total: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooMuch(f"{path!r} is larger than {MAX_FILE_BYTES // 10**6} MB")
    if total > MAX_BYTES:
        raise TooMuch(f"it wrote more than {MAX_BYTES // 10**6} MB")


def _read(place: str, status: os.stat_result) -> tuple[str, bytes]:
    if stat.S_ISLNK(status.st_mode):
        return LINK, os.fsencode(os.readlink(place))
    if not status.st_mode & stat.S_IRUSR:
        os.chmod(place, status.st_mode | stat.S_IRUSR)
    with open(os.open(place, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return PROGRAM if status.st_mode & stat.S_IXUSR else FILE, file.read()
