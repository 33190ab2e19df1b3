"""Where Gitea's API differs from GitHub's."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from .github import GitHub
from .records import Check, Draft, Event, FileChange, Issue, Label, Post, Pull


class Gitea(GitHub):
    PAGE_SIZE = "limit"
    WRITE_PAUSE_SECONDS = 0
    CHECK_SOURCES = ("status",)

    def issues(self, words: str, pulls: bool, state: str, labels: Sequence[str]) -> Iterator[Issue]:
        kind = "pulls" if pulls else "issues"
        return self._each(Issue, "issues", q=words, type=kind, state=state, labels=",".join(labels))

    def pull_changes(self, number: int) -> Iterator[FileChange]:
        return changes_in(self._api.read(self._path(f"pulls/{number}.diff")))

    def commit_changes(self, sha: str) -> Iterator[FileChange]:
        return changes_in(self._api.read(self._path(f"git/commits/{sha}.diff")))

    def events(self, number: int) -> list[Event]:
        """Its pages have no links, and any of them may be short."""
        path, found = f"issues/{number}/timeline", dict[int, Event]()
        for page in count(1):
            events = self._one(list[Event] | None, path, page=page, limit=50) or []  # type: ignore[arg-type]
            if all(each.id in found for each in events):
                break
            found |= {each.id: each for each in events}
        return list(found.values())

    def new_pull(self, title: str, body: str, head: str, base: str, draft: bool) -> Draft[Pull]:
        return super().new_pull(f"WIP: {title}" if draft else title, body, head, base, draft)

    def _key(self, label: Label) -> int:
        return label.id

    def _line_comments(self, number: int, reviews: Sequence[Post]) -> Iterable[Post]:
        for review in reviews:
            yield from self._each(Post, f"pulls/{number}/reviews/{review.id}/comments")

    def _check_runs(self, sha: str) -> Iterator[Check]:
        return iter(())  # its own runs are among the statuses


def changes_in(diff: bytes) -> Iterator[FileChange]:
    """Cut git's diff into files. No line of a file can pass for a header, since each has a sign."""
    for section in re.split(rb"(?m)^diff --git ", diff)[1:]:
        header, marker, hunks = section.partition(b"\n@@")
        names, *details = header.split(b"\n")
        moved = [d.split(b" ", 2)[2] for d in details if re.match(rb"(rename|copy) \w+ ", d)]
        if len(moved) == 2:
            previous, name, status = _unquoted(moved[0]), _unquoted(moved[1]), "renamed"
        else:  # "a/NAME b/NAME", and the name may hold spaces
            previous, name = "", _unquoted(names[: len(names) // 2]).removeprefix("a/")
            status = "added" if b"\nnew file" in header else "modified"
            status = "removed" if b"\ndeleted file" in header else status
        patch = (marker + hunks).strip(b"\n").decode(errors="replace")
        yield FileChange(filename=name, previous_filename=previous, status=status, patch=patch)


def _unquoted(name: bytes) -> str:
    if name.startswith(b'"'):  # git writes an unusual name as C would
        name = codecs.decode(name[1:-1], "unicode_escape", "replace").encode("latin-1", "replace")
    return name.decode(errors="replace")
