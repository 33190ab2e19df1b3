"""One repository on GitHub. Every request is made here, and names no other."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import quote

from hermes_hookspecs import HermesError
from hermes_hookspecs.support.http import HttpError

from . import records
from .api import Api, Moved, OutcomeUnknown
from .records import (
    Check,
    Commit,
    Draft,
    Entry,
    Event,
    FileChange,
    Issue,
    Label,
    Listing,
    Post,
    Pull,
    parse,
)

_MOST_MATCHES = 1000
_MOST_POLLED_PAGES = 1000


class GitHub:
    PAGE_SIZE = "per_page"
    WRITE_PAUSE_SECONDS = 1
    CHECK_SOURCES: ClassVar[Sequence[str]] = ("status", "check-runs")

    def __init__(self, api: Api, name: str, address: str) -> None:
        self.address = address
        self._api = api
        self._name = name

    @property
    def now(self) -> float:
        return self._api.now

    @cached_property
    def login(self) -> str:
        """The token's own. It is empty for an app's, and for one without the right to ask."""
        try:
            return parse(records.User, self._api.read("user")).login
        except (HttpError, records.Unexpected) as error:
            if isinstance(error, HttpError) and error.status not in (403, 404):
                raise
            return ""

    @cached_property
    def repository(self) -> records.Repository:
        """The repository under its present name. Only this follows a redirect, for a renaming."""
        try:
            body = self._api.read(f"repos/{self._name}")
        except Moved as moved:
            path = moved.location.removeprefix(f"{self._api.base_url}/")
            if not re.fullmatch(r"repositories/\d+|repos/[\w.-]+/[\w.-]+", path):
                raise HermesError("the forge redirects elsewhere; check base_url") from None
            body = self._api.read(path)
        except HttpError as error:
            if error.status != 404:
                raise
            raise HermesError(f"{error}; check repository, base_url and the token") from None
        found = parse(records.Repository, body)
        return found.model_copy(update={"full_name": found.full_name or self._name})

    # Issues and pull requests

    def issues(self, words: str, pulls: bool, state: str, labels: Sequence[str]) -> Iterator[Issue]:
        """Yield at least those that match, newest first. The caller sifts by kind and label."""
        if words:
            return self._search(words, pulls, state, labels)
        if pulls and not labels:
            return self._each(Pull, "pulls", state=state)
        return self._each(Issue, "issues", state=state, labels=",".join(labels))

    def issue(self, number: int) -> Issue:
        issue = self._one(Issue, f"issues/{number}")
        return self.known_pull(number) if issue.is_pull else issue

    def known_pull(self, number: int) -> Pull:
        return self._one(Pull, f"pulls/{number}")

    def events(self, number: int) -> list[Event]:
        return list(self._each(Event, f"issues/{number}/events"))

    def pull(self, number: int) -> Pull:
        if not isinstance(issue := self.issue(number), Pull):
            raise HermesError("that is an issue, not a pull request")
        return issue

    def discussion(self, issue: Issue) -> list[Post]:
        """Return the comments, and a pull request's reviews, oldest first."""
        posts = list(self._each(Post, f"issues/{issue.number}/comments"))
        if issue.is_pull:
            reviews = self._each(Post, f"pulls/{issue.number}/reviews")
            sent = [each for each in reviews if each.state not in ("PENDING", "REQUEST_REVIEW")]
            posts += [*sent, *self._line_comments(issue.number, sent)]
        return sorted(posts, key=lambda post: post.at)

    def pull_changes(self, number: int) -> Iterator[FileChange]:
        return self._each(FileChange, f"pulls/{number}/files")

    def checks(self, sha: str) -> Iterator[Check]:
        if not sha:
            raise HermesError("the forge does not say which commit is its head")
        for page in self._pages(records.Checks, f"commits/{sha}/status"):
            yield from page.items
        yield from self._check_runs(sha)

    def labels(self) -> list[Label]:
        return list(self._each(Label, "labels"))

    # Files and commits. A ref goes only into a query, where it cannot change the endpoint.

    def commits(self, ref: str, path: str = "") -> Iterator[Commit]:
        return self._each(Commit, "commits", sha=ref, path=path)

    def commit(self, ref: str) -> Commit:
        for commit in self._one(list[Commit], "commits", sha=ref, **{self.PAGE_SIZE: 1}):
            return commit
        raise HermesError("there is no such commit")

    def commit_changes(self, sha: str) -> Iterator[FileChange]:
        for page in self._pages(records.CommitChanges, f"commits/{sha}"):
            yield from page.files

    def folder(self, path: str, ref: str) -> list[Entry]:
        try:
            return self._one(list[Entry], f"contents/{quote(path)}", ref=ref)
        except records.Unexpected:
            raise HermesError("that path does not lead through a folder") from None

    def content(self, file: Entry) -> bytes:
        # By hash, since asking by path would follow a link, perhaps to a secret.
        return b64decode(self._one(records.Blob, f"git/blobs/{file.sha}").content)

    # For polling

    def changed(self, since: float, etag: str) -> Listing[list[Issue]]:
        """They come by age, so a change while it pages can repeat one and cannot hide one."""
        time = f"{datetime.fromtimestamp(since, UTC):%Y-%m-%dT%H:%M:%SZ}"
        return self._listing(list[Issue], "issues", etag, state="all", since=time)

    def open_pulls(self) -> list[Pull]:
        listing = self._listing(list[Pull], "pulls", "", state="open")
        return [*page for page in listing.pages]

    def changed_checks(self, sha: str, source: str, etag: str) -> Listing[records.Checks]:
        return self._listing(records.Checks, f"commits/{sha}/{source}", etag)

    # Writes

    def new_issue(self, title: str, body: str, labels: Sequence[Label]) -> Draft[Issue]:
        fields = {"title": title, "body": body, "labels": [self._key(each) for each in labels]}
        return Draft(Issue, "issues", fields)

    def new_pull(self, title: str, body: str, head: str, base: str, draft: bool) -> Draft[Pull]:
        fields = {"title": title, "body": body, "head": head, "base": base, "draft": draft}
        return Draft(Pull, "pulls", fields)

    def new_comment(self, issue: Issue, body: str) -> Draft[Post]:
        return Draft(Post, f"issues/{issue.number}/comments", {"body": body})

    def new_review(self, pull: Pull, body: str, request_changes: bool) -> Draft[Post]:
        event = "REQUEST_CHANGES" if request_changes else "COMMENT"
        fields = {"body": body, "event": event}
        fields |= {"commit_id": pull.head_sha} if pull.head_sha else {}
        return Draft(Post, f"pulls/{pull.number}/reviews", fields)

    def send[P: Post](self, draft: Draft[P]) -> P:
        return parse(draft.kind, self._api.write("POST", self._path(draft.path), draft.fields))

    def beside[P: Post](self, draft: Draft[P]) -> Iterator[P]:
        """Yield the posts of its kind and place. Issues and pull requests come newest first."""
        query = {"state": "all"} if issubclass(draft.kind, Issue) else {}
        posts = self._each(draft.kind, draft.path, **query)
        return (each for each in posts if draft.path != "issues" or not _is_pull(each))

    def close(self, issue: Issue, reason: str) -> None:
        fields = {"state": "closed"} | ({} if issue.is_pull else {"state_reason": reason})
        self._change(issue, "PATCH", "", fields, lambda now: now.state == "closed")

    def add_labels(self, issue: Issue, labels: Sequence[Label]) -> None:
        fields = {"labels": [self._key(each) for each in labels]}
        self._change(issue, "POST", "/labels", fields, lambda now: {*labels} <= {*now.labels})

    def remove_label(self, issue: Issue, label: Label) -> None:
        path = f"/labels/{quote(str(self._key(label)), safe='')}"
        self._change(issue, "DELETE", path, None, lambda now: label not in now.labels)

    # What Gitea does otherwise

    def _key(self, label: Label) -> str | int:
        return label.name

    def _line_comments(self, number: int, reviews: Sequence[Post]) -> Iterable[Post]:
        return self._each(Post, f"pulls/{number}/comments")

    def _check_runs(self, sha: str) -> Iterator[Check]:
        try:
            for page in self._pages(records.Checks, f"commits/{sha}/check-runs"):
                yield from page.items
        except HttpError as error:
            if error.status != 403:
                raise
            why = "the token may not read them"
            yield Check.model_validate(
                {"name": "check runs", "state": "unknown", "description": why}
            )

    def _search(
        self, words: str, pulls: bool, state: str, labels: Sequence[str]
    ) -> Iterator[Issue]:
        name = self.repository.full_name
        terms = [f"repo:{name}", "is:pull-request" if pulls else "is:issue"]
        terms += [f"state:{state}"] if state != "all" else []
        # In quotes, `repo:` and `OR` are only words.
        terms += [f'"{word}"' for word in re.findall(r'[^\s"\\]+', words)]
        terms += [f'label:"{each}"' for each in labels if not re.search(r'["\\]', each)]
        query = " ".join(terms)
        for body in self._api.pages(["search/issues"], q=query, sort="created", per_page=100):
            page = parse(records.Matches, body)
            if page.incomplete_results:
                raise HermesError("the search timed out; try again, or with rarer words")
            for match in page.items:
                if not match.repository_url or match.repository_url.endswith(f"/repos/{name}"):
                    yield match
        if page.total_count > _MOST_MATCHES:
            raise HermesError(f"a search ends after {_MOST_MATCHES} matches; use more words")

    # Requests below the repository's address

    def _path(self, path: str) -> str:
        return f"repos/{self.repository.full_name}/{path}"

    def _paths(self, path: str) -> list[str]:
        return [self._path(path), f"repositories/{self.repository.id}/{path}"]

    def _one[T](self, kind: type[T], path: str, /, **query: object) -> T:
        return parse(kind, self._api.read(self._path(path), **query))

    def _pages[T](self, kind: type[T], path: str, /, **query: object) -> Iterator[T]:
        for body in self._api.pages(self._paths(path), **query, **{self.PAGE_SIZE: 100}):
            yield parse(kind, body)

    def _each[T](self, kind: type[T], path: str, /, **query: object) -> Iterator[T]:
        for page in self._pages(list[kind], path, **query):  # type: ignore[valid-type]
            yield from page

    def _listing[T](self, kind: type[T], path: str, etag: str, /, **query: object) -> Listing[T]:
        query[self.PAGE_SIZE] = 100
        first, *rest = self._api.replies(self._paths(path), query, _MOST_POLLED_PAGES, etag)
        pages = [parse(kind, each.body) for each in (first, *rest) if each.body or not etag]
        return Listing(pages, "" if rest else first.etag, first.at)

    def _change(
        self, issue: Issue, method: str, path: str, fields: Any, is_done: Callable[[Issue], bool]
    ) -> None:
        """Change an issue. If the answer is lost, see whether it has changed."""
        try:
            self._api.write(method, self._path(f"issues/{issue.number}{path}"), fields)
        except OutcomeUnknown:
            with suppress(HermesError):
                if is_done(self.issue(issue.number)):
                    return
            raise


def _is_pull(post: records.Post) -> bool:
    return isinstance(post, Issue) and post.is_pull
