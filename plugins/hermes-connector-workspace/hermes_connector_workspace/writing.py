"""The tools that change files. Each works out the whole new file, and then replaces the old."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any
lazy from difflib import unified_diff

from hermes_hookspecs import Change, HermesError, Tool, ToolResult, Workspace
from hermes_hookspecs.support.files import write_atomically
from hermes_hookspecs.support.text import REDACTED
from hermes_hookspecs.support.times import moment
from hermes_hookspecs.support.tools import tool

from .content import MAX_BYTES
from .tree import Tree

_BOM = BOM_UTF8.decode()
_one_at_a_time = Lock()  # delegates work side by side, and no edit may undo another


@dataclass(frozen=True)
class Rewrite:
    """A file as it is, and as it would be."""

    path: Path
    label: str
    before: str | None
    after: str

    def change(self) -> Change:
        names = "/dev/null" if self.before is None else self.label, self.label
        lines = unified_diff(_lines(self.before or ""), _lines(self.after), *names)
        diff = "".join(each if each[-1] == "\n" else f"{each}\n\\ No newline\n" for each in lines)
        return Change(diff, sha256(repr((self.path, self.before)).encode()).hexdigest())

    def apply(self, verb: str) -> ToolResult:
        if self.after == self.before:
            verb = "unchanged, as it was so already"
        else:
            write_atomically(self.path, self.after.encode(), new_mode=0o666)
        lines = len(_lines(self.after))
        return ToolResult(f"{verb}; it has {lines} line{'s' * (lines != 1)}", opened=(self.label,))


def writing_tools(workspace: Workspace) -> list[Tool]:
    def write(path: str, content: str) -> ToolResult:
        """Create a text file, or replace all of one."""
        with _one_at_a_time:
            return _written(workspace, path, content).apply("written")

    def edit(path: str, old: str, new: str) -> ToolResult:
        """Replace the text `old`, which must occur exactly once in the file, with `new`."""
        with _one_at_a_time:
            return _edited(workspace, path, old, new).apply("edited")

    parts: tuple[tuple[Callable[..., Any], ...], ...] = (
        (write, lambda **call: _written(workspace, **call).change(), _find_write),
        (edit, lambda **call: _edited(workspace, **call).change(), _find_edit),
    )
    return [
        tool(run, effect="write", preview=show, look_up=partial(find, workspace))
        for run, show, find in parts
    ]


def _find_write(workspace: Workspace, since: str, path: str, content: str) -> ToolResult | None:
    """A file is replaced whole or not at all, but someone may have changed it since."""
    rewrite, began = _written(workspace, path, content), moment(since)
    if rewrite.after == rewrite.before:
        return ToolResult("the file has that content", opened=(rewrite.label,))
    if rewrite.before is None or (began and rewrite.path.stat().st_ctime < began.timestamp()):
        return None
    raise HermesError("the file has other content, and was changed at about that time or later")


def _find_edit(
    workspace: Workspace, since: str, path: str, old: str, new: str
) -> ToolResult | None:
    _, label, text = _opened(workspace, path)
    text, old, new = (each.replace("\r\n", "\n") for each in (text or "", old, new))
    if old not in text and new in text and text:
        return ToolResult("the file has the new text, and not the old", opened=(label,))
    if text.count(old) == 1 and not _could_follow(text, old, new):
        return None
    raise HermesError("the file's text does not show whether the edit was made")


def _could_follow(text: str, old: str, new: str) -> bool:
    """Say whether the edit could have given this text, although `old` is still in it."""
    first = text.index(old)
    # Had the edit been made elsewhere, `old` would have occurred twice before it.
    places = range(max(0, first - len(new) + 1), first + len(old))
    return any(text.startswith(new, place) for place in places)


def _written(workspace: Workspace, path: str, content: str) -> Rewrite:
    real, label, before = _opened(workspace, path)
    if before is not None:
        if content.count(REDACTED) > before.count(REDACTED):
            raise HermesError(f"that would put {REDACTED} in the place of a secret; edit around it")
        bom = _BOM * before.startswith(_BOM)
        content = bom + _with_endings_of(before, content.removeprefix(_BOM))
    return Rewrite(real, label, before, content)


def _edited(workspace: Workspace, path: str, old: str, new: str) -> Rewrite:
    real, label, before = _opened(workspace, path)
    if before is None:
        raise HermesError("no such file")
    # The model sees plain newlines, whatever the file has. Only the match is touched.
    plain, old = before.replace("\r\n", "\n"), old.replace("\r\n", "\n")
    start = plain.find(old) if old else -1
    if start < 0 and REDACTED in old:
        raise HermesError(f"{REDACTED} stands for a secret, and is not in the file; edit around it")
    if start < 0:
        raise HermesError("`old` is not in the file; copy it exactly, without line numbers")
    if plain.find(old, start + 1) >= 0:
        raise HermesError("`old` occurs more than once; give more of the text around it")
    start, end = (_offset(before, plain, each) for each in (start, start + len(old)))
    its_lines = before[start : before.find("\n", end - 1) + 1]  # a file may mix its endings
    after = before[:start] + _with_endings_of(its_lines or before, new) + before[end:]
    return Rewrite(real, label, before, after)


def _opened(workspace: Workspace, path: str) -> tuple[Path, str, str | None]:
    """Return its real path, its name for the model, and its text if it exists."""
    real, tree = workspace.resolve_for_writing(path), Tree(workspace)
    tree.admit(path, must_exist=False)  # what may not be read may not be written either
    if real.is_dir() or path.endswith("/"):
        raise HermesError("that is a folder")
    if not real.exists():
        if "\\" in path:
            raise HermesError("separate folders with /")
        if not next(filter(Path.exists, real.parents)).is_dir():
            raise HermesError("a part of that path is a file, not a folder")
        return real, tree.label(real), None
    if not real.stat().st_mode & 0o222 or not os.access(real, os.W_OK):
        raise HermesError("that file is read-only")
    if real.stat().st_size > MAX_BYTES:
        raise HermesError(f"that file is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        text = real.read_bytes().decode()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise HermesError("that file is not UTF-8 text")
    return real, tree.label(real), text


def _with_endings_of(file: str, text: str) -> str:
    if "\n" not in file:
        return text
    ending = "\r\n" if file.count("\r\n") * 2 > file.count("\n") else "\n"
    return text.replace("\r\n", "\n").replace("\n", ending)


def _offset(file: str, plain: str, offset: int) -> int:
    """Return where a place in the file's plain form lies in the file itself."""
    rest = file.split("\n", plain.count("\n", 0, offset))[-1]
    return len(file) - len(rest) + offset - plain.rfind("\n", 0, offset) - 1


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)
