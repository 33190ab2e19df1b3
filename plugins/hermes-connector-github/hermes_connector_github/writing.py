"""The tools that write, each with its preview for the person who approves a call.

Each reads before it writes, so a number that is wrong or has moved away changes nothing. No result
repeats a title or a body: the host would take the model's own words as evidence.
"""

from collections.abc import Sequence
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import AfterValidator

from hermes_hookspecs import Change, HermesError, Tool, ToolResult
from hermes_hookspecs.support.tools import tool

from .github import GitHub
from .labels import labels_named
from .paths import checked_ref
from .reading import Positive
from .records import Issue, Label, Pull
from .showing import at_head, commit_line, heading, joined, names, quoted


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Text = Annotated[str, AfterValidator(_not_blank)]
Reason = Literal["completed", "not_planned"]


def writing_tools(forge: GitHub) -> list[Tool]:
    use = Writing(forge)
    return [
        tool(use.create_issue, effect="write", preview=use.preview_create_issue),
        tool(use.comment, effect="write", preview=use.preview_comment),
        tool(use.label, effect="write", preview=use.preview_label),
        tool(use.close, effect="write", preview=use.preview_close),
        tool(use.review, effect="write", preview=use.preview_review),
        tool(use.open_pull, effect="write", preview=use.preview_open_pull),
    ]


class Writing:
    def __init__(self, forge: GitHub) -> None:
        self._forge = forge

    def create_issue(self, title: Text, body: str = "", labels: Sequence[str] = ()) -> str:
        """Create an issue."""
        wanted = labels_named(self._forge, labels)
        issue = self._forge.create_issue(title, body, wanted)
        # The issue exists either way. A failed result would invite a second one.
        dropped = _ignored([each for each in wanted if each not in issue.labels])
        return (
            joined(f"Created #{issue.number}; labels: {names(issue.labels)}", issue.url) + dropped
        )

    def preview_create_issue(self, title: str, labels: Sequence[str], **_: object) -> Change:
        labels_named(self._forge, labels)
        return self._change(f"create the issue {quoted(title)}")

    def comment(self, number: Positive, body: Text) -> str:
        """Comment on an issue or pull request."""
        issue = self._forge.issue(number)
        return joined(f"Commented on #{issue.number}", self._forge.comment(issue, body).url)

    def preview_comment(self, number: int, **_: object) -> Change:
        return self._change_to(self._forge.issue(number), "comment on")

    def label(
        self, number: Positive, labels: Sequence[str] = (), remove: Sequence[str] = ()
    ) -> ToolResult:
        """Add existing labels to an issue or pull request, or remove some."""
        issue = self._forge.issue(number)
        added, removed = self._relabelling(labels, remove)
        try:
            if new := [each for each in added if each not in issue.labels]:
                self._forge.add_labels(issue, new)
            for each in (each for each in removed if each in issue.labels):
                self._forge.remove_label(issue, each)
            now = self._forge.issue(number).labels
        except HermesError as error:
            raise HermesError(f"{error}\nRead the issue to see which labels it has now.") from None
        missed = [each for each in added + removed if (each in now) != (each in added)]
        text = joined(f"Labels of #{issue.number} are now: {names(now)}", issue.url)
        return ToolResult(text + _ignored(missed), ok=not missed)

    def preview_label(self, number: int, labels: Sequence[str], remove: Sequence[str]) -> Change:
        added, removed = self._relabelling(labels, remove)
        steps = [
            f"{verb} {names(some)}" for verb, some in (("add", added), ("remove", removed)) if some
        ]
        return self._change_to(self._forge.issue(number), f"{' and '.join(steps)} on")

    def close(self, number: Positive, reason: Reason = "completed") -> str:
        """Close an issue or pull request. Nothing is merged."""
        issue = self._still_open(number)
        self._forge.close(issue, reason)
        return joined(f"Closed #{issue.number}", issue.url)

    def preview_close(self, number: int, **_: object) -> Change:
        return self._change_to(self._still_open(number), "close")

    def review(self, number: Positive, body: Text, request_changes: bool = False) -> str:
        """Review a pull request. A review never approves."""
        pull = self._forge.pull(number)
        review = self._forge.review(pull, body, request_changes)
        verdict = f" ({review.state.lower()})" if review.state else ""
        return joined(f"Reviewed #{pull.number}{at_head(pull)}{verdict}", review.url)

    def preview_review(self, number: int, request_changes: bool, **_: object) -> Change:
        action = "request changes to" if request_changes else "review"
        return self._change_to(self._forge.pull(number), action)

    def open_pull(
        self, title: Text, head: Text, base: str = "", body: str = "", draft: bool = False
    ) -> str:
        """Open a pull request from the pushed branch `head`, by default into the main one."""
        pull = self._forge.open_pull(title, body, checked_ref(head), self._base(base), draft)
        kind = "draft pull request" if pull.draft else "pull request"
        return joined(f"Opened {kind} #{pull.number}{at_head(pull)}", pull.url)

    def preview_open_pull(self, title: str, head: str, base: str, **_: object) -> Change:
        tip, base = self._forge.commit(checked_ref(head)), self._base(base)
        self._forge.commit(base)  # it must exist, but may move on
        route = f"from {quoted(head)} into {quoted(base)}"
        shown = f"open the pull request {quoted(title)} {route}\nup to {commit_line(tip)}"
        return self._change(shown, tip.sha, base)

    def _base(self, base: str) -> str:
        if not (base := checked_ref(base) or self._forge.repository.default_branch):
            raise HermesError("the forge names no main branch; give `base`")
        return base

    def _still_open(self, number: int) -> Issue:
        issue = self._forge.issue(number)
        if issue.state == "closed":
            raise HermesError("it is closed already")
        return issue

    def _relabelling(
        self, add: Sequence[str], remove: Sequence[str]
    ) -> tuple[list[Label], list[Label]]:
        added, removed = labels_named(self._forge, add), labels_named(self._forge, remove)
        if not (added or removed) or {*added} & {*removed}:
            raise HermesError("name labels to add or to remove, and none as both")
        return added, removed

    def _change_to(self, issue: Issue, action: str) -> Change:
        """An approval holds while all that was said holds. Labels and assignees may change."""
        said = [(post.id, post.body, post.state) for post in self._forge.discussion(issue)]
        code = (issue.head_sha, issue.base) if isinstance(issue, Pull) else ()
        shown = f"{action} {heading(issue)}\n{issue.url}"
        return self._change(shown, issue.title, issue.body, issue.state, said, code)

    def _change(self, action: str, *facts: object) -> Change:
        repository = self._forge.repository
        state = sha256(ascii((repository.id or repository.full_name, facts)).encode()).hexdigest()
        return Change(f"In {repository.full_name}, {action}", state)


def _ignored(labels: Sequence[Label]) -> str:
    why = "as it does without the right to change labels"
    return f"\nThe forge ignored {names(labels)}, {why}." if labels else ""
