"""Turns what a worker left into a commit, and says whether it may go on the branch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hermes_hookspecs.support.keys import is_secret_name
from hermes_host import Host

from .git import FOLDER, Changes, Listing, changes_between
from .quoting import files_in
from .record import Attempt
from .rules import Rules
from .site import Site
from .worktree import Left, TooMuch

KEPT_BYTES = 60_000  # of a diff, in its receipt
SHOWN_BYTES = 1_000_000  # of a diff, to a person who must decide


@dataclass(frozen=True)
class Judgement:
    commit: str | None = None  # none if nothing changed
    tree: str | None = None
    diff: str = ""
    violations: list[str] = field(default_factory=list)
    concerns: dict[str, str] = field(default_factory=dict)
    shown: str = ""  # if there are concerns


@dataclass(frozen=True)
class Gate:
    host: Host
    site: Site
    rules: Rules

    def judge(self, attempt: Attempt, message: str, approved: str) -> Judgement:
        """`approved` is the last commit whose deletions a person has seen, or the base."""
        git, start = self.site.git, attempt.start
        try:
            left = self.site.worktree.read()
        except TooMuch as error:
            return Judgement(violations=[str(error)])
        old, new = git.listing(start), left.listing
        if not (changes := changes_between(old, new)):
            return Judgement()
        tree, withheld = self.store(start, changes, left)
        # What follows must be about what git really holds.
        refused = changes_between(git.listing(tree), new).keys() - withheld.keys()
        judged = {path: entry for path, entry in changes.items() if path not in withheld}
        violations = [
            *(f"{_shown(path)} {why}" for path, why in withheld.items()),
            *self.rules.violations(
                judged, old, {p: new[p] for p in new.keys() - withheld.keys()} if withheld else new
            ),
        ]
        violations = violations or [f"git cannot store {_shown(path)} there" for path in refused]
        diff = self.diff(start, tree, KEPT_BYTES)
        if violations:
            return Judgement(diff=diff, violations=violations)
        commit = self.site.index.commit(tree, [start, *attempt.merges], message)
        # Each part has been held to the same rules, but their deletions add up.
        concerns = {} if attempt.is_split else self.rules.concerns(changes, old, new)
        if any(entry is None or entry[1] == git.id_of(b"") for entry in changes.values()):
            gone = self.rules.mass_deletion(approved, tree)
            concerns = dict.fromkeys(gone, "part of a mass deletion") | concerns
        if not concerns:
            return Judgement(commit, tree, diff)
        shown, unseen = self.question(start, tree, changes, concerns)
        return Judgement(commit, tree, diff, unseen, concerns, shown)

    def store(self, start: str, changes: Changes, left: Left) -> tuple[str, dict[str, str]]:
        """Return a tree with the changes, but for secrets: those reach neither git nor a diff."""
        old = self.site.git.listing(start)
        withheld = {p: "is a secret" for p in changes if any(map(is_secret_name, p.split("/")))}
        withheld |= dict.fromkeys(
            self._with_keys(changes, old, left) - withheld.keys(), "holds a key"
        )
        safe = {path: entry for path, entry in changes.items() if path not in withheld}
        ids = {entry[1] for entry in safe.values() if entry}
        self.site.git.store([left.contents[each] for each in ids & left.contents.keys()])
        return self.site.index.tree(start, safe), withheld

    def diff(self, old: str, new: str, limit: int) -> str:
        """Return it or, if it is longer, its start and the names of the other files."""
        text, is_whole = self.site.git.diff(old, new, limit)
        if is_whole:
            return text
        names, _ = self.site.git.diff(old, new, limit // 4, "--name-only")
        others = [f"diff --git a/{name} b/{name}" for name in names.splitlines()]
        cut = f"[The diff is cut here, at {limit:,} bytes.]"
        return "\n".join([text, cut, *others[len(files_in(text)) :]])

    def _with_keys(self, changes: Changes, old: Listing, left: Left) -> set[str]:
        """A key that the repository already holds, such as a test's, may stay or move."""
        finds_key = self.host.redact.finds_key
        written = {
            p: left.contents[e[1]] for p, e in changes.items() if e and e[1] in left.contents
        }
        texts = ((path, content.decode(errors="replace")) for path, content in written.items())
        if not (suspects := {path: text for path, text in texts if finds_key(text)}):
            return set()
        before = [old[path][1] for path in changes if path in old and old[path][0] != FOLDER]
        contents = self.site.git.contents(before)
        known = {*each.decode(errors="replace").splitlines() for each in contents}

        def added(text: str) -> str:  # a private key is known by its first line
            lines = text.splitlines()
            return "\n".join(line for line in lines if line not in known or "-----" in line)

        return {path for path, text in suspects.items() if finds_key(added(text))}

    def question(
        self, start: str, tree: str, changes: Changes, concerns: dict[str, str]
    ) -> tuple[str, list[str]]:
        """Return all that a person must see, and why they could not, if so."""
        asked = self.site.index.tree(start, {p: e for p, e in changes.items() if p in concerns})
        diff, is_whole = self.site.git.diff(start, asked, SHOWN_BYTES, "--text", "-D")
        unseen = list(self._unseen(diff))
        if not is_whole:
            unseen = [f"what needs approval is too large to show: over {SHOWN_BYTES:,} bytes"]
        reasons = [f"{path}: {reason}" for path, reason in concerns.items()]
        rest, is_whole = self.site.git.diff(asked, tree, SHOWN_BYTES)
        if not is_whole:
            others = [path for path in changes if path not in concerns]
            reasons += ["", "These need no approval, and are too large to show:", *others]
        return "\n".join([*reasons, "", diff + rest * is_whole]), unseen

    def _unseen(self, diff: str) -> Iterator[str]:
        for section in re.split(r"(?m)^(?=diff --git )", diff):
            name = section.partition("\n")[0].rpartition(" b/")[2]
            added = "\n".join(re.findall(r"(?m)^\+.*", section))
            if "\0" in section:
                yield f"{name} needs approval, but is binary, so nobody could review it"
            elif self.host.redact(added) != added:
                yield f"{name} needs approval, but adds what seems a password, which is never shown"


def _shown(path: str) -> str:
    return path if path.isprintable() else ascii(path)
