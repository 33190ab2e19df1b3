"""Notes of what the tools write, for whoever comes after a killed run and whoever polls.

A login cannot tell these writes from those that the token's owner makes by hand. Each note is made
before its write is sent, under a digest, and holds no words.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

from hermes_hookspecs import HermesError, Notes

from .api import LONGEST_WRITE_SECONDS, OutcomeUnknown
from .github import GitHub
from .records import Event, Issue, Label, Post, Pull

type Words = tuple[object, ...]  # what tells one post from another, wherever it is


class Own:
    def __init__(self, forge: GitHub, notes: Notes) -> None:
        self._forge = forge
        self._notes = notes

    def sending(self, words: Words, after: int, at: str = "") -> None:
        """Note that a post is about to be sent, and will get an id above `after`."""
        at = max(at, self._notes.now())

        def change(old: Any) -> Any:  # the time never goes back, whatever this machine's clock says
            return {"at": max(at, old["at"] if old else ""), "after": after}

        self._notes.update(self._key(words), change)

    def sent(self, words: Words, since: str = "") -> int | None:
        """If such a post was sent since then, return the id that its own is above."""
        note = self._notes.get(self._key(words))
        return note["after"] if note and note["at"] >= since else None

    def could_be(self, author: str) -> bool:
        """Say whether this is the token's login, or that cannot be told."""
        return self._forge.login in ("", author)

    # Issues and pull requests

    def creating(self, words: Words, labels: Sequence[Label]) -> None:
        for label in labels:
            self._mark("label", words, label.name)

    def created(self, issue: Issue) -> None:
        """From here on it is known by its number, so its words may be edited."""
        self._mark("issue", issue.number)
        for label in issue.labels:
            self._mark("first label", issue.number, label.name)

    def opening(self, branch: str, sha: str) -> None:
        self._mark("head", branch, sha)

    def is_issue(self, issue: Issue) -> bool:
        if self._has("issue", issue.number):
            return True
        return self.sent(issue.words("issues")) is not None and self.could_be(issue.author)

    def is_head(self, pull: Pull) -> bool:
        return self._has("head", pull.branch, pull.head_sha)

    # Labels

    @contextmanager
    def labelling(self, issue: Issue, labels: Sequence[Label]) -> Iterator[None]:
        """The next time that each is added, if it is soon, is the tool's doing."""
        last = max((each.id for each in self._forge.events(issue.number)), default=0)
        turn = [last, self._forge.now + LONGEST_WRITE_SECONDS]
        keys = [self._key("label", issue.number, each.name) for each in labels]
        for key in keys:
            self._notes.update(key, lambda turns: [*(turns or ())[-19:], turn])
        try:
            yield
        except HermesError as error:
            for key in () if isinstance(error, OutcomeUnknown) else keys:
                self._notes.update(key, lambda turns: [each for each in turns if each != turn])
            raise

    def is_labelling(self, issue: Issue, event: Event, events: Sequence[Event]) -> bool:
        name = event.label
        turns = self._notes.get(self._key("label", issue.number, name)) or []
        if self._has("first label", issue.number, name) or self._has(
            "label", issue.words("issues"), name
        ):
            turns.append([0, issue.seconds + LONGEST_WRITE_SECONDS])
        earlier = (e.id for e in events if e.adds_label and e.label == name and e.id < event.id)
        last = max(earlier, default=0)
        is_due = any(last <= after < event.id and event.seconds <= end for after, end in turns)
        return is_due and self.could_be(event.author)

    def explains(self, post: Post, path: str) -> bool:
        """Say whether a tool has sent just these words."""
        return self.sent(post.words(path)) is not None

    def _mark(self, *parts: object) -> None:
        self._notes.update(self._key(*parts), lambda old: True)

    def _has(self, *parts: object) -> bool:
        return self._notes.get(self._key(*parts)) is not None

    def _key(self, *parts: object) -> str:
        return sha256(ascii((self._forge.address.lower(), parts)).encode()).hexdigest()[:32]
