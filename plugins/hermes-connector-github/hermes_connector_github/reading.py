"""The tools that read. Their docstrings and signatures are sent to the model in every request."""

from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Literal

from pydantic import Field

from hermes_hookspecs import Denied, HermesError, Tool, ToolResult, Workspace
from hermes_hookspecs.support.tools import tool

from . import showing
from .github import GitHub
from .labels import labels_named
from .paths import checked_path, checked_ref, holds_key, is_secret
from .records import Entry
from .showing import outside_page, quoted

Positive = Annotated[int, Field(ge=1)]

LIST_LINES = 30
MAX_FILE_BYTES = 2_000_000
_MOST_ENTRIES = 1000
_CUT_FOLDER = f"GitHub gives only the first {_MOST_ENTRIES} names of a folder"


def reading_tools(forge: GitHub, workspace: Workspace) -> list[Tool]:
    use = Reading(forge, workspace)
    tracker = (use.list_issues, use.read_issue, use.read_diff, use.read_checks, use.list_labels)
    code = (use.read_file, use.list_commits, use.read_commit)
    return [tool(each, effect="read") for each in (*tracker, *code)]


class Reading:
    def __init__(self, forge: GitHub, workspace: Workspace) -> None:
        self._forge = forge
        self._workspace = workspace

    def list_issues(
        self,
        search: str = "",
        kind: Literal["issue", "pull"] = "issue",
        state: Literal["open", "closed", "all"] = "open",
        labels: Sequence[str] = (),
        start: Positive = 1,
    ) -> str:
        """List issues or pull requests, newest first. `search` takes plain words."""
        wanted = labels_named(self._forge, labels)
        pulls = kind == "pull"
        found = self._forge.issues(search.strip(), pulls, state, [each.name for each in wanted])
        issues = (each for each in found if each.is_pull == pulls and {*wanted} <= {*each.labels})
        return outside_page(map(showing.issue_line, issues), start, "none found", LIST_LINES)

    def read_issue(self, number: Positive, start: Positive = 1) -> str:
        """Read an issue or pull request, with its comments and reviews."""
        issue = self._forge.issue(number)
        return outside_page(showing.issue_lines(issue, self._forge.discussion(issue)), start)

    def read_diff(self, number: Positive, start: Positive = 1) -> str:
        """Read a pull request's diff."""
        pull = self._forge.pull(number)
        changes = showing.change_lines(self._forge.pull_changes(number), self._workspace)
        return outside_page(chain([showing.heading(pull) + showing.at_head(pull)], changes), start)

    def read_checks(self, number: Positive, start: Positive = 1) -> str:
        """Read the results of a pull request's checks."""
        pull = self._forge.pull(number)
        checks = [showing.check_line(each) for each in self._forge.checks(pull.head_sha)]
        heading = showing.heading(pull) + showing.at_head(pull)
        return outside_page([heading, *(checks or ["[no checks]"])], start)

    def list_labels(self, start: Positive = 1) -> str:
        """List the repository's labels."""
        labels = ((each.name, each.description) for each in self._forge.labels())
        lines = (" ".join(quoted(text) for text in label if text) for label in labels)
        return outside_page(lines, start, "no labels")

    def read_file(self, path: str = "", ref: str = "", start: Positive = 1) -> ToolResult:
        """Read a file or list a folder, at a branch, tag or commit."""
        path, ref = checked_path(path, self._workspace), checked_ref(ref)
        if not path:
            return ToolResult(self._folder(path, ref, start))
        entry = self._entry(path, ref)
        text = self._folder(path, ref, start) if entry.type == "dir" else self._file(entry, start)
        return ToolResult(text, opened=(entry.path, entry.url))

    def list_commits(self, ref: str = "", path: str = "", start: Positive = 1) -> str:
        """List the commits of a branch, or those that changed a path, newest first."""
        commits = self._forge.commits(checked_ref(ref), checked_path(path, self._workspace))
        return outside_page(map(showing.commit_line, commits), start, "no commits", LIST_LINES)

    def read_commit(self, ref: str, start: Positive = 1) -> str:
        """Read a commit's message and diff."""
        commit = self._forge.commit(checked_ref(ref))
        lines = chain(
            [showing.joined(showing.commit_line(commit), commit.url)],
            showing.with_margin(commit.message.partition("\n")[2].strip()),
            showing.change_lines(self._forge.commit_changes(commit.sha), self._workspace),
        )
        return outside_page(lines, start)

    def _entry(self, path: str, ref: str) -> Entry:
        entries = self._forge.folder(path.rpartition("/")[0], ref)
        for entry in entries:
            if entry.path == path:
                return entry
        raise HermesError(_CUT_FOLDER if len(entries) == _MOST_ENTRIES else "no such file")

    def _folder(self, path: str, ref: str, start: int) -> str:
        entries = self._forge.folder(path, ref)
        shown = (each for each in entries if not is_secret(each.path, self._workspace))
        lines = [f"{each.type} {quoted(each.path)}" for each in shown]
        if len(entries) == _MOST_ENTRIES:
            lines.append(f"[cut: {_CUT_FOLDER}]")
        return outside_page(lines, start, "no files")

    def _file(self, entry: Entry, start: int) -> str:
        if entry.type == "submodule":
            raise HermesError("that is a submodule, which is another repository")
        if entry.size > MAX_FILE_BYTES:
            raise HermesError(f"that file is over the limit of {MAX_FILE_BYTES:,} bytes")
        text = self._forge.content(entry).decode("utf-8-sig", "replace")
        if "\0" in text:
            raise HermesError("that file is binary, or text that is not UTF-8")
        if holds_key(text):
            raise Denied("that file holds a private key, and is never shown")
        lines = (
            [f"a link to {quoted(text)}"] if entry.type == "symlink" else showing.file_lines(text)
        )
        return outside_page(lines, start, "empty file")
