"""What may be seen of a folder. Every tool that takes a path asks here."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hermes_hookspecs import Denied, InvalidInput, Place
from hermes_hookspecs.support.keys import is_secret_name
from hermes_hookspecs.support.patterns import matches

lazy from .employee.definition import Employee
lazy from .sandbox.git import Repositories


class Folder:
    """A folder without its secrets, the Hermes home, and whatever its links lead out to."""

    def __init__(
        self,
        root: Path,
        home: Path | None = None,
        patterns: Sequence[str] = ("**",),
        protected: Sequence[Path] = (),
        place: Place | None = None,
    ) -> None:
        self.root = root.resolve()
        self.place = place  # set if a job lends it
        self.patterns = patterns  # where it may be written
        self.protected = [path.resolve() for path in protected]  # places that never may
        # Folded, since on some file systems another letter case opens the same folder.
        self._home = str(home.resolve()).casefold() if home else None

    def resolve(self, path: str) -> Path:
        """Return the real path, or raise `Denied`."""
        named = self.root / path
        real = _real_path(named)
        if not real.is_relative_to(self.root):
            raise Denied("that path leads outside the folder that you may read")
        if self._home and _lies_in(real, self._home):
            raise Denied("the Hermes home is never shown")
        # A link named .env is a secret, whatever its target is called.
        inside = [p.relative_to(self.root) for p in (named, real) if p.is_relative_to(self.root)]
        if any(is_secret_name(part) for each in inside for part in each.parts):
            raise Denied("that path may hold secrets, and is never shown")
        return real

    def resolve_for_writing(self, path: str) -> Path:
        """Return the real path, or raise `Denied`. A link is judged by where it leads."""
        real = self.resolve(path)
        if path.startswith("~/"):  # it would make a folder named ~, and seem to have worked
            raise Denied("that path leads outside the workspace")
        if any(_lies_in(real, each) for each in self.protected):
            raise Denied("that file says what you may do, so you may not change it")
        if any(_lies_in(real, each) for each in self._run_outside()):
            raise Denied("git or Hermes runs that by itself, so you may not change it")
        if not any(matches(each, real.relative_to(self.root).parts) for each in self.patterns):
            raise Denied(f"you may write only to: {', '.join(self.patterns) or 'nothing'}")
        return real

    def _run_outside(self) -> list[Path]:
        """Return git's hooks and Hermes's own code, where they lie in this folder."""
        (repositories := Repositories()).add(self.root / ".git", self.root, ())
        paths = [*repositories.protected, Path(sys.prefix), Path(sys.base_prefix)]
        return [
            real for real in (Path(os.path.realpath(p)) for p in paths) if self.root in real.parents
        ]

    def hides(self, path: str) -> bool:
        """Say whether a walk must pass over this entry."""
        name = path.rpartition(os.sep)[2]
        return is_secret_name(name) or path.casefold() == self._home


def existing_folder(folder: str | os.PathLike[str] | None) -> Path:
    """Return the folder, by default the working directory, or raise `InvalidInput`."""
    path = Path(os.path.expanduser(folder or "."))
    if not os.path.isdir(path):
        raise InvalidInput(f"the workspace {path} is not a folder")
    return path


def open_workspace(folder: str | os.PathLike[str] | None, home: Path, employee: Employee) -> Folder:
    """Return the folder under the employee's rules."""
    patterns = employee.permissions.paths
    protected = [employee.path, *_linked_settings(home)]
    return Folder(
        existing_folder(folder), home, ["**"] if patterns is None else patterns, protected
    )


def _linked_settings(home: Path) -> list[Path]:
    """People keep these in a repository, and link to them from the home."""
    links = [each for each in (home / "config.toml", home / "employees") if os.path.islink(each)]
    with suppress(OSError), os.scandir(home / "employees") as entries:
        links += [Path(each.path) for each in entries if each.is_symlink()]
    return [each for each in links if os.path.exists(each)]


def _lies_in(path: Path, place: Path | str) -> bool:
    return Path(str(path).casefold()).is_relative_to(str(place).casefold())


def _real_path(path: Path) -> Path:
    try:
        real = os.path.realpath(path)
        # At a loop of links `realpath` gives up, and `loop/../link` comes back as a bare `link`.
        if os.path.realpath(real) == real:
            return Path(real)
    except ValueError, RecursionError:  # a null, a lone surrogate, an endless chain of links
        pass
    raise Denied("that is not a valid path")
