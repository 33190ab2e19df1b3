"""What one tool call may see of the workspace."""

import json
import os
from collections import Counter, deque
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from hermes_hookspecs import Denied, HermesError, Workspace

from .content import NotText, is_private_key, text_of
from .ignore import RULE_SOURCES, Rules


class Tree:
    """The workspace without what is hidden or ignored. It counts what a walk had to pass over."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._root = workspace.root
        self._prefix = os.path.join(self._root, "")
        self._passed_over: Counter[str] = Counter()
        self._inherited = Rules.above(self._root)

    def admit(self, path: str, *, must_exist: bool = True) -> Path:
        """Return the real path of a file or folder that the model may see, or raise."""
        real = self._workspace.resolve(path)
        named = self._root / path
        # An ignored link stays ignored, whatever it leads to.
        for link in filter(os.path.islink, (named, *named.parents)):
            place = Path(os.path.realpath(link.parent), link.name)
            if place.is_relative_to(self._root):
                self._rules_for(place)
        # `exists` calls an unreadable file missing, and `is_there` would echo the model's path.
        try:
            real.stat()
        except FileNotFoundError, NotADirectoryError:
            if must_exist:
                raise HermesError("no such file or folder") from None
        self._rules_for(real)
        if real.is_file():
            if is_private_key(str(real)):
                raise Denied("that file holds a private key, and is never shown")
        elif real.exists() and not real.is_dir():
            raise HermesError("that is not a file or a folder")
        return real

    def listing(self, top: Path) -> Iterator[str]:
        """Yield a line for each entry at or below an admitted path."""
        if top.is_file():
            yield self.label(top)
            return
        for entry in self._walk(top):
            if entry.is_symlink():
                yield f"{self.label(entry.path)} (link)"
            elif entry.is_dir():
                yield self.label(entry.path + "/")
            elif not entry.is_file():
                self._passed_over["special"] += 1
            elif not is_private_key(entry.path):
                yield self.label(entry.path)

    def texts(self, top: Path) -> Iterator[tuple[str, bytes]]:
        """Yield the path and content of each text file at or below an admitted path."""
        for path in [str(top)] if top.is_file() else self._regular_files(top):
            try:
                yield path, text_of(path)
            except NotText as kind:
                self._passed_over[str(kind)] += 1
            except OSError:
                self._passed_over["unreadable"] += 1

    def label(self, path: str | Path) -> str:
        """Return the path from the workspace. An odd one is quoted as the JSON that names it."""
        relative = str(path)[len(self._prefix) :] or "."
        return relative if relative.isprintable() else json.dumps(relative)

    def omissions(self) -> str:
        """Return a last line for the result, if anything was passed over."""
        counts = ", ".join(f"{n} {kind}" for kind, n in sorted(self._passed_over.items()))
        return counts and f"\n[files or folders passed over: {counts}]"

    def _rules_for(self, path: Path) -> Rules:
        """Return the rules that a path inherits. Raise `Denied` if it or a parent is ignored."""
        folder, rules = self._root, self._inherited
        for name in path.relative_to(self._root).parts:
            rules = rules.within(str(folder))
            folder /= name
            is_folder = folder != path or (folder.is_dir() and not folder.is_symlink())
            if rules.ignores(str(folder), is_folder):
                raise Denied(
                    "an ignore file such as .gitignore excludes that path; ignored files often"
                    " hold local secrets, so they are never shown or changed"
                )
        return rules

    def _regular_files(self, top: Path) -> Iterator[str]:
        for entry in self._walk(top):
            if entry.is_file(follow_symlinks=False):
                yield entry.path
            elif not entry.is_dir(follow_symlinks=False):
                self._passed_over["linked" if entry.is_symlink() else "special"] += 1

    def _walk(self, top: Path) -> Iterator[os.DirEntry[str]]:
        """Go level by level, so that the first page of a huge tree is its top. Follow no link."""
        hides = self._workspace.hides
        waiting = deque([(str(top), self._rules_for(top))])
        while waiting:
            folder, rules = waiting.popleft()
            try:
                entries = sorted(os.scandir(folder), key=attrgetter("name"))
            except OSError:
                self._passed_over["unreadable"] += 1
                continue
            if present := RULE_SOURCES.intersection(map(attrgetter("name"), entries)):
                rules = rules.within(folder, present)
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                if hides(entry.path) or rules.ignores(entry.path, is_folder):
                    continue
                if is_folder:
                    waiting.append((entry.path, rules))
                yield entry
