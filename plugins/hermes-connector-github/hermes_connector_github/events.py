"""Events, by polling. All times here are the forge's, in seconds.

One listing says which issues and pull requests have changed, and only those are read. A check
changes nothing in it, so the heads of open pull requests are visited in turn.
"""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from hermes_hookspecs import InvalidInput, Occurrence, Polled
from hermes_hookspecs.support.http import HttpError

from .api import Moved
from .github import GitHub
from .own import Own
from .records import Issue, Pull, Repository
from .showing import NOTICE, at_head, check_line, heading, quoted, with_margin

EVENTS = ("issue_opened", "issue_labelled", "pull_updated", "check_failed")

_OVERLAP_SECONDS = 60  # a change may reach the listing late
_SETTLE_SECONDS = 5  # until then, an issue can change again under the same time
_MOST_READ = 200  # changed issues, in one poll; the next goes on
_FRESH_SECONDS = 30 * 60  # for so long a new head is visited at every poll
_MOST_FRESH = 10
_BODY_LENGTH = 20_000
_FAILED = ("failure", "error", "timed_out")
_GONE = (404, 410, 422)

type Dated = tuple[float, Occurrence]


class _State(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Head(_State):
    """Of an open pull request."""

    sha: str
    fresh_until: float = 0
    etags: dict[str, str] = {}  # by source of checks
    failed: list[str] = []  # those that were reported


class Cursor(_State):
    version: Literal[1]
    address: str
    repository: Repository  # saves a request
    began: float  # nothing earlier is reported
    since: float  # nor is anything earlier still to be found
    etag: str = ""
    settled: dict[int, float] = {}  # issues that were read after their last change, with its time
    reported: dict[str, float] = {}
    heads: dict[int, Head] = {}
    turn: int = 0


def poll(forge: GitHub, own: Own, cursor: str | None) -> Polled:
    try:
        state = None if cursor is None else Cursor.model_validate_json(cursor)
    except ValidationError:
        raise InvalidInput("that cursor is not one that this GitHub connector gave") from None
    if state is None or state.address != forge.address.lower():
        state, found = _beginning(forge), []
        list(Poll(forge, own, state).changes())  # what happened earlier in this very second
    else:
        forge.repository = state.repository
        reading = Poll(forge, own, state)
        found = sorted([*reading.changes(), *reading.failures()], key=lambda dated: dated[0])
    return Polled([each for _, each in found], state.model_dump_json(exclude_defaults=True))


def _beginning(forge: GitHub) -> Cursor:
    repository, now = forge.repository, forge.now
    heads = {pull.number: Head(sha=pull.head_sha) for pull in forge.open_pulls()}
    address = forge.address.lower()
    return Cursor(
        version=1, address=address, repository=repository, began=now, since=now - 1, heads=heads
    )


class Poll:
    """Moves a cursor on."""

    def __init__(self, forge: GitHub, own: Own, state: Cursor) -> None:
        self._forge = forge
        self._own = own
        self._state = state

    def changes(self) -> Iterator[Dated]:
        forge, state = self._forge, self._state
        try:
            listing = forge.changed(state.since, state.etag)
        except Moved:  # it was renamed
            del forge.repository
            state.repository, listing = forge.repository, forge.changed(state.since, "")
        issues = {each.number: each for page in listing.pages for each in page}
        due = [each for n, each in sorted(issues.items()) if state.settled.get(n) != each.changed]
        for issue in due[:_MOST_READ]:
            yield from self._read(issue)
            if listing.at > issue.changed + _SETTLE_SECONDS:
                state.settled[issue.number] = issue.changed
        # An ETag is for one address, so `since` stands still while nothing happens.
        state.etag = "" if due else listing.etag
        if not state.etag and len(due) <= _MOST_READ:
            state.since = since = max(state.since, listing.at - _OVERLAP_SECONDS)
            state.settled = {n: at for n, at in state.settled.items() if at >= since}
            state.reported = {key: at for key, at in state.reported.items() if at >= since}

    def failures(self) -> Iterator[Dated]:
        state, sources = self._state, self._forge.CHECK_SOURCES
        fresh = [n for n, head in state.heads.items() if head.fresh_until > self._forge.now]
        fresh = sorted(fresh, key=lambda n: state.heads[n].fresh_until)[-_MOST_FRESH:]
        visits = [(number, source) for number in fresh for source in sources]
        if others := [(n, source) for n in state.heads if n not in fresh for source in sources]:
            state.turn = (state.turn + 1) % len(others)
            visits.append(others[state.turn])
        for number, source in visits:
            try:
                yield from self._failed(number, source)
            except HttpError as error:  # some tokens cannot be given the right to read checks
                if error.status not in (403, *_GONE):
                    raise

    def _read(self, issue: Issue) -> list[Dated]:
        try:
            return list(self._pushed(issue) if issue.is_pull else self._opened_or_labelled(issue))
        except (Moved, HttpError) as error:  # it was transferred or deleted just now
            if isinstance(error, HttpError) and error.status not in _GONE:
                raise
            return []

    def _opened_or_labelled(self, issue: Issue) -> Iterator[Dated]:
        events = self._forge.events(issue.number)
        key = f"{issue.number}/opened"
        if self._is_news(key, issue.seconds) and not self._own.is_issue(issue):
            what = f"was opened by {issue.author}"
            yield issue.seconds, self._occurrence("issue_opened", key, issue, what)
        for event in (each for each in events if each.adds_label):
            key, at = f"{issue.number}/labelled/{event.id}", event.seconds
            if self._is_news(key, at) and not self._own.is_labelling(issue, event, events):
                what = f"was labelled {quoted(event.label)} by {event.author}"
                facts = {"label": event.label, "actor": event.author}
                yield at, self._occurrence("issue_labelled", key, issue, what, **facts)

    def _pushed(self, issue: Issue) -> Iterator[Dated]:
        heads = self._state.heads
        if issue.state == "closed":
            heads.pop(issue.number, None)
            return
        pull = self._forge.known_pull(issue.number)
        if pull.number in heads and heads[pull.number].sha == pull.head_sha:
            return
        heads[pull.number] = head = Head(sha=pull.head_sha)
        if not self._own.is_head(pull):
            head.fresh_until = self._forge.now + _FRESH_SECONDS
            key, what = f"{pull.number}/head/{head.sha}", f"is now{at_head(pull)}"
            yield issue.changed, self._occurrence("pull_updated", key, pull, what)

    def _failed(self, number: int, source: str) -> Iterator[Dated]:
        head = self._state.heads[number]
        listing = self._forge.changed_checks(head.sha, source, head.etags.get(source, ""))
        for check in (*page.items for page in listing.pages):
            key = f"{number}/{source}/{check.id}"
            if check.state not in _FAILED or check.ended < self._state.began or key in head.failed:
                continue
            pull = self._forge.known_pull(number)
            head.failed.append(key)
            if pull.head_sha == head.sha and not self._own.is_head(pull):
                what = f"has failed a check{at_head(pull)}\n{check_line(check)}"
                occurrence = self._occurrence("check_failed", key, pull, what, check=check.name)
                yield check.ended, occurrence
        if listing.etag:
            head.etags[source] = listing.etag

    def _is_news(self, key: str, at: float) -> bool:
        """This is true only once for each key."""
        state = self._state
        if at < max(state.since, state.began) or key in state.reported:
            return False
        state.reported[key] = at
        return True

    def _occurrence(self, name: str, key: str, issue: Issue, what: str, **more: str) -> Occurrence:
        facts = {"number": str(issue.number), "author": issue.author, "url": issue.url}
        facts |= {"state": issue.state, **more}
        if isinstance(issue, Pull):
            facts |= {"branch": issue.branch, "base": issue.base, "sha": issue.head_sha}
        cut = [f"[cut: it has {len(issue.body):,} characters]"] * (len(issue.body) > _BODY_LENGTH)
        body = [*with_margin(issue.body[:_BODY_LENGTH]), *cut]
        text = "\n".join([f"{heading(issue)} {what}", issue.url, NOTICE, *body])
        return Occurrence(f"{self._state.address}/{key}", name, text, facts)
