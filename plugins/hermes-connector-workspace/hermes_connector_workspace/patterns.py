"""The patterns of an ignore file, with git's meaning.

They are matched against one entry, never against its parents, all at once and in linear time.
pathspec's expressions also match all that lies below a path, and backtrack, so are not used.
"""

import re
from contextlib import suppress

lazy import re2

from hermes_hookspecs import HermesError

_MAX_MEMORY = 256 << 20
_TOKEN = re.compile(
    rb"""(?P<folders> (?<![^/]) \*{2,}/ ) | (?P<all> (?<![^/]) \*{2,}\Z ) | (?P<name> \*+ )
       | (?P<one> \? ) | \[ (?P<set> (?> [!^]? \]? (?: \[:\w+:\] | \\. | [^\]\\] )* )) \]
       | (?P<broken> \[.* | \\\Z ) | \\? (?P<literal> . )""",
    re.VERBOSE | re.DOTALL,
)
_SET_MEMBER = re.compile(rb"(\[:\w+:\])|\\?(.)(?:-\\?(.))?", re.DOTALL)
_WILDCARDS = {"folders": rb"(?:[^/]+/)*", "all": rb".*[^/]", "name": rb"[^/]*", "one": rb"[^/]"}
_NOTHING = rb"[^\x00-\xff]"


class Patterns:
    """The lines of a folder's ignore files. A later line overrides an earlier one."""

    def __init__(self, lines: list[bytes]) -> None:
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1  # git compares bytes
        options.dot_nl = True
        options.log_errors = False
        options.max_mem = _MAX_MEMORY
        self._set = re2.Set.FullMatchSet(options)
        self._ignores: list[bool] = []
        for line in lines:
            if line and not line.startswith(b"#"):
                with suppress(re2.error):  # a bad pattern costs only itself
                    self._set.Add(_expression(line.removeprefix(b"!")))
                    self._ignores.append(not line.startswith(b"!"))
        try:
            self._set.Compile()
        except re2.error:
            raise HermesError("an ignore file has too many patterns to apply") from None

    def verdict(self, path: bytes) -> bool | None:
        """Say whether the path is ignored, or None if no line matches. A folder's ends in `/`."""
        matches = self._set.Match(path)
        return self._ignores[max(matches)] if matches else None


def _expression(line: bytes) -> bytes:
    pattern = line.rstrip(b" ")
    if (len(pattern) - len(pattern.rstrip(b"\\"))) % 2:
        pattern = line[: len(pattern) + 1]  # an escaped space stays
    glob = pattern.removesuffix(b"/")
    if not glob:
        return _NOTHING
    start = b"" if b"/" in glob else _WILDCARDS["folders"]
    glob = glob.removeprefix(b"/")
    if glob.rpartition(b"/")[2] == b"*":
        glob = glob[:-1] + b"?*"  # or `logs/*` would match the folder `logs/` itself
    return start + _TOKEN.sub(_translate, glob) + (b"/" if pattern.endswith(b"/") else b"/?")


def _translate(token: re.Match[bytes]) -> bytes:
    if token.lastgroup == "literal":
        return _escaped(token["literal"])
    if token.lastgroup == "set":
        members = token["set"]
        if members.startswith((b"!", b"^")):
            return b"[^/%s]" % _SET_MEMBER.sub(_translate_member, members[1:])
        return b"[%s]" % _SET_MEMBER.sub(_translate_member, members)
    return _WILDCARDS.get(token.lastgroup or "", _NOTHING)


def _translate_member(member: re.Match[bytes]) -> bytes:
    named_class, first, last = member.groups()
    return named_class or _escaped(first) + b"-" + _escaped(max(first, last or first))


def _escaped(byte: bytes) -> bytes:
    return b"\\x%02x" % ord(byte)
