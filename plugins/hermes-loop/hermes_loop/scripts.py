"""The scripts that a check names. A worker that could change them could pass it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from .git import FOLDER, PROGRAM, Git, Listing

_WORD = re.compile(r"""[^\s"'`=,:]+""")
_CODE = re.compile(r".\.(py|(ba|z)?sh|[cm]?[jt]s|rb|pl|php|lua|r|ps1|mk|awk|bats|exp|tcl)\Z", re.I)
_RUNS_NEXT = re.compile(r"(ba|z|da)?sh|source|\.|exec|env|python[\d.]*|node|ruby|perl|php")
_JUDGE = re.compile(r"test|spec|check|verify|lint|assert|^(scripts?|tools)/", re.I)
# What these are given is the work, and not the judge of it.
_ONLY_READS = re.compile(
    r"[ef]?grep|rg|test|\[+|cat|cmp|diff|wc|head|tail|ls|stat|echo|printf|mypy|pyright|ruff|flake8"
    r"|pylint|black|tsc|eslint|prettier|shellcheck|py_compile"
)


def scripts_named(line: str, git: Git, listing: Listing) -> set[str]:
    """Return the ends of their paths. Shell scripts and those of package.json are followed."""
    lines = [line, *_package_scripts(line, git, listing)]
    waiting, found = [*_named(each, listing) for each in lines], set()
    while waiting:
        if (name := waiting.pop()) not in found and listing.get(name, "-")[0] != FOLDER:
            found.add(name)
            text = git.text(listing[name]) if name in listing else ""
            if name.endswith("sh") or re.match(r"#!.*sh\b", text):
                # A script also runs the code that it tests, so here the name must tell.
                inner = _named(re.sub(r"(?m)^\s*#.*", "", text), listing)
                waiting += filter(_JUDGE.search, inner)
    return found


def _named(line: str, listing: Listing) -> Iterator[str]:
    for quoted in re.findall(r"""["']([^"'\n;&|]+ [^"'\n;&|]+)["']""", line):
        if quoted in listing:  # a name with spaces
            yield quoted
    for command in re.split(r"[;&|\n()]+", line):
        words = _WORD.findall(re.sub(r"^\s*((if|then|else|do|!|\w+=\S*)\s+)*", "", command))
        for before, word in zip(["exec", *words], words, strict=False):
            if _ONLY_READS.fullmatch(word) and before in ("exec", "-m", "run", "npx"):
                break
            name = re.sub(r"^(\$\{?\w+\}?/|\.\./|/)+", "", os.path.normpath(word))
            if before == "-m":
                module = word.replace(".", "/")
                yield from (f"{module}.py", f"{module}/__main__.py", f"{module}/__init__.py")
            is_run = _RUNS_NEXT.fullmatch(before) and ("/" in word or name in listing)
            if is_run or _CODE.search(name) or listing.get(name, "-")[0] == PROGRAM:
                yield name


def _package_scripts(line: str, git: Git, listing: Listing) -> Iterator[str]:
    if "package.json" in listing and re.search(r"\b(p?npm|yarn|bun|node --run)\b", line):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            scripts = json.loads(git.text(listing["package.json"]))["scripts"]
            waiting = [line]
            while waiting:
                for word in waiting.pop().replace("--run=", "").split():
                    for name in scripts.keys() & {word, f"pre{word}", f"post{word}"}:
                        waiting.append(scripts.pop(name))
                        yield waiting[-1]
