"""Which ignore files apply in a folder."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Self

from hermes_hookspecs import HermesError

from .patterns import Patterns

_IGNORE_FILES = (".gitignore", ".ignore")  # the later one overrides
RULE_SOURCES = frozenset({".git", *_IGNORE_FILES})
_MAX_BYTES = 1_000_000
_NAME_ENCODING = sys.getfilesystemencoding()


class Rules(NamedTuple):
    """The patterns in force, innermost first, each with the length of its folder's path."""

    layers: tuple[tuple[int, Patterns], ...] = ()

    @classmethod
    def above(cls, root: Path) -> Self:
        """Return what the workspace inherits from the repository that it is a subfolder of."""
        lineage = (root, *root.parents)
        top = next((n for n, each in enumerate(lineage) if os.path.exists(each / ".git")), 0)
        rules = cls()
        for level in range(top, 0, -1):
            rules = rules.within(str(lineage[level]))
            if rules.ignores(str(lineage[level - 1]), is_folder=True):
                return cls()  # no part of that repository, and a person chose to work in it
        return rules

    def within(self, folder: str, present: Collection[str] = RULE_SOURCES) -> Self:
        """Add the folder's own ignore files. A caller that has listed it says which are there."""
        # As in git, an ignore file that is a link is not read.
        named = (Path(folder, name) for name in _IGNORE_FILES if name in present)
        files = [file for file in named if not os.path.islink(file)]
        layers = self.layers
        if ".git" in present and os.path.exists(git := Path(folder, ".git")):
            layers, files = (), [*_exclude_files(git), *files]  # each repository has its own rules
        if lines := [*_lines(file) for file in files]:
            layers = ((len(os.fsencode(os.path.join(folder, ""))), Patterns(lines)), *layers)
        return type(self)(layers)

    def ignores(self, path: str, is_folder: bool) -> bool:
        """Judge one entry, by its absolute path. Its folder must not be ignored itself."""
        # This runs for every file, where os.fsencode costs several times as much.
        encoded = (path + "/" if is_folder else path).encode(_NAME_ENCODING, "surrogateescape")
        for prefix_length, patterns in self.layers:
            verdict = patterns.verdict(encoded[prefix_length:])
            if verdict is not None:
                return verdict
        return False


def _exclude_files(git: Path) -> list[Path]:
    # In a submodule or a linked worktree, `.git` is a file that says where the real one is.
    for line in _lines(git)[:1]:
        git = git.parent / os.fsdecode(line.removeprefix(b"gitdir: "))
    for line in _lines(git / "commondir")[:1]:
        git = git / os.fsdecode(line)
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return [Path(config, "git", "ignore"), git / "info" / "exclude"]


def _lines(file: Path) -> list[bytes]:
    if not os.path.isfile(file) or not os.access(file, os.R_OK):  # git goes on without it too
        return []
    if file.stat().st_size > _MAX_BYTES:
        raise HermesError(f"an ignore file is larger than the limit of {_MAX_BYTES:,} bytes")
    return file.read_bytes().removeprefix(BOM_UTF8).splitlines()
