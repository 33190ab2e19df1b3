"""The folders that an employee's patterns cover whole. Mounts can express no more than that."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hermes_hookspecs import Denied
from hermes_hookspecs.support.patterns import is_wild, matches

lazy from ..workspace import Folder


def writable_folders(workspace: Folder) -> list[Path]:
    """Return them, whether they exist yet or not."""
    stems = [stem for stem in map(_stem, workspace.patterns) if stem is not None]
    found = {*_expand(workspace, workspace.root, stem) for stem in stems}
    return sorted(path for path in found if _is_usable(workspace, path))


def narrower(workspace: Folder) -> list[str]:
    """Return the patterns that the shell cannot honour: they name files, links or secrets."""
    folders = [path.relative_to(workspace.root).parts for path in writable_folders(workspace)]

    def is_honoured(pattern: str) -> bool:
        steps, stem = tuple(pattern.split("/")), _stem(pattern)
        within_another = any(steps[: len(folder)] == folder for folder in folders)
        return within_another or any(map(is_wild, stem or ()))

    return [pattern for pattern in workspace.patterns if not is_honoured(pattern)]


@contextmanager
def existing(folders: Sequence[Path]) -> Iterator[None]:
    """Only what exists can be mounted. So make these, and remove again those that stay empty."""
    missing = {each for path in folders for each in (path, *path.parents) if not each.exists()}
    try:
        for folder in sorted(missing):
            with suppress(OSError):  # then the command cannot write there either
                folder.mkdir()
        yield
    finally:
        for folder in sorted(missing, reverse=True):
            with suppress(OSError):
                folder.rmdir()


def _stem(pattern: str) -> list[str] | None:
    """Return the steps to the folders that it covers whole, if it does."""
    *stem, last = (pattern.removesuffix("/*") if pattern.endswith("**/*") else pattern).split("/")
    return stem if last == "**" else None


def _expand(workspace: Folder, folder: Path, steps: Sequence[str]) -> Iterator[Path]:
    if not steps:
        yield folder
    elif steps[0] == "**":  # any folder could get a match, so only those that exist count
        yield from filter(os.path.isdir, _expand(workspace, folder, steps[1:]))
        for child in _children(workspace, folder):
            yield from _expand(workspace, child, steps)
    elif is_wild(steps[0]):
        for child in _children(workspace, folder):
            if matches(steps[0], [child.name]):
                yield from _expand(workspace, child, steps[1:])
    else:
        yield from _expand(workspace, folder / steps[0], steps[1:])


def _children(workspace: Folder, folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            folders = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return [Path(path) for path in folders if not workspace.hides(path)]


def _is_usable(workspace: Folder, path: Path) -> bool:
    try:
        if workspace.resolve(str(path)) != path:  # a link is on its way
            return False
    except Denied:
        return False
    # A missing NOTES.md is meant to become a file.
    return os.path.isdir(path) if os.path.lexists(path) else not path.suffix
