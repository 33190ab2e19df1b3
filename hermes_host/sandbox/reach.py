"""What a command may reach, worked out anew for each."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from hermes_hookspecs import Confinement, Place, Unavailable

from ..workspace import Folder
from . import git
from .survey import Found, Kind, Survey, glance_at
from .toolchain import Toolchain, certificates
from .writable import existing, writable_folders

type Note = Callable[[str], object]
_UNWALKED: tuple[Kind, ...] = ("closed", "secret")


class Reach:
    def __init__(self, workspace: Folder, home: Path) -> None:
        self._workspace = workspace
        self._root = root = workspace.root
        self._home = home.resolve()
        self._user_home = Path.home().resolve()
        self._place = workspace.place or Place(root)
        self._survey = Survey(workspace)
        if self._user_home.is_relative_to(root) or root.is_relative_to(self._home):
            raise Unavailable(
                f"a command in {root} could read your home folder or Hermes's; "
                "name a project's folder with --workspace"
            )
        for link in filter(os.path.islink, (home, *home.parents)):
            if link.parent.resolve().is_relative_to(root):
                raise Unavailable(f"a command could redirect {link}; pass --home {self._home}")

    @contextmanager
    def confinement(self, note: Note) -> Iterator[Confinement]:
        """Give it for one command. Afterwards, repositories that the command made are disabled."""
        writable = writable_folders(self._workspace)
        if not self._place.screened:
            yield self._confine(writable, glance_at(self._root), git.Repositories())
            return
        # An empty .git means nothing to git, and keeps the place from being taken.
        kept = [path for path in (self._root / ".git", self._home) if _within(path, writable)]
        with existing([*writable, *kept]):
            found = self._survey.of([self._root], recheck_packages=False)
            known = set(map(git.identity, found["repository"]))
            repositories = git.Repositories()
            try:
                yield self._confine(writable, found, repositories)
            finally:
                self._sweep(writable, found, known, note)
                for path in sorted(repositories.planted(self._root), reverse=True):
                    moved = git.disarm(path).relative_to(self._root)
                    note(f"[a command may not add git's hooks or settings: renamed to {moved}]")

    def _confine(
        self, writable: Sequence[Path], found: Found, repositories: git.Repositories
    ) -> Confinement:
        root, toolchain = self._root, self._toolchain
        if root in found["closed"]:
            raise Unavailable(f"{root} cannot be listed, so its secrets cannot be hidden")
        toolchain.add_venvs(found["venv"])
        # A link named like a secret hides its target. Outside, that is out of reach anyway.
        targets = {Path(os.path.realpath(path)) for path in found["secret"] | found["closed"]}
        secrets = [path for path in targets if root in path.parents]
        for marker in sorted(found["repository"], key=lambda path: len(path.parts)):
            repositories.add(marker, root, secrets)
        # Hermes goes on importing from its own environment, outside any sandbox.
        own = [path for path in map(Path, (sys.prefix, sys.base_prefix)) if _within(path, [root])]
        place = self._place
        trusted = certificates(os.environ) if place.hosts else {}
        return Confinement(
            root,
            {**toolchain.environment, **trusted, **place.environment},
            hosts=place.hosts,
            readable=[
                root,
                *toolchain.readable,
                *repositories.readable,
                *place.readable,
                *map(Path, trusted.values()),
            ],
            writable=writable,
            protected=[
                path
                for path in (*self._workspace.protected, *repositories.protected, *own)
                if root in Path(os.path.realpath(path)).parents
            ],
            hidden=[
                self._home,
                self._user_home,
                *secrets,
                *toolchain.hidden,
                *repositories.hidden,
                *place.hidden,
            ],
            stand_ins=repositories.stand_ins,
        )

    def _sweep(self, writable: list[Path], before: Found, known: set[object], note: Note) -> None:
        """Disable new repositories, also in folders that the command locked or named as secrets."""
        folders, seen = writable, {(kind, path) for kind in _UNWALKED for path in before[kind]}
        while True:
            found = self._survey.of(folders, recheck_packages=True)
            fresh = {(kind, path) for kind in _UNWALKED for path in found[kind]} - seen
            unseen = [path for _, path in fresh if not path.is_symlink() and path.is_dir()]
            planted = [path for path in found["repository"] if git.identity(path) not in known]
            if not unseen and not planted:
                return
            for folder in unseen:
                folder.chmod(folder.stat().st_mode | 0o700)
            for marker in sorted(planted, reverse=True):  # the inner ones first
                moved = git.disarm(marker).relative_to(self._root)
                note(f"[a command may not leave a git repository: renamed to {moved}]")
            folders, seen = [*folders, *unseen], seen | fresh

    @cached_property
    def _toolchain(self) -> Toolchain:
        return Toolchain(self._root, self._user_home, os.environ)


def _within(path: Path, folders: Sequence[Path]) -> bool:
    return any(map(Path(os.path.realpath(path)).is_relative_to, folders))
