"""The lines of a file that match a pattern."""

import re
from collections.abc import Iterator
from typing import Any

lazy import re2

from hermes_hookspecs import InvalidInput
from hermes_hookspecs.support.text import well_formed

_SHOWN_BYTES = 300
_BYTES_BEFORE_MATCH = 100
# Capitals that are syntax, as in \S, \p{Greek}, \x4F and (?P<Name>, say nothing about case.
_SYNTAX = re.compile(r"\\[pPx]\{\w*\}|\\[pP]\w|\\x\w\w|\\.|\(\?P?<\w+>|\(\?[a-zU-]+")


def compile_pattern(pattern: str) -> Any:
    """Return an RE2 expression for whole files, whose matches stay within a line."""
    options = re2.Options()
    options.log_errors = False
    options.never_nl = True
    options.never_capture = True
    options.case_sensitive = any(map(str.isupper, _SYNTAX.sub("", pattern)))
    try:
        return re2.compile(f"(?m){well_formed(pattern)}".encode(), options)
    except re2.error as error:
        fault = error.args[0].partition(b":")[0].decode()  # the rest quotes the pattern
        raise InvalidInput(
            f"not a valid regular expression: {fault}. Escape punctuation with a backslash;"
            " RE2 has no look-around or back-references"
        ) from None


def matching_lines(expression: Any, content: bytes) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line with a match."""
    match = expression.search(content)
    number, counted_to = 1, 0
    while match:
        found_at = match.start()
        start = content.rfind(b"\n", 0, found_at) + 1
        if start == len(content):  # an empty match after the last newline is on no line
            return
        end = content.find(b"\n", found_at)
        end = len(content) if end < 0 else end
        number += content.count(b"\n", counted_to, start)
        counted_to = start
        yield number, _around(content[start:end], found_at - start)
        match = expression.search(content, end + 1) if end < len(content) else None


def _around(line: bytes, position: int) -> str:
    start = max(0, min(position - _BYTES_BEFORE_MATCH, len(line) - _SHOWN_BYTES))
    end = start + _SHOWN_BYTES
    text = line[start:end].decode(errors="replace")
    return f"{'…' if start else ''}{text}{'…' if end < len(line) else ''}"
