"""Where the SKILL.md files are. Nothing here opens one."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hermes_hookspecs import SkippedSkill
from hermes_hookspecs.support.text import well_formed

SKILL_FILE = "SKILL.md"
_MAX_DEPTH = 3
_NEVER_SEARCHED = frozenset({".git", ".hub", ".archive", ".venv", "node_modules"})
_NOT_SEARCHED_IN_A_SKILL = _NEVER_SEARCHED | {"references", "templates", "assets", "scripts"}


class Root(NamedTuple):
    """A folder to search. A configured one must exist, and may be a skill itself."""

    path: Path
    configured: bool = False


class Location(NamedTuple):
    """One way to reach a SKILL.md. Locations sort by precedence."""

    root_order: int
    depth: int
    path: str
    folder_name: str


def locate(roots: Sequence[Root]) -> tuple[list[list[Location]], list[SkippedSkill]]:
    """Return the locations of each real file, best first, and the places that could not be read."""
    by_file: dict[object, list[Location]] = {}
    unread: dict[str, SkippedSkill] = {}
    for order, root in enumerate(roots):
        folder = os.path.abspath(os.path.expanduser(root.path))
        if not root.configured and not os.path.lexists(folder):
            continue
        for each in _search(folder, order, 0, may_be_skill=root.configured):
            if isinstance(each, SkippedSkill):
                unread[each.source] = each
            else:
                by_file.setdefault(_identity(each.path), []).append(each)
    return [sorted(locations) for locations in by_file.values()], list(unread.values())


def has_reference_files(skill_file: Path) -> bool:
    """Say whether the skill's folder holds another file that is not hidden."""
    for folder, subfolders, files in os.walk(skill_file.parent):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        if any(not name.startswith(".") and Path(folder, name) != skill_file for name in files):
            return True
    return False


def _search(
    folder: str, order: int, depth: int, may_be_skill: bool = True
) -> Iterator[Location | SkippedSkill]:
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        reason = f"the folder cannot be read: {error.strerror}; correct the path or its permissions"
        yield SkippedSkill("", well_formed(folder), reason)
        return
    files = [entry.path for entry in entries if entry.name.lower() == "skill.md"]
    is_skill = may_be_skill and bool(files)
    if is_skill:
        path = min(files, key=lambda file: (not file.endswith(SKILL_FILE), file))
        yield Location(order, depth, path, well_formed(os.path.basename(folder)))
    if depth == _MAX_DEPTH:
        return
    passed_over = _NOT_SEARCHED_IN_A_SKILL if is_skill else _NEVER_SEARCHED
    for entry in entries:
        if entry.name not in passed_over and _is_worth_searching(entry, is_skill):
            yield from _search(entry.path, order, depth + 1)


def _is_worth_searching(entry: os.DirEntry[str], in_skill: bool) -> bool:
    if not entry.is_symlink():
        return entry.is_dir()
    if not os.path.exists(entry.path):
        return not in_skill  # probably a skill that moved: searching it reports the broken link
    holder = Path(entry.path).parent
    return entry.is_dir() and not holder.resolve().is_relative_to(Path(entry.path).resolve())


def _identity(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return path  # loading it will say what is wrong
    return status.st_dev, status.st_ino
