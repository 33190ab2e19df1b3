"""One SKILL.md, as a skill."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hermes_hookspecs import InvalidInput, Skill
from hermes_hookspecs.support.text import read_text, well_formed

from . import front_matter
from .discovery import SKILL_FILE, has_reference_files

MAX_BYTES = 1_000_000
_HEAD_BYTES = 4096
_STANDARD_NAME = re.compile(r"(?=.{1,64}\Z)[^\W_]+(-[^\W_]+)*")
_STANDARD_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_STANDARD_LENGTHS = {"description": 1024, "compatibility": 500}


def peek_name(path: str) -> str | None:
    """Return the skill's name if the start of the file states it plainly, valid or not."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a pipe would wait for a writer
        try:
            head = os.read(descriptor, _HEAD_BYTES).decode("utf-8-sig", "replace")
        finally:
            os.close(descriptor)
        # Close the front matter ourselves, as it may go on beyond the head.
        return front_matter.plain_name(front_matter.split(head.rpartition("\n")[0] + "\n---")[0])
    except OSError, InvalidInput:
        return None


def load(path: Path, folder_names: Sequence[str]) -> Skill:
    """Load the skill whole, or raise `InvalidInput` with the reason and the fix."""
    if not os.path.isfile(path):
        raise InvalidInput("it is not a readable file; restore it, or check where its link leads")
    header, body = front_matter.split(read_text(path, MAX_BYTES))
    fields, repairs = front_matter.parse(header)
    description = _text(fields, "description")
    if not description:
        raise InvalidInput("it has no description; add `description: what it does, and when`")
    stated_name = " ".join(_text(fields, "name").split())
    name = stated_name or folder_names[0]
    notes = [*repairs, *_name_flaws(stated_name, folder_names[0]), *_key_flaws(fields)]
    if path.name != SKILL_FILE:
        notes.append(f"the file is named {path.name}; other tools may only find {SKILL_FILE}")
    if not body.strip():
        notes.append("it has no instructions after the front matter")
    return Skill(
        name=name,
        description=description,
        body=body.lstrip("\n").rstrip(),
        source=well_formed(str(path)),
        aliases=tuple(each for each in folder_names if each != name),
        folder=path.parent if has_reference_files(path) else None,
        notes=tuple(notes),
    )


def _text(fields: Mapping[str, Any], key: str) -> str:
    value = fields.get(key)
    return value.strip() if isinstance(value, str) else ""


def _name_flaws(name: str, folder_name: str) -> Iterator[str]:
    if not name:
        yield "it has no `name`, so its folder's name is used"
        return
    if name != name.lower() or not _STANDARD_NAME.fullmatch(name):
        yield "`name` should be at most 64 lower-case letters, digits and single hyphens"
    if name != folder_name:
        yield f"`name` differs from the folder's name, {folder_name}; both find it"


def _key_flaws(fields: Mapping[str, Any]) -> Iterator[str]:
    for key, limit in _STANDARD_LENGTHS.items():
        if len(_text(fields, key)) > limit:
            yield f"`{key}` is longer than the standard's {limit:,} characters"
    if extra := sorted(fields.keys() - _STANDARD_KEYS):
        yield f"keys outside the standard are ignored: {', '.join(extra)}"
    metadata = fields.get("metadata") or {}
    if not isinstance(metadata, dict) or not all(isinstance(v, str) for v in metadata.values()):
        yield "`metadata` should map text to text"
    if not isinstance(fields.get("allowed-tools", ""), str):
        yield "`allowed-tools` should be one line of names, separated by spaces"
