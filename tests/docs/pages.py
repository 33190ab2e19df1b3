"""Reads the manual's pages. test_pages.py describes the `<!-- test: … -->` comments."""

import os
import re
import shlex
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]

_PATTERNS = ("README.md", "CONTRIBUTING.md", "docs/*.md", "examples/**/README.md")
PAGES = [
    path.relative_to(ROOT).as_posix()
    for pattern in (*_PATTERNS, "plugins/*/README.md")
    for path in sorted(ROOT.glob(pattern))
    if not any(part.startswith(".") for part in path.relative_to(ROOT).parts)
]

_BLOCK = re.compile(
    r"^(?:[ ]*<!--[ ]test:[ ](?P<verb>\w+)[ ]?(?P<operand>[^\n]*?)(?:[ ]-->)?\n+)?"
    r"[ ]*(?P<fence>```+)(?P<language>\w*)\n(?P<text>.*?)^[ ]*(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Block:
    """A fenced block, with what the comment before it asks for."""

    page: str
    line: int  # of its first line of text
    language: str
    text: str
    verb: str | None
    operand: str | None

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"

    def write(self, hermes, folder: Path) -> None:
        """Do what `save PATH` or `append PATH` says. A relative path starts at `folder`."""
        path = folder / os.path.expanduser(self.operand.replace("<home>", str(hermes.home)))
        assert path.resolve().is_relative_to(hermes.home.parent.resolve()), f"{self}: not scratch"
        before = f"{path.read_text()}\n" if self.verb == "append" and path.exists() else ""
        hermes.write(path, before + self.text)


def source(page: str) -> str:
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page: str) -> list[Block]:
    text = source(page)
    found = [
        Block(
            page,
            text.count("\n", 0, match.start("text")) + 1,
            match["language"],
            textwrap.dedent(match["text"]),
            match["verb"],
            match["operand"],
        )
        for match in _BLOCK.finditer(text)
    ]
    obeyed = sum(block.verb in ("skip", "save", "append") for block in found)
    comments = len(re.findall(r"(?m)^ *<!-- *test\b", text))
    assert obeyed == comments, f"{page}: a test comment is misspelled, or stands before no block"
    return found


def prose(page: str) -> str:
    return _BLOCK.sub("", source(page))


def hermes_commands(script: str) -> Iterator[list[str]]:
    """Yield the arguments of each `hermes` in a script, also within pipelines and `$(…)`."""
    for line in script.replace("\\\n", " ").splitlines():
        for part in [*re.findall(r"\$\((hermes[^)]*)\)", line), line] if "hermes" in line else ():
            for words in _simple_commands(part):
                while words and re.match(r"\w+=", words[0]):
                    del words[0]
                if words and words[0] in ("hermes", "hermes-host"):
                    yield words[1:]


def _simple_commands(line: str) -> list[list[str]]:
    lexer = shlex.shlex(re.sub(r" \d>", " >", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    commands: list[list[str]] = [[]]
    for word in lexer:
        if word and set(word) <= set(lexer.punctuation_chars):
            commands.append([])
        else:
            commands[-1].append(word)
    return commands
