"""The claim check: looks for each specific of an answer in what the turn really saw.

Both sides are reduced to keys, which every spelling of one thing shares. So each piece of
evidence is read once, however many claims there are.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from hermes_hookspecs import Claim, Receipt

from ..memory.shown import MEMORY_TOOLS
from .specifics import URL, WORD, Specific, bare_url, find_specifics, issues, trimmed

_Key = tuple[str, str]  # a kind and a normal spelling

_SYSTEM_PATH = r"/(?:etc|home|mnt|opt|private|root|srv|tmp|users|usr|var)/|~/|[a-z]:/"
_HOME = r"^(?:(?:[a-z]:)?/(?:home|users)/[^/]+|/root)(?=/)"
_ISSUE_FIELD = (
    r"(?:/([\w.-]+/[\w.-]+)(?:/-)?)?/(?:issues|pulls?|merge_requests)/(\d+)"
    r"""|(?<![a-z_])(?:(?:issue|pr|pull)_?number|number|iid|issue|pr)\\?["']?[:=] ?["'#]?(\d+)"""
)
# Colours, JSON's escapes, and the "-12-" after a name in grep's context lines.
_SEPARATORS = r"\x1b\[[0-9;]*m|\\[nrt]|-(?<=[a-z]-)\d+-"
_OUTLINE_ENTRY = r"(?m)^(?: *+\d+[\t→])?([ \t\xa0│├└─|`*+-]*+)([\w./@~-]{1,255}+)(?:(?<=/)|\r?$)"
_MOST_SEGMENTS = 40


class Evidence:
    """What a turn was told and shown. The first source to show a specific gets the credit."""

    def __init__(self, workspace: Path | None = None) -> None:
        self._root = _normal_path(str(workspace)).rstrip("/") + "/" if workspace else None
        self._sources: list[tuple[str, str, object]] = []  # a name, its text, what it may echo

    def add(self, source: str, text: str) -> None:
        self._sources.append((source, text, None))

    def add_receipt(self, receipt: Receipt, source: str) -> None:
        """Recall adds what a person stated by itself, and only a verified delegate is believed."""
        if receipt.tool in MEMORY_TOOLS or (receipt.run and receipt.status != "ok"):
            return
        if receipt.run:  # of its answer, only the specifics were checked
            self.add(source, "\n".join(each.text for each in find_specifics(receipt.result)))
            return
        may_echo = receipt.status != "ok" or receipt.exit_code is not None
        self._sources.append((source, receipt.result, receipt.arguments if may_echo else None))
        if receipt.status == "ok":
            self.add(source, "\n".join(receipt.opened))

    def check(self, answer: str) -> tuple[Claim, ...]:
        """Return each distinct specific of the answer, with the source that shows it, if any."""
        specifics: dict[_Key, Specific] = {}
        for specific in find_specifics(answer):
            specifics.setdefault(self._key(specific), specific)
        parts = {key: _parts(key) for key in specifics}
        found = self._find(set(specifics).union(*parts.values()))
        for key, each in parts.items():
            if each and all(part in found for part in each):
                found.setdefault(key, found[each[0]])
        return tuple(Claim(s.text, s.kind, found.get(key)) for key, s in specifics.items())

    def locate(self, answer: str, claims: Iterable[Claim]) -> list[tuple[int, int, Claim]]:
        """Return the start and end of each mention of these claims, in whatever spelling."""
        known = {self._key(Specific(0, claim.text, claim.kind)): claim for claim in claims}
        found = ((each, known.get(self._key(each))) for each in find_specifics(answer))
        return [(each.start, each.start + len(each.text), claim) for each, claim in found if claim]

    def _find(self, wanted: set[_Key]) -> dict[_Key, str]:
        found: dict[_Key, str] = {}
        kinds = {kind for kind, _ in wanted}
        names = {posixpath.basename(value) for kind, value in wanted if kind == "path"}
        for source, text, arguments in self._sources:
            if len(found) == len(wanted):
                break
            shown = wanted.intersection(self._keys(text, kinds, names))
            if shown and arguments:
                shown -= self._echoes(shown, "\n".join(_readings(str(arguments))), names)
            for key in shown:
                found.setdefault(key, source)
        return found

    def _key(self, specific: Specific) -> _Key:
        if specific.kind == "url":
            return "url", _normal_url(specific.text)
        if specific.kind == "issue":
            return "issue", _normal_issue(specific.text)
        if specific.kind == "commit":
            return "commit", specific.text.lower()
        path = _normal_path(specific.text.replace("\\_", "_").rpartition("%20")[2])
        is_absolute = re.match(_SYSTEM_PATH, path) or (self._root and path.startswith(self._root))
        # Otherwise a leading slash stands for the top of the project, as in /src/app.py.
        return "path", path if is_absolute else re.sub(r"^(?:\.\./|/)+", "", path)

    def _keys(self, text: str, kinds: set[str], names: set[str]) -> Iterator[_Key]:
        """Yield the keys of these kinds that a text shows; of paths, those with these names."""
        for reading in _readings(text):
            if "path" in kinds:
                yield from (("path", path) for path in self._paths(reading, names))
            if "url" in kinds:
                yield from (("url", url) for url in _urls(reading))
            if "issue" in kinds:
                yield from (("issue", issue) for issue in _issues(reading))
            if "commit" in kinds:
                yield from (("commit", prefix) for prefix in _hash_prefixes(reading))

    def _paths(self, text: str, names: set[str]) -> Iterator[str]:
        """Yield every run of whole segments: a/b/c.py also shows b/c.py and the folder a/b."""
        for word in _path_words("\n".join([text, *_outlined_paths(text)])):
            if names.isdisjoint(word.split("/")):
                continue
            path = _normal_path(word)
            if self._root and not re.match(r"/|~|[a-z]:/", path):
                yield from _runs(posixpath.normpath(self._root + path), names)
            yield from _runs(path, names)
            yield from _runs(re.sub(_HOME, "~", path), names)

    def _echoes(self, shown: set[_Key], arguments: str, names: set[str]) -> set[_Key]:
        """Return the keys that an error may only be repeating, or building from its arguments."""
        repeated = set(self._keys(arguments, {kind for kind, _ in shown}, names))
        words = set(re.findall(r"[\w.-]+", _folded(unquote(arguments))))
        words |= set(re.findall(r"\d+", arguments))
        paths = {_normal_path(word).lstrip("~./") for word in _path_words(arguments)}

        def is_built(kind: str, value: str) -> bool:
            if kind == "path":
                return any(run.lstrip(".") in paths for run in _runs(value, names))
            if kind == "commit":
                return ("commit", value[:7]) in repeated
            return re.split(r"[/#=]", value)[-1] in words

        return {key for key in shown if key in repeated or is_built(*key)}


def _parts(key: _Key) -> tuple[_Key, ...]:
    """Say what else supports owner/repo#12: a #12 of no stated repository, and both names."""
    repository, _, number = key[1].partition("#")
    names = [("path", name) for name in repository.split("/")]
    return (("issue", f"?#{number}"), *names) if key[0] == "issue" and repository else ()


def _readings(text: str) -> set[str]:
    """Return the text as it is and unescaped, since `\\n` may be JSON or part of a Windows path."""
    plain = re.sub(_SEPARATORS, " ", text).replace("\\/", "/")
    return {text, re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), plain)}


def _outlined_paths(text: str) -> Iterator[str]:
    """Yield the whole paths that a drawn tree or an indented list spells out name by name."""
    trail: list[tuple[int, str]] = []
    for indent, name in re.findall(_OUTLINE_ENTRY, text):
        trail = [*(above for above in trail if above[0] < len(indent)), (len(indent), name)]
        if 1 < len(trail) <= _MOST_SEGMENTS:
            yield "/".join(name for _, name in trail)


def _path_words(text: str) -> set[str]:
    chunks = " ".join(set(_folded(text).replace("%20", " ").split()))
    return {trimmed(word).replace("\\", "/") for word in set(re.findall(WORD, chunks))}


def _runs(path: str, names: set[str]) -> Iterator[str]:
    segments = path.split("/")[-_MOST_SEGMENTS:]
    for end, name in enumerate(segments, 1):
        if name in names:
            yield from ("/".join(segments[start:end]) for start in range(end))


def _urls(text: str) -> Iterator[str]:
    """Yield each URL and those above it: a pull request's page shows its repository's too."""
    for url in {_normal_url(bare_url(url)) for url in set(re.findall(URL, text))}:
        yield url
        yield from (url[: cut.start()] for cut in re.finditer(r"[/?#]", url[:2048]))


def _issues(text: str) -> Iterator[str]:
    written = [_normal_issue(issue.text).split("#") for issue in issues(text)]
    fields = [[repo, a or b] for repo, a, b in re.findall(_ISSUE_FIELD, text.lower())]
    for repository, number in written + fields:
        yield from (f"#{number}", f"{repository or '?'}#{number}")


def _hash_prefixes(text: str) -> Iterator[str]:
    for digits in set(re.findall(r"(?<![0-9a-z])g?([0-9a-f]{7,64})(?![0-9a-z-])", text.lower())):
        yield from (digits[:length] for length in range(7, len(digits) + 1))


def _folded(text: str) -> str:
    # The lower case of İ ends in a combining dot, which would cut a word in two.
    return unicodedata.normalize("NFC", text).replace("İ", "I").lower()


def _normal_path(path: str) -> str:
    return posixpath.normpath(re.sub("/+", "/", _folded(path).replace("\\", "/")))


def _normal_url(url: str) -> str:
    address = re.sub(r"^(?:https?://)?(?:www\.)?|#l\d+(?:-l?\d+)?$", "", _folded(unquote(url)))
    return address.replace("&amp;", "&").rstrip("/").removesuffix(".git")


def _normal_issue(reference: str) -> str:
    repository = reference.partition("#")[0].lower() if "/" in reference else ""
    return f"{repository}#{reference[len(reference.rstrip('0123456789')) :]}"
