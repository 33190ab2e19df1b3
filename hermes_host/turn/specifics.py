"""Finds what can be checked in a text: paths, URLs, issue numbers and commit hashes."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

# Patterns stay strings, which `re` compiles on first use: a turn pays only for those it needs.
URL = (
    r"(?a)(?:https?://|(?<![\w.@/-])(?:www\.|[a-z][a-z0-9.-]*\.(?:com|org|net|io|dev|ai)/(?=\w)))"
    r"""(?:[^\s()\[\]<>"'`|\\*—。]|\([^\s()]*\))+"""
)
# Brackets belong to a path only where they open a segment, as in app/[id]/page.tsx.
WORD = r"(?:\**[A-Za-z]:[\\/])?[\w./\\~@+*$%-]+(?:(?<=/)[\[(]+[\w.-]+[\])]+[\w./-]*)*"
HASH = r"(?a)(?<![\w#/-])(?<!\w\.)[0-9a-fA-F]{7,64}(?![\w/-]|\.\w)"
_ISSUE = (
    r"(?a)(?<![\w&#])(?:(?<![/.-])(?P<repo>[\w.-]+/[\w.-]+)#|#|GH-|"
    r"(?P<noun>(?i:issue|pull request|pr)s?) ?#?)(?P<number>[1-9]\d{0,7})(?![\w%]|[.-]\d)"
)
# "Add a short CHANGELOG.md" and "there is no setup.py" do not say that a file was seen.
_UNSEEN = r"(?a)\b(?:(?:add|adding|create|creating) (?:an?|new)(?: [a-z]+)?|no) [`*]*$"
_LONGEST_PATH = 1024


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ALSO_ATTRIBUTES = _words("c cfg conf css csv db env go h html json lock log patch sh sql xml zip")
_EXTENSIONS = _ALSO_ATTRIBUTES | _words(
    """adoc astro bash bat bz2 cc cjs clj cmake cpp crt cs csproj cxx dart dll docx erb erl ex exe
    exs gif gradle graphql gz hcl hpp hs htm ico ini ipynb j2 jar java jinja jl jpeg jpg js jsonc
    jsonl jsx kt kts lua md mdx mjs mk mp3 mp4 nix parquet pdf pem php pkl plist png pptx proto ps1
    py pyi pyx rb rs rst sass scala scss sqlite svelte svg swift tar tex tf tgz toml ts tsv tsx txt
    vue wasm wav webp whl xlsx yaml yml zig zsh"""
)
_RECEIVERS = _words("args cls console ctx df math meta mock np os process req res resp self this")
_PRODUCTS = _words("alpine angular chart d3 ember express nest next node nuxt p5 react three vue")
_DOTFILES = _words("env git gitattributes github gitmodules htaccess ssh venv vscode")
_INFIXES = _words("d min module spec tar test")
_FILES = _words("Dockerfile Gemfile Jenkinsfile LICENSE Makefile README go.mod go.sum")
_SOURCE_FOLDERS = _words("cmd lib node_modules pkg src")
_FOLDERS = _SOURCE_FOLDERS | _words("app bin config docs internal packages scripts test tests")
_COUNTED = _words(
    "attempt case concern example finding item line no option point priority problem reason rule "
    "step task test the"
)


class Specific(NamedTuple):
    start: int
    text: str
    kind: Literal["path", "url", "issue", "commit"]


def find_specifics(text: str) -> list[Specific]:
    """Return every mention in order. A path comes without its line number."""
    urls = list(_urls(text))
    rest = re.sub(URL, lambda url: " " * len(url[0]), text) if urls or "://" in text else text
    return sorted([*urls, *_paths(rest), *issues(rest), *_commits(rest)])


def trimmed(word: str) -> str:
    """Return a word without the emphasis and the prose that touch it."""
    word = word.rstrip(".*").lstrip("*@+").removeprefix("...")
    if word.startswith("_") and word.endswith("_"):
        word = word.strip("_")
    if word.isascii() or len(word) > _LONGEST_PATH:
        return word
    # Chinese, Japanese and Korean put no space between a file's name and the next word.
    word = re.sub(r"^[^/\\.]*[^\0-\u2e7f](?=[A-Za-z])", "", word)
    return re.sub(r"(\.[A-Za-z0-9]+)[^\0-\u2e7f][^/]*$", r"\1", word)


def issues(text: str) -> Iterator[Specific]:
    """Yield references to a tracker, passing over colours and a text's own numbering."""
    listed = 0
    for match in re.finditer(_ISSUE, text):
        number, line = int(match["number"]), _before(match)
        if not match["repo"] and (match["noun"] or "issue").lower() == "issue":
            opens_item = not line.strip("#*->_ \t") and re.match(r"[* ]*[:.)–—-]", _after(match))
            if opens_item and number == listed + 1:
                listed = number
            if number <= listed or (match[0][0] == "#" and _is_rank_or_colour(match[0], line)):
                continue
        yield Specific(match.start(), match[0], "issue")


def _is_rank_or_colour(reference: str, line: str) -> bool:
    digits, line = len(reference) - 1, line.lower()
    if digits <= 2:
        return line.rstrip().rpartition(" ")[2].strip("*(.") in _COUNTED
    styled = re.search(r"(?:colou?r|background|border|fill|stroke|solid|gr[ae]y)\b\W*$", line)
    return digits in (6, 8) or (digits <= 4 and bool(styled))


def _urls(text: str) -> Iterator[Specific]:
    if "/" not in text and "www." not in text:
        return
    for match in re.finditer(URL, text):
        is_template = _after(match).startswith("<") and match[0][-1] in "/=:"
        if not is_template and not any(mark in match[0] for mark in ("{", "$", "…", "/...")):
            yield Specific(match.start(), bare_url(match[0]), "url")


def bare_url(url: str) -> str:
    """Return a URL without the punctuation or the unspaced prose that follows it."""
    if not url.isascii():
        url = re.split(r"(?<=[A-Za-z0-9])[^\0-\u2e7f]", url, maxsplit=1)[0]
    return url.rstrip(".,;:!?_”’")


def _commits(text: str) -> Iterator[Specific]:
    for match in re.finditer(HASH, text):
        word = match[0].lower()
        named = _before(match).lower().rstrip("`*: ").endswith(("commit", "sha", "revision"))
        is_number = word.replace("e", "", 1).isdigit() and len(word.partition("e")[2]) < 3
        if named or not (is_number or word.isalpha() or word == "ed25519"):
            yield Specific(match.start(), match[0], "commit")


def _paths(text: str) -> Iterator[Specific]:
    for match in re.finditer(WORD, text):
        if match[0].isalnum() or len(match[0]) > _LONGEST_PATH:
            continue
        word, before, after = trimmed(match[0]), _before(match), _after(match)
        is_call = after.startswith("(") and match[0].endswith(word) and "/" not in word
        is_tail = before.endswith((">", "}")) or re.match(r"\*[._-]", match[0])
        is_pattern = "*" in word or "$" in word or (is_tail and word.startswith((".", "_", "-")))
        if is_call or is_pattern or (after[:1] == "#" and after[1:2].isdigit()):
            continue
        parts, quoted = word.split("/"), before.endswith("`") and after.startswith("`")
        # In "setup.py/setup.cfg" the slash means "or".
        for path in parts if all(map(_is_file_name, parts)) else [word]:
            if _is_path(path, quoted) and not re.search(_UNSEEN, before.lower()):
                yield Specific(match.start() + match[0].find(path), path, "path")


def _is_path(word: str, quoted: bool) -> bool:
    path = word.replace("\\_", "_").replace("\\", "/")
    parts = [part for part in path.split("/") if part.strip(".~")]
    if not parts or "path/to/" in path or path == "/dev/null":
        return False
    if "/" not in path:
        return _is_file_name(path)
    name, extension = parts[-1], parts[-1].rpartition(".")[2]
    if _is_product(name) and name[0].isupper() and parts[0] not in _FOLDERS:
        return False
    if _is_file_name(name) or name in _FILES or extension in _EXTENSIONS - {name}:
        return True
    if "\\" in word:
        return word[1:2] == ":"
    return _is_folder(path, parts, quoted)


def _is_folder(path: str, parts: list[str], quoted: bool) -> bool:
    """Tell folders and unusual files from "and/or", dates, routes and slash commands."""
    first = parts[0]
    if not any(map(str.isalpha, first)) or re.fullmatch(r"api|v\d+|origin|refs", first):
        return False
    if path.startswith(("./", "../", "~/")) or path[1:3] == ":/" or _is_file_name(first):
        return True
    if path.startswith("/"):
        return len(parts) > 1 and not path.startswith("//")
    if path.endswith("/"):
        return quoted or len(parts) > 1 or first in _FOLDERS
    if quoted:
        return first in _FOLDERS or (len(parts) > 2 and path.islower())
    has_extension = re.search(r"\w\w\.[a-z]{2,4}$", path) and first != "application"
    return bool(has_extension) or (first in _SOURCE_FOLDERS and not _FOLDERS.issuperset(parts))


def _is_file_name(name: str) -> bool:
    stem, dot, extension = name.rpartition(".")
    if name.startswith("."):
        first = name.split(".")[1]
        is_known = first in _DOTFILES or first.endswith(("rc", "ignore", "config"))
        return is_known or (bool(stem) and extension in _EXTENSIONS and first not in _INFIXES)
    if extension in _ALSO_ATTRIBUTES and not _RECEIVERS.isdisjoint(stem.lower().split(".")):
        return False
    if not stem or _is_product(name) or (len(extension) == 1 and len(stem.split(".")[-1]) == 1):
        return False
    return extension in _EXTENSIONS or (bool(dot) and name in _FILES)


def _is_product(name: str) -> bool:
    return name.endswith(".js") and name[:-3].lower() in _PRODUCTS


def _before(match: re.Match[str]) -> str:
    """Return the last few characters of the line before a match."""
    return match.string[max(0, match.start() - 32) : match.start()].rpartition("\n")[2]


def _after(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + 4]
