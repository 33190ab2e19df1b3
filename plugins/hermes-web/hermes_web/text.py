"""Text from models and files. Templates escape it; here, what cannot be seen is spelled out."""

import json
import re
from typing import Any

from markupsafe import Markup, escape

from hermes_hookspecs.support.text import excerpt

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NOT_ASCII = re.compile("[^\t\n -~]")
# Unicode counts these as printable, and draws nothing for them.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_GIST_LENGTH = 140


def harmless(value: object) -> object:
    """Every value on every page passes through here, so that none can reorder its neighbours."""
    if type(value) is not str:
        return value
    return _CONTROL.sub(lambda match: f"⟨{_name(match[0])}⟩", value.replace("\r\n", "\n"))


def exact(text: str) -> Markup:
    """For what is to be approved: every character takes up room."""

    def spelled(match: re.Match[str]) -> str:
        is_seen = match[0].isprintable() and not _BLANK.match(match[0])
        return match[0] if is_seen else f'<mark class="unseen">{_name(match[0])}</mark>'

    return Markup(_NOT_ASCII.sub(spelled, str(escape(text))))


def headline(goal: str, length: int = 160) -> str:
    """Return a goal's first line. A prompt file's is usually a heading."""
    return excerpt(re.sub(r"^#+ ", "", goal[:1000].strip()).partition("\n")[0], length)


def last_words(output: str) -> str:
    """Return the end of an output on one line, without its rules."""
    lines = (each.strip("=- ") for each in output[-400:].split("\n"))
    return " · ".join(list(filter(None, lines))[-2:])


def arguments(given: Any) -> list[tuple[str, str]]:
    """Return a call's arguments by name. A model may have sent anything in place of an object."""
    named = given if isinstance(given, dict) else {} if given is None else {"arguments": given}
    return [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in named.items()
    ]


def gist(given: Any) -> str:
    """Return a call's arguments on one line. A text needs no name, and a number does."""
    starts = [(name, value[:_GIST_LENGTH]) for name, value in arguments(given)]
    words = [f"{name} {text}" if text.isdigit() else text for name, text in starts]
    return excerpt(" · ".join([each for each in words if "\n" not in each] or words), _GIST_LENGTH)


def _name(character: str) -> str:
    return "CR" if character == "\r" else f"U+{ord(character):04X}"
