"""Lets a command read a repository, but neither see its tokens nor plant code for git to run."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .survey import start_of

_CONFIGS = ("config", "config.worktree")
_PLAIN_FILE = re.compile(
    r"[A-Z_]+|index|sharedindex\..*|packed-refs|shallow|commondir|gitdir|description|locked"
    r"|.*\.(lock|pid|new)"
)
_PLAIN_LINE = re.compile(
    rb"""(?imx) ^[ \t]* (?: \[ [^\n\]]* \] | (?:
        repositoryformatversion | filemode | bare | ignorecase | precomposeunicode | symlinks
      | autocrlf | eol | worktree | sparsecheckout\w* | objectformat | refstorage | worktreeconfig
      | partialclone | relativeworktrees | url | fetch | remote | merge | active
    ) [ \t]* = [^\n#;?\\]* )"""
)
_LOGIN = re.compile(rb"(?<=://)(?!git@)[^/\s]*@")
_MAY_BE_TOKEN = re.compile(rb"(?im)^[^\[\n]*(header|helper|token|pass|secret|api.?key|cookie)")
_RUNS_CODE = re.compile(rb"""(?im)^\s*(hookspath|path|fsmonitor)\s*=\s*"?([^"\n\0]+?)"?\s*$""")
_UNCHANGED = 0x8000  # the flag that `git update-index --assume-unchanged` sets


@dataclass
class Repositories:
    """What the repositories in a workspace add to a confinement."""

    readable: list[Path] = field(default_factory=list)
    protected: list[Path] = field(default_factory=list)
    hidden: list[Path] = field(default_factory=list)
    stand_ins: dict[Path, bytes] = field(default_factory=dict)
    named: dict[Path, str | None] = field(default_factory=dict)  # by settings; where each leads

    def add(self, marker: Path, root: Path, secrets: Collection[Path]) -> None:
        """Add the repository whose `.git` this is, or whose HEAD if it is bare."""
        tree = marker.parent
        folders = _git_folders(marker if marker.name.casefold() == ".git" else tree)
        self.protected += [marker, *folders]
        if marker == root / ".git":
            self.readable += folders  # a worktree's lie elsewhere
            if len(folders) > 1:  # other worktrees come and go, and are none of its business
                self.hidden.append(folders[0] / "worktrees")
        for folder in folders:
            if not any(folder.is_relative_to(each) for each in (root, *self.readable)):
                continue
            self._screen(folder, tree)
            if index := _overlooking(folder / "index", tree, secrets):
                self.stand_ins[folder / "index"] = index

    def _screen(self, folder: Path, tree: Path) -> None:
        for path in folder.iterdir():
            if path.name in _CONFIGS:
                self._screen_config(Path(os.path.realpath(path)), tree, shown=not path.is_symlink())
            elif path.name in ("modules", "worktrees") and path not in self.hidden:
                for inner in _inner_folders(path):
                    self._screen(inner, tree)
            elif path.name == "hooks":
                self.protected.append(path)
                for link in filter(Path.is_symlink, path.glob("*")):
                    self._guard(path / link.readlink())
            elif not (path.is_dir() or path.is_symlink() or _PLAIN_FILE.fullmatch(path.name)):
                self.hidden.append(path)  # such as config.bak, or a store of credentials

    def _screen_config(self, path: Path, tree: Path, *, shown: bool) -> None:
        config = start_of(path, 1 << 20)
        if shown:
            self.stand_ins[path] = b"\n".join([*_PLAIN_LINE.findall(_LOGIN.sub(b"", config)), b""])
        if not shown or _LOGIN.search(config) or _MAY_BE_TOKEN.search(config):
            self.hidden.append(path)
        for key, value in _RUNS_CODE.findall(config):
            start = path.parent if key.lower() == b"path" else tree
            self._guard(start / os.path.expanduser(os.fsdecode(value)))

    def _guard(self, named: Path) -> None:
        self.protected.append(named)
        self.named[named] = _target(named)

    def planted(self, root: Path) -> set[Path]:
        """Return what settings now lead to anew: no mount guards a link, or what is missing."""
        found = set()
        for named, before in self.named.items():
            path = Path(os.path.normpath(named))
            if root in path.parents and _target(path) and _target(named) != before:
                steps = [step for step in reversed(path.parents) if root in step.parents]
                found.add(next(filter(os.path.islink, steps), path))
        return found


def _target(path: Path) -> str | None:
    return os.path.realpath(path) if os.path.exists(path) else None


def identity(marker: Path) -> object:
    """A mount keeps a repository as it is, but not a link to one, nor what a pointer names."""
    return marker, os.path.realpath(marker), *_git_folders(marker)


def disarm(marker: Path) -> Path:
    """Rename it, so that git no longer finds it. Return its new path."""
    marker.parent.chmod(marker.parent.stat().st_mode | 0o700)
    return marker.rename(marker.with_name(f"{marker.name}-disabled-{os.urandom(4).hex()}"))


def _git_folders(place: Path) -> list[Path]:
    """Return a repository's folder and, for a worktree, the one that it shares."""
    if (pointer := start_of(place)).startswith(b"gitdir: "):
        place = _named(place.parent, pointer.removeprefix(b"gitdir: "))
    own = Path(os.path.realpath(place))
    shared = _named(own, common) if (common := start_of(own / "commondir")) else own
    is_real = all(map(os.path.exists, (own / "HEAD", shared / "HEAD", shared / "objects")))
    return list(dict.fromkeys([shared, own])) if is_real else []


def _named(start: Path, text: bytes) -> Path:
    return Path(os.path.realpath(start / os.fsdecode(text.strip().replace(b"\0", b""))))


def _inner_folders(folder: Path) -> Iterator[Path]:
    """A submodule's name may have slashes."""
    for path in folder.glob("*"):
        if not path.is_symlink():
            yield from [path] if os.path.exists(path / "HEAD") else _inner_folders(path)


def _overlooking(index: Path, tree: Path, secrets: Collection[Path]) -> bytes | None:
    """Mark hidden files as unchanged in a copy of the index, or `git diff` would fail on them."""
    inside = [path for path in secrets if path.is_relative_to(tree) and path != tree]
    if not inside or index.is_symlink() or not index.is_file():
        return None
    original = index.read_bytes()
    marked = bytearray(original)
    for path in inside:
        name = re.escape(os.fsencode(path.relative_to(tree)))
        for entry in re.finditer(name + rb"(?:/[^\0]+)?(?=\0)", original):
            flags = slice(entry.start() - 2, entry.start())  # they hold the name's length
            if int.from_bytes(original[flags]) == len(entry[0]):
                marked[flags] = (len(entry[0]) | _UNCHANGED).to_bytes(2)
    return bytes(marked) if marked != original else None
