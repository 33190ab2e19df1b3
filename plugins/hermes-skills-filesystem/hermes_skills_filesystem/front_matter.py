"""The YAML at the top of a SKILL.md, read as leniently as its authors write it."""

import re
from typing import Any

lazy import yaml

from hermes_hookspecs import InvalidInput

_MAX_NESTING = 32
_OPENING = re.compile(r"\s*---[ \t]*\r?(?=\n)")
_CLOSING = re.compile(r"\n---[ \t]*\r?(?:\n|\Z)")
_NAME_ENTRY = re.compile(r"""\n["']?name["']?[ \t]*:(.*(?:\s*\n[ \t].*)*)""")
_PLAIN_NAME = re.compile(r"""\s*(["']?)(\w[\w .-]*)\1\s*""")
_ENTRY_START = re.compile(r"^(?=[\w-]+[ \t]*:(?:\s|\Z))", re.MULTILINE)
_LEFT_OPEN = re.compile(r""" "[^"]* | '[^']* | \[[^\]]* | \{[^}]* """, re.VERBOSE)


def split(text: str) -> tuple[str, str]:
    """Return the front matter and the body."""
    opening = _OPENING.match(text)
    if not opening:
        raise InvalidInput(
            "it has no front matter; begin it with `name:` and `description:` between `---` lines"
        )
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise InvalidInput("its front matter never ends; close it with a `---` line")
    return text[opening.end() : closing.start()], text[closing.end() :]


def plain_name(front_matter: str) -> str | None:
    """Return the name if it is written so simply that it takes no YAML parser to be sure of it."""
    entries = _NAME_ENTRY.findall(front_matter)
    plain = _PLAIN_NAME.fullmatch(entries[0]) if len(entries) == 1 else None
    return " ".join(plain[2].split()) if plain else None


def parse(front_matter: str) -> tuple[dict[str, Any], list[str]]:
    """Return the keys, with every scalar as text, and a note for each repair."""
    fields = _mapping(front_matter)
    if fields is not None:
        return fields, []
    fields, notes = {}, []
    # One entry at a time, so that a fault costs only the entry that has it.
    preamble, *entries = _ENTRY_START.split(front_matter)
    if _mapping(preamble) is None:
        raise InvalidInput("its front matter is not valid YAML; write it as `key: value` lines")
    for entry in entries:
        parsed = _mapping(entry)
        if parsed is None:
            key, _, value = (" ".join(part.split()) for part in entry.partition(":"))
            if key in ("name", "description") and _LEFT_OPEN.fullmatch(value):
                raise InvalidInput(f"its `{key}` is not valid YAML; close the quote or bracket")
            parsed = {key: value}
            notes.append(f"`{key}` is not valid YAML and was read as plain text; quote it")
        fields |= parsed
    if name := plain_name(front_matter):  # a stray line below it is no part of it
        fields["name"] = name
    return fields, notes


def _mapping(text: str) -> dict[str, Any] | None:
    """Return None unless the text is a valid YAML mapping, or empty."""
    try:
        # Loading recurses in C, where deep nesting kills the process. Parsing does not recurse.
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_NESTING:
                raise InvalidInput(f"its front matter nests over {_MAX_NESTING} deep; flatten it")
        loaded = yaml.load(text, yaml.CBaseLoader) or {}
    except yaml.YAMLError:
        return None
    return loaded if isinstance(loaded, dict) else None
