"""Where a loop works: its branch, its worktree, and a copy for the check.

All but the branch can be made again, so it lies in the user's cache, outside the Hermes home.
"""

import json
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock

from hermes_hookspecs import HermesError
from hermes_hookspecs.support.files import write_atomically

from .checkout import PREPARED, Checkout, remove
from .git import FOLDER, Changes, Git, Index, Listing, applied
from .worktree import Worktree

BLOCKED = "BLOCKED.md"


def folder_of(run_id: str) -> Path:
    return platformdirs.user_cache_path("hermes-host").resolve() / "loops" / run_id


class Site:
    def __init__(self, repository: Path, run_id: str, branch: str) -> None:
        self.git = git = Git(repository)
        self.folder = folder = folder_of(run_id)
        self.branch = branch
        self.refs = f"refs/hermes/{run_id}/"  # commits that are not on the branch
        self.index = Index(git, folder / "index")
        self.worktree = Worktree(git, folder / "work" / repository.name, folder / "prepared")
        self.copy = Checkout(git, folder / "check" / repository.name, folder / "prepared")
        self.prepared: Listing = {}
        self._made = folder / "prepared.json"
        self._aside = ThreadPoolExecutor(1)
        self._tidying: Future[list[str]] | None = None
        self.head = ""

    @property
    def tip(self) -> str | None:
        return self.git.commit_of(f"refs/heads/{self.branch}")

    def open(self, commit: str) -> bool:
        """Make what is missing; a missing branch begins at `commit`. Say if there were files."""
        if not (tip := self.tip):
            self.git("update-ref", f"refs/heads/{self.branch}", tip := commit, "")
        self.head, root = tip, self.worktree.root
        self._refuse_if_in_use()
        remove([self.copy.root, self.index.path, f"{self.index.path}.lock"])
        is_whole = self.has_files and (root / ".git").is_file() and bool(self._registration())
        if not is_whole:
            self.close()
            self.folder.mkdir(mode=0o700, parents=True)
            with self._alone():
                self.git("worktree", "add", "--no-checkout", "--force", root, self.branch)
        self.copy.root.mkdir(parents=True)
        shutil.copy(root / ".git", self.copy.root)  # many a build asks git for its version
        self._stage(tip)
        self.recall_prepared()
        return is_whole

    @property
    def has_files(self) -> bool:
        """Whether the worktree was ever finished, and is still there."""
        return self._made.exists() and self.worktree.root.is_dir()

    def close(self) -> None:
        """Remove all but the commits."""
        with self._alone():
            remove([self._made, *filter(None, [self._registration()])])
        remove([self.folder])

    def advance(self, commit: str) -> None:
        """Move the branch on, unless someone else has moved it."""
        self.git("update-ref", f"refs/heads/{self.branch}", commit, self.head)
        self.head = commit
        self._stage(commit)

    def fresh_copy(self, but: Changes | None = None) -> list[str]:
        """Make the copy hold the branch and what --setup made. Return what else it held."""
        wanted = self.prepared | self.git.listing(self.head)
        wanted = applied(wanted, but) if but else wanted
        tidying, self._tidying = self._tidying, None
        if not tidying:
            return self.copy.set_to(wanted)
        others = tidying.result()
        self.copy.move_to(wanted)
        return others

    def tidy_copy_meanwhile(self) -> None:
        """It takes a look at every file, which need not wait for the worker."""
        if self.copy.listing and not self._tidying:
            self._tidying = self._aside.submit(self.copy.set_to, self.copy.listing)

    def drop_copy(self) -> None:
        self._aside.shutdown()
        remove([self.copy.root.parent])

    def keep_prepared(self, in_worktree: list[str], in_copy: list[str]) -> None:
        """Remember what --setup made. The copy's is put away, since a check could alter it."""
        for path in in_copy:
            (kept := self.folder / "prepared" / path).parent.mkdir(parents=True, exist_ok=True)
            os.rename(self.copy.root / path, kept)
        write_atomically(self._made, json.dumps(in_worktree).encode())
        self.recall_prepared()

    def recall_prepared(self) -> None:
        if self._made.exists():
            self.worktree.made_by_setup = set(json.loads(self._made.read_bytes()))
            self.prepared = dict(_walk(self.folder / "prepared", ""))

    def _refuse_if_in_use(self) -> None:
        """Moving the branch would put a checkout of it out of step with its files."""
        with self._alone():
            listed = self.git("worktree", "list", "--porcelain")
        for lines in map(str.splitlines, listed.split("\n\n")):
            folder = Path(lines[0].removeprefix("worktree "))
            is_others = self.folder.name not in folder.parts and folder.exists()
            if is_others and f"branch refs/heads/{self.branch}" in lines:
                raise HermesError(f"{folder} is on the loop's branch; switch it to another first")

    def _stage(self, commit: str) -> None:
        """Give the worktree an index, so that `git status` and `git diff` work in it."""
        self.index.load(commit)
        own = self._registration()
        assert own
        shutil.copy(self.index.path, draft := own / "hermes.lock")
        draft.replace(own / "index")

    def _registration(self) -> Path | None:
        """Find git's record of the worktree, without trusting the pointer that lies in it."""
        wanted = (self.worktree.root / ".git").resolve()
        for record in self.git.common.glob("worktrees/*/gitdir"):
            try:
                if (record.parent / record.read_text(errors="replace").strip()).resolve() == wanted:
                    return record.parent
            except FileNotFoundError:  # another loop's, which is being removed
                continue
        return None

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Git trips over a worktree that is half made."""
        with FileLock(self.folder.parent / "worktrees.lock"):
            yield


def _walk(root: Path, folder: str) -> Iterator[tuple[str, tuple[str, str]]]:
    for entry in os.scandir(root / folder) if root.exists() else ():
        path = folder + entry.name
        if entry.is_dir(follow_symlinks=False):
            # The project's own bytecode could be taken for that of an edited file.
            if entry.name != "__pycache__" or "/site-packages/" in path:
                yield path, (FOLDER, "")
                yield from _walk(root, f"{path}/")
        elif entry.is_symlink() or entry.is_file():
            yield path, PREPARED
