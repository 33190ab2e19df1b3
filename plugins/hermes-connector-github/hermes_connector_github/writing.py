"""The tools that write, each with a preview for whoever approves it, and a look-up for after a cut.

Each reads before it writes, so a number that is wrong or has moved away changes nothing. No result
repeats a title or a body: the host would take the model's own words as evidence.
"""

from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import AfterValidator

from hermes_hookspecs import Change, HermesError, Tool, ToolResult
from hermes_hookspecs.support.http import HttpError
from hermes_hookspecs.support.tools import tool

from .api import Clock
from .github import GitHub
from .labels import labels_named
from .own import Own
from .paths import checked_ref
from .posting import Posting
from .reading import Positive
from .records import Event, Issue, Label, Post, Pull, seconds_of
from .showing import at_head, commit_line, heading, joined, names, quoted


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Text = Annotated[str, AfterValidator(_not_blank)]
Reason = Literal["completed", "not_planned"]
_SKEW_SECONDS = 600  # the most that this clock is taken to be ahead of the forge's


def writing_tools(forge: GitHub, own: Own, clock: Clock) -> list[Tool]:
    use = Writing(forge, own, Posting(forge, own, clock))
    parts = (
        (use.create_issue, use.preview_create_issue, use.find_issue),
        (use.comment, use.preview_comment, use.find_comment),
        (use.label, use.preview_label, use.find_labels),
        (use.close, use.preview_close, use.find_closing),
        (use.review, use.preview_review, use.find_review),
        (use.open_pull, use.preview_open_pull, use.find_pull),
    )
    return [tool(run, effect="write", preview=show, look_up=find) for run, show, find in parts]


class Writing:
    def __init__(self, forge: GitHub, own: Own, posting: Posting) -> None:
        self._forge = forge
        self._own = own
        self._posting = posting

    def create_issue(self, title: Text, body: str = "", labels: Sequence[str] = ()) -> str:
        """Create an issue."""
        wanted = labels_named(self._forge, labels)
        draft = self._forge.new_issue(title, body, wanted)
        self._own.creating(draft.words, wanted)
        issue = self._posting.post(draft)
        # The issue exists either way. A failed result would invite a second one.
        with suppress(HermesError):
            self._own.created(issue)
        return _created(issue) + _ignored([each for each in wanted if each not in issue.labels])

    def find_issue(self, since: str, title: str, body: str, **_: object) -> str | None:
        issue = self._posting.find(self._forge.new_issue(title, body, ()), since)
        return _created(issue) if issue else None

    def preview_create_issue(self, title: str, labels: Sequence[str], **_: object) -> Change:
        labels_named(self._forge, labels)
        return self._change(f"create the issue {quoted(title)}")

    def comment(self, number: Positive, body: Text) -> str:
        """Comment on an issue or pull request."""
        issue = self._forge.issue(number)
        return _commented(issue, self._posting.post(self._forge.new_comment(issue, body)))

    def find_comment(self, since: str, number: int, body: str) -> str | None:
        issue = self._forge.issue(number)
        post = self._posting.find(self._forge.new_comment(issue, body), since)
        return _commented(issue, post) if post else None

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
                with self._own.labelling(issue, new):
                    self._forge.add_labels(issue, new)
            for each in (each for each in removed if each in issue.labels):
                self._forge.remove_label(issue, each)
            now = self._forge.issue(number)
        except HermesError as error:
            raise HermesError(f"{error}\nRead the issue to see which labels it has now.") from None
        missed = [each for each in added + removed if (each in now.labels) != (each in added)]
        return ToolResult(_labelled(now) + _ignored(missed), ok=not missed)

    def find_labels(
        self, since: str, number: int, labels: Sequence[str], remove: Sequence[str]
    ) -> str | None:
        issue, (added, removed) = self._forge.issue(number), self._relabelling(labels, remove)
        if missed := [e.name for e in added + removed if (e in issue.labels) != (e in added)]:
            if any(event.label in missed for event in self._events_since(since, number)):
                raise HermesError("those labels were changed lately, perhaps to undo this call")
            return None
        return _labelled(issue)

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

    def find_closing(self, since: str, number: int, **_: object) -> str | None:
        if (issue := self._forge.issue(number)).state == "closed":
            return joined(f"#{issue.number} is closed", issue.url)
        if any(event.kind.startswith("reopen") for event in self._events_since(since, number)):
            raise HermesError("it was reopened lately, perhaps to undo this call")
        return None

    def preview_close(self, number: int, **_: object) -> Change:
        return self._change_to(self._still_open(number), "close")

    def review(self, number: Positive, body: Text, request_changes: bool = False) -> str:
        """Review a pull request. A review never approves."""
        pull = self._forge.pull(number)
        draft = self._forge.new_review(pull, body, request_changes)
        return _reviewed(pull, at_head(pull), self._posting.post(draft))

    def find_review(self, since: str, number: int, body: str, request_changes: bool) -> str | None:
        pull = self._forge.pull(number)
        review = self._posting.find(self._forge.new_review(pull, body, request_changes), since)
        return _reviewed(pull, "", review) if review else None  # its head may have moved since

    def preview_review(self, number: int, request_changes: bool, **_: object) -> Change:
        action = "request changes to" if request_changes else "review"
        return self._change_to(self._forge.pull(number), action)

    def open_pull(
        self, title: Text, head: Text, base: str = "", body: str = "", draft: bool = False
    ) -> str:
        """Open a pull request from the pushed branch `head`, by default into the main one."""
        new = self._forge.new_pull(title, body, checked_ref(head), self._base(base), draft)
        with suppress(HttpError):  # of a branch that is missing, the forge's refusal says more
            self._own.opening(head, self._forge.commit(head).sha)
        return _opened(self._posting.post(new))

    def find_pull(
        self, since: str, title: str, head: str, base: str, body: str, draft: bool
    ) -> str | None:
        pull = self._posting.find(self._forge.new_pull(title, body, head, base, draft), since)
        return _opened(pull) if pull else None

    def preview_open_pull(self, title: str, head: str, base: str, **_: object) -> Change:
        tip, base = self._forge.commit(checked_ref(head)), self._base(base)
        self._forge.commit(base)  # it must exist, but may move on
        route = f"from {quoted(head)} into {quoted(base)}"
        shown = f"open the pull request {quoted(title)} {route}\nup to {commit_line(tip)}"
        return self._change(shown, tip.sha, base)

    def _events_since(self, since: str, number: int) -> list[Event]:
        earliest = seconds_of(since) - _SKEW_SECONDS
        return [each for each in self._forge.events(number) if each.seconds >= earliest]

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


def _created(issue: Issue) -> str:
    return joined(f"Created #{issue.number}; labels: {names(issue.labels)}", issue.url)


def _commented(issue: Issue, comment: Post) -> str:
    return joined(f"Commented on #{issue.number}", comment.url)


def _labelled(issue: Issue) -> str:
    return joined(f"Labels of #{issue.number} are now: {names(issue.labels)}", issue.url)


def _reviewed(pull: Pull, where: str, review: Post) -> str:
    verdict = f" ({review.state.lower()})" if review.state else ""
    return joined(f"Reviewed #{pull.number}{where}{verdict}", review.url)


def _opened(pull: Pull) -> str:
    kind = "draft pull request" if pull.draft else "pull request"
    return joined(f"Opened {kind} #{pull.number}{at_head(pull)}", pull.url)


def _ignored(labels: Sequence[Label]) -> str:
    why = "as it does without the right to change labels"
    return f"\nThe forge ignored {names(labels)}, {why}." if labels else ""
