"""Git, through plumbing that never looks at a worker's files, and so runs nothing planted there."""

import hashlib
import os
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from hermes_hookspecs import HermesError, Unavailable
from hermes_hookspecs.support.process import holding
from hermes_hookspecs.support.text import excerpt

FILE, PROGRAM, LINK, FOLDER = "100644", "100755", "120000", "160000"  # the last: a submodule
type Entry = tuple[str, str]  # a mode, and the id of its content
type Listing = dict[str, Entry]
type Changes = dict[str, Entry | None]  # None: it is deleted

_SECONDS = 600
_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.sparseCheckout=false"),
    *("core.splitIndex=false", "core.quotePath=false", "index.version=2", "color.ui=false"),
)
# Set within a git hook, these would lead to the user's index.
_STEERING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_VARIABLES = {
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "Hermes"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "hermes@localhost"),
    **dict.fromkeys(("GIT_OPTIONAL_LOCKS", "GIT_TERMINAL_PROMPT"), "0"),
}


class GitFailed(HermesError):
    """Git exited with an error."""


class Git:
    """The user's repository."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._listed: tuple[str, Listing] | None = None
        kept = {name: value for name, value in os.environ.items() if name not in _STEERING}
        self._variables = kept | _VARIABLES

    def __call__(self, *arguments: str | Path, stdin: bytes = b"", **variables: str) -> str:
        """Return what a command prints, or raise `GitFailed`."""
        with self._start(arguments, stdin, variables, stderr=subprocess.PIPE) as process:
            try:
                output, complaint = process.communicate(timeout=_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise HermesError(f"git took more than {_SECONDS} seconds") from None
        if process.returncode:
            raise GitFailed(f"git failed: {excerpt(complaint.decode(errors='replace'), 600)}")
        return os.fsdecode(output).removesuffix("\n")

    def ask(self, *arguments: str | Path, stdin: bytes = b"") -> str | None:
        """The same for a question, to which failure is an answer."""
        try:
            return self(*arguments, stdin=stdin)
        except GitFailed:
            return None

    def commit_of(self, name: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", ancestor, commit) is not None

    def listing(self, commit: str) -> Listing:
        """Return a commit's or tree's files. Git is asked only how they differ from the last."""
        if self._listed is None:
            rows = (row.split("\t", 1) for row in self("ls-tree", "-rz", commit).split("\0")[:-1])
            self._listed = commit, {path: (about[:6], about.split()[2]) for about, path in rows}
        elif self._listed[0] != commit:
            fields = self(
                "diff-tree", "-r", "-z", "--ignore-submodules=none", self._listed[0], commit
            )
            words = fields.split("\0")
            changes: Changes = {
                path: None if about[-1] == "D" else (about[8:14], about.split()[3])
                for about, path in zip(words[::2], words[1::2], strict=False)
            }
            self._listed = commit, applied(self._listed[1], changes)
        return self._listed[1]

    def contents(self, ids: Collection[str]) -> Iterator[bytes]:
        """Yield these blobs, in order."""
        if not ids:
            return
        with self._start(["cat-file", "--batch"], "\n".join(ids).encode(), {}) as process:
            assert process.stdout
            for each in ids:
                if len(header := process.stdout.readline().split()) != 3:
                    raise GitFailed(f"git cannot read the object {each}; run `git fsck`")
                yield process.stdout.read(int(header[2]))
                process.stdout.read(1)

    def text(self, entry: Entry) -> str:
        return os.fsdecode(b"".join(self.contents([entry[1]])))

    def id_of(self, content: bytes) -> str:
        return hashlib.new(self._hash, b"blob %d\0%s" % (len(content), content)).hexdigest()

    def store(self, contents: Collection[bytes]) -> None:
        if contents:
            stream = b"".join(b"blob\ndata %d\n%s\n" % (len(each), each) for each in contents)
            self("fast-import", "--quiet", stdin=stream)

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        options = [word for parent in parents for word in ("-p", parent)]
        commit = self("commit-tree", "--no-gpg-sign", *options, tree, stdin=message.encode())
        if self._listed and self._listed[0] == tree:
            self._listed = commit, self._listed[1]
        return commit

    def diff(self, old: str, new: str, limit: int, *options: str) -> tuple[str, bool]:
        """Return the first `limit` bytes of the diff, and whether that is all of it."""
        arguments = [
            "diff-tree",
            "-r",
            "-p",
            "-M",
            "--no-ext-diff",
            "--no-textconv",
            *options,
            old,
            new,
        ]
        with self._start(arguments, b"", {}) as process:
            assert process.stdout
            patch = process.stdout.read(limit + 1)
            if len(patch) > limit:
                process.kill()
                return patch.rpartition(b"\n")[0].decode(errors="backslashreplace"), False
        if process.returncode:
            raise GitFailed(f"git cannot compare {old} with {new}")
        return patch.decode(errors="backslashreplace"), True

    @cached_property
    def common(self) -> Path:
        """The folder that all of its worktrees share."""
        return (self.top / self("rev-parse", "--git-common-dir")).resolve()

    @cached_property
    def _hash(self) -> str:
        return self("rev-parse", "--show-object-format")

    def _start(
        self,
        arguments: Sequence[str | Path],
        stdin: bytes,
        variables: Mapping[str, str],
        stderr: Any = subprocess.DEVNULL,
    ) -> subprocess.Popen[bytes]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        command = ["git", "-C", self.top, *settings, *arguments]
        with holding(stdin) as given:
            try:
                environment = {**self._variables, **variables}
                return subprocess.Popen(
                    command, -1, None, given, subprocess.PIPE, stderr, env=environment
                )
            except FileNotFoundError as error:
                raise Unavailable("a loop needs git; install it") from error


class Index:
    """Makes trees, in an index of the loop's own."""

    def __init__(self, git: Git, path: Path) -> None:
        self.path = path
        self._git = git
        self._holds: Collection[str] = ()

    def load(self, name: str) -> None:
        if name not in self._holds:
            self._run("read-tree", name)
            self._holds = [name]

    def tree(self, start: str, changes: Changes) -> str:
        """Git leaves out, in silence, a name that it will not store."""
        self.load(start)
        gone = ("0", "0" * len(start))
        ordered = sorted(changes.items(), key=lambda change: change[1] is not None)
        rows = "".join(f"{' '.join(entry or gone)}\t{path}\0" for path, entry in ordered)
        self._holds = ()
        self._run("update-index", "-z", "--index-info", stdin=os.fsencode(rows))
        self._holds = [tree := self._run("write-tree")]
        return tree

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        commit = self._git.commit(tree, parents, message)
        if tree in self._holds:
            self._holds = [tree, commit]
        return commit

    def _run(self, *arguments: str, stdin: bytes = b"") -> str:
        return self._git(*arguments, stdin=stdin, GIT_INDEX_FILE=str(self.path))


def applied(listing: Listing, changes: Changes) -> Listing:
    result = dict(listing)
    for path, entry in changes.items():
        if entry:
            result[path] = entry
        else:
            result.pop(path, None)
    return result


def changes_between(old: Listing, new: Listing) -> Changes:
    return {path: new.get(path) for path in sorted({path for path, _ in old.items() ^ new.items()})}
