"""The guardrails, as judgements of one change to a listing of files."""

import posixpath
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from hermes_hookspecs.support.keys import is_secret_name
from hermes_hookspecs.support.patterns import matches

from . import names
from .checkout import folders_of
from .git import LINK, Changes, Git, Listing
from .options import Options
from .scripts import scripts_named

MASS_DELETION = 10  # files

_MAX_LINKS = 40  # in a row, as in Linux
_RUNNER_MODULE = re.compile(r"pytest\w*|py|pygments|packaging|exceptiongroup|tomli|xdist|coverage")


class Rules:
    def __init__(self, options: Options, git: Git, base: Listing) -> None:
        self._options = options
        self._git = git
        self._base = base
        self._targets: dict[str, str] = {}  # of links, by their content's id
        self.scripts = scripts_named(options.verify or "", git, base)

    def violations(self, changes: Changes, old: Listing, new: Listing) -> Iterator[str]:
        """Rules 1 and 2."""
        added = [path for path in changes if path not in old]
        clashes, links = _clashes(added, new), self._links(new)
        for path, aliases in self._with_aliases(changes, old, new):
            if not path.isprintable():
                yield f"{path!a} has a name that cannot be shown"
            elif why := next(filter(None, map(self._forbidden, [path, *aliases])), None):
                yield f"{path} {why}"
            elif self._options.path and not covers(self._options.path, path):
                yield f"{path} is outside --path ({', '.join(self._options.path)})"
            elif path in clashes:
                yield f"{path} differs from another name only in letter case"
            elif path in links and _leads_astray(path, links):
                yield f"{path} is a link that leads out of the repository, or to a secret"

    def concerns(self, changes: Changes, old: Listing, new: Listing) -> dict[str, str]:
        """Rule 3: the files that a person must see, and why."""
        reasons = {
            path: next(filter(None, map(self._concern, [path, *aliases])), None)
            for path, aliases in self._with_aliases(changes, old, new)
        }
        empty = self._git.id_of(b"")
        for path, entry in changes.items():
            # Every test beside it would run this first.
            is_package = entry and entry[1] != empty and path.endswith("/__init__.py")
            if is_package and path not in self._base and names.is_test(path):
                reasons[path] = reasons[path] or "test-runner configuration"
        return {path: reason for path, reason in reasons.items() if reason}

    def mass_deletion(self, since: str, tree: str) -> list[str]:
        """Return the files deleted or emptied since a commit, if they are many. Moves are not."""
        fields = self._git("diff-tree", "-r", "-z", "-M", "--diff-filter=DM", since, tree).split(
            "\0"
        )
        empty = self._git.id_of(b"")
        pairs = zip(fields[::2], fields[1::2], strict=False)
        gone = [path for about, path in pairs if about.endswith((" D", f"{empty} M"))]
        return gone if len(gone) >= max(3, min(MASS_DELETION, len(self._base) / 2)) else []

    def _forbidden(self, path: str) -> str | None:
        plain = names.folded(path)
        if names.REPOSITORY.search(plain):
            return "belongs to a git repository"
        if any(map(is_secret_name, plain.split("/"))):
            return "is a secret"
        if names.DEPLOYMENT.search(plain):
            return "is a CI/CD or deployment file"
        return "is protected" if guards(self._options.protect, path) else None

    def _concern(self, path: str) -> str | None:
        plain = names.folded(path)
        if kind := next(
            (k for k, named in names.NEEDS_APPROVAL.items() if named.search(plain)), ""
        ):
            return kind
        if path in self._base and names.is_test(path):
            return "an existing test"
        if any(f"/{plain}".endswith(f"/{names.folded(each)}") for each in self.scripts):
            return "a script that the check names"
        if path not in self._base and self._shadows(plain):
            return "a module that would take the place of another"
        return "named by --ask" if guards(self._options.ask, path) else None

    def _shadows(self, path: str) -> bool:
        """Python imports a new unittest.py before its own, and a package before a module."""
        module = re.fullmatch(r"(.*?)(\.py|/__init__\.py|(\.[\w-]+)?\.so)", path)
        if not module:
            return False
        is_test = f"{module[1]}.py" in self._base and names.is_test(f"{module[1]}.py")
        name = module[1].removeprefix("src/")
        return is_test or name in sys.stdlib_module_names or bool(_RUNNER_MODULE.fullmatch(name))

    def _with_aliases(
        self, changes: Changes, old: Listing, new: Listing
    ) -> Iterator[tuple[str, list[str]]]:
        """A change is also judged under each name that a link gives it."""
        links = self._links(old) | self._links(new)
        ends = {link: end for link in links if (end := _resolved(link, links))}
        for path in changes:
            aliases = [link + path[len(end) :] for link, end in ends.items() if _within(path, end)]
            if end := ends.get(path):
                aliases += [path + each[len(end) :] for each in new if each.startswith(f"{end}/")]
            yield path, aliases

    def _links(self, listing: Listing) -> dict[str, str]:
        links = {path: entry[1] for path, entry in listing.items() if entry[0] == LINK}
        unknown = list(set(links.values()) - self._targets.keys())
        for each, target in zip(unknown, self._git.contents(unknown), strict=True):
            self._targets[each] = target.decode(errors="surrogateescape")
        return {path: self._targets[each] for path, each in links.items()}


def covers(patterns: Sequence[str], path: str) -> bool:
    return any(matches(pattern, path.split("/")) for pattern in patterns)


def guards(patterns: Sequence[str], path: str) -> bool:
    """A guard errs on the wide side: any letter case, all below a match, and `*.sql` anywhere."""
    wide = [f"{'**/' * ('/' not in each)}{names.folded(each)}/**" for each in patterns]
    return covers(wide, names.folded(path))


def _within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")


def _clashes(added: Sequence[str], listing: Listing) -> set[str]:
    """Return the new paths that some file systems would take for another file or folder."""
    if not added:
        return set()
    spellings = Counter(map(str.lower, {*listing, *folders_of(listing)}))
    own = {path: (path, *folders_of({path: listing[path]})) for path in added}
    return {path for path in added if any(spellings[name.lower()] > 1 for name in own[path])}


def _resolved(path: str, links: dict[str, str]) -> str | None:
    """Return where a path really is, or None if that is outside, or nowhere."""
    waiting, place, followed = path.split("/")[::-1], "", 0
    while waiting:
        if (name := waiting.pop()) == "..":
            if not place:
                return None
            place = posixpath.dirname(place)
        elif (target := links.get(step := posixpath.join(place, name))) is not None:
            if target.startswith("/") or (followed := followed + 1) > _MAX_LINKS:
                return None
            waiting += target.split("/")[::-1]
        elif name not in ("", "."):
            place = step
    return place


def _leads_astray(path: str, links: dict[str, str]) -> bool:
    end = _resolved(path, links)
    return end is None or any(map(is_secret_name, names.folded(end).split("/")))
