"""A folder that is made to hold exactly some files. No link in it is ever followed."""

import os
import shutil
import stat
import subprocess
from collections.abc import Callable, Collection
from operator import attrgetter
from pathlib import Path

from hermes_hookspecs import HermesError

from .git import FOLDER, LINK, PROGRAM, Entry, Git, Listing, changes_between

PREPARED = ("", "")  # the entry of a file that --setup made

# A worker can put a file's mtime back, but not its ctime.
type Stamp = tuple[int, int, int]
stamp_of: Callable[[os.stat_result], Stamp] = attrgetter("st_ctime_ns", "st_ino", "st_size")


class Checkout:
    def __init__(self, git: Git, root: Path, prepared: Path) -> None:
        self.root = root
        self.listing: Listing = {}
        self.stamps: dict[str, Stamp] = {}  # of the files, when they were as the listing has them
        self._git = git
        self._prepared = prepared

    def scan(self, listing: Listing, folders: set[str]) -> tuple[dict[str, Stamp], list[str]]:
        """Return the stamps of the listed files that are there, and the outermost of all else."""
        stamps, waiting = {}, [""]
        strays: list[str] = []
        while waiting:
            files, inner = self.entries(waiting.pop())
            stamps.update(files)
            for path in inner:
                (waiting if path in folders else strays).append(path)
        for path in (stamps.keys() - listing.keys()) | (folders & stamps.keys()):
            del stamps[path]
            strays.append(path)
        return stamps, sorted(strays)

    def entries(self, folder: str) -> tuple[dict[str, Stamp], list[str]]:
        """Return a folder's files and its folders, unlocked. Pipes and sockets go."""
        prefix, files, folders = f"{folder}/" if folder else "", {}, []
        if not folder:
            os.chmod(self.root, 0o700)
        opened = os.open(f"{self.root}/{folder}", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            for name in os.listdir(opened):
                if not folder and name == ".git":
                    continue
                mode = (status := os.lstat(name, dir_fd=opened)).st_mode
                if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                    files[prefix + name] = stamp_of(status)
                elif stat.S_ISDIR(mode):
                    folders.append(prefix + name)
                    if mode & 0o700 != 0o700:
                        os.chmod(name, mode | 0o700, dir_fd=opened)
                else:
                    os.unlink(name, dir_fd=opened)
        finally:
            os.close(opened)
        return files, folders

    def set_to(self, listing: Listing, *, tidy: bool = True) -> list[str]:
        """Write what differs. Return what else was there; with `tidy`, it is gone."""
        self.root.mkdir(parents=True, exist_ok=True)
        found, strays = self.scan(listing, folders := folders_of(listing))
        known, before = self.stamps, self.listing
        self.stamps = {
            path: stamp
            for path, stamp in found.items()
            if known.get(path) == stamp and before[path] == listing[path]
        }
        others = [p for p in strays if p not in listing and p not in folders and p not in before]
        spared = set() if tidy else set(others)
        self.remove([*(found.keys() - self.stamps.keys()), *(p for p in strays if p not in spared)])
        self.listing = listing
        self._write({path: listing[path] for path in listing.keys() - self.stamps.keys()})
        return others

    def move_to(self, listing: Listing) -> None:
        """The same without a look at the files, if nothing has run here since `set_to`."""
        changes = changes_between(self.listing, listing)
        self.remove([path for path in changes if path in self.stamps])
        old = {path: self.listing[path] for path in changes if path in self.listing}
        if any(not changes[path] or entry[0] == FOLDER for path, entry in old.items()):
            self.remove(folders_of(old) - folders_of(listing))
        self.listing = listing
        for path in changes:
            self.stamps.pop(path, None)
        self._write({path: entry for path, entry in changes.items() if entry})

    def remove(self, paths: Collection[str]) -> None:
        remove([f"{self.root}/{path}" for path in paths])

    def _write(self, entries: Listing) -> None:
        # Folders come first, so that no link can stand in for one, whatever its letter case.
        for folder in sorted(folders_of(entries)):
            if os.path.islink(place := f"{self.root}/{folder}"):
                raise HermesError(f"{place} cannot be both a link and a folder")
            os.makedirs(place, exist_ok=True)
        blobs = {p: entry for p, entry in entries.items() if entry[0] != FOLDER and entry[1]}
        contents = self._git.contents([entry[1] for entry in blobs.values()])
        for (path, entry), content in zip(blobs.items(), contents, strict=True):
            _create(f"{self.root}/{path}", entry, content)
        for path, entry in entries.items():
            if entry == PREPARED:
                shutil.copy2(self._prepared / path, self.root / path, follow_symlinks=False)
            if entry[0] != FOLDER:
                self.stamps[path] = stamp_of(os.lstat(f"{self.root}/{path}"))


def folders_of(listing: Listing) -> set[str]:
    found = {
        path if entry[0] == FOLDER else path.rpartition("/")[0] for path, entry in listing.items()
    }
    above = found
    while above := {path.rpartition("/")[0] for path in above} - found:
        found |= above
    return found - {""}


def remove(places: Collection[str | Path]) -> None:
    """Remove files, links and folders, however deep or locked a worker left them."""
    folders = []
    for place in places:
        if os.path.isdir(place) and not os.path.islink(place):
            folders.append(os.fsencode(place))
        elif os.path.lexists(place):
            os.unlink(place)
    if folders:
        command = ["xargs", "-0", "sh", "-c", 'chmod -R u+rwX "$@"; rm -rf "$@"', "sh"]
        done = subprocess.run(command, input=b"\0".join(folders), capture_output=True)
        if done.returncode:
            raise HermesError(done.stderr.decode(errors="replace")[:400])


def _create(place: str, entry: Entry, content: bytes) -> None:
    if entry[0] == LINK:
        return os.symlink(content, place)
    mode = 0o777 if entry[0] == PROGRAM else 0o666
    with open(os.open(place, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(content)
    return None
