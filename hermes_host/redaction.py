"""Replaces secrets in text, and leaves code that only talks about them readable.

RE2 does the scanning, in linear time and on bytes. `re` only looks at what RE2 pointed to.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

import re2

from hermes_hookspecs.support.text import well_formed

_MARK = b"[redacted]"
_Spans = Iterator[tuple[int, int]]

_PREFIX = (
    rb"sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt)-|AIza|ya29\."
    rb"|GOCSPX-|xox[abeprs]-|xapp-|npm_|pypi-Ag|hf_|gsk_|xai-|pplx-|dop_v1_|shpat_|lin_api_"
)
_OTHER_KEY = rb"A[KS]IA[A-Z0-9]{16,}|(?:eyJ|SG\.)[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)*[\w-]"
_KEY = rb"(?:\b|_|\\[nrt]|%%3D)((?:%s)[\w-]{20,}|%s)" % (_PREFIX, _OTHER_KEY)
_HEADER = rb"(?i:bearer|authorization\W{1,6}(?:basic|token)) +([\w.~+/-]{6,}=*)"
_WEBHOOK = rb"hooks\.slack\.com/services/([\w/]{20,})"
_URL_PASSWORD = rb"""://[^\s:/"'`]*:([^\s/"'`]+)@"""

_NAME = (
    rb"(?i:pass(?:w(?:or)?d|phrase)|[_-](?:pass|pwd)|secret|token|_auth|credentials?"
    rb"|(?:api|access|account|secret|private|signing|encryption|master)[_-]?key)"
)
_ASSIGNMENT = rb"""(--[\w-]*)?(%s)(\\?["']?\]?(?:: ?\w+ = |[ \t]*(?::=|=>|[:=])[ \t]*)| is | )"""
_VALUE = (
    rb"""[bu]?(\\?["']|`|"{3})(?P<quoted>(?:\\.|[^\\\n])*?)(?:\1|$)"""
    rb"""|(?P<call>[A-Za-z_][\w.:?!]*[(\[<])"""
    rb"""|(?P<bare>(?:[^\s"'`\\&;,(){}\[\]]|[&;,()](?=[\w!@#$%^*])(?![\w-]+=))+)"""
)
_PLACEHOLDER = (
    rb"(?s)[$%{<\[(=*&!|>-][^0-9]*|\$[{(].*|\$[A-Z_0-9]+|[{<].*[}>]|[A-Z]+(?:_[A-Z0-9]+)+|\W*"
    rb"|(?:~|\.\.?|/[a-z.]+|/Users|[A-Z]:)[/\\].*|\w+://.*|.*(?:\$?\{\w*\}|\[redacted\]).*"
    rb"|(?i:.*(?:your|example|placeholder|change.?me|xxxx|\*\*\*|\.\.\.|\xe2\x80\xa6).*"
    rb"|\D*(?:pass|pwd|secret|token|key)\D*|none|null|nil|true|false|undefined|required|optional"
    rb"|string|bytes|boolean|number|object|unknown|include|omit|same-origin|inherit|dummy|test)"
)

_BEGIN, _END = (rb"-----%s [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----" % end for end in (b"BEGIN", b"END"))
# What can stand between two lines of a key: escapes, quotes, diff marks and line numbers.
_GAP = rb"""(?:\\+[nrt]|[\s"',+>#-]|\d+(?:\t|\xe2\x86\x92)|[\w./-]+:\d+:)"""
_BASE64 = rb"(?:[A-Za-z0-9+/=]|\\/)"
_KEY_LINE = rb"%s*(?:%s{20,}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)" % (_GAP, _BASE64)
_LAST_LINES = rb"(?:%s+%s+){0,2}?%s*" % (_GAP, _BASE64, _GAP)
_KEY_BLOCKS = (
    rb"%s(%s%s{3,}%s)%s" % (_BEGIN, _GAP + b"*", _BASE64, _LAST_LINES, _END),
    rb"%s((?:%s)+(?:%s%s)?)" % (_BEGIN, _KEY_LINE, _LAST_LINES, _END),
    rb"(%s{40,}(?:%s)*%s)%s" % (_BASE64, _KEY_LINE, _LAST_LINES, _END),  # a page without the start
)

# Small, so that it compiles at once; a text that it does not match holds nothing to replace.
_SUSPECT = b"|".join(
    [
        rb"(?:\b|_|\\[nrt]|%%3D)(?:%s|A[KS]IA|eyJ|SG\.)" % _PREFIX,
        rb"PRIVATE KEY|hooks\.slack|(?i:bearer |authorization\W)|" + _URL_PASSWORD,
        rb"""%s(?:\\?["']?\]?[ \t]*[:=]| is )|--[\w-]*%s """ % (_NAME, _NAME),
    ]
)


class Redactor:
    """Knows the secrets of one environment, and the shapes of everyone else's."""

    def __init__(self, environ: Mapping[str, str], key_variables: Collection[str] = ()) -> None:
        values = {
            line.strip()
            for name, value in environ.items()
            if _holds_secret(name, well_formed(value).strip().encode(), name in key_variables)
            for line in well_formed(value).splitlines()
        }
        # The longest first, in case one secret holds another.
        wanted = (v for v in values if len(v) >= 6 and v.encode() not in _MARK and v[:5] != "-----")
        self._values = sorted(wanted, key=lambda value: (-len(value), value))

    def __call__(self, text: str) -> str:
        return self.counted(text)[0]

    def counted(self, text: str) -> tuple[str, int]:
        """Return the redacted text, and how many secrets it held."""
        text, total = well_formed(text), 0
        for value in self._values:
            if value in text:
                total += text.count(value)
                text = text.replace(value, _MARK.decode())
        data = text.encode()
        if not _compiled(_SUSPECT).search(data):
            return text, total
        for find in (_private_keys, _keys, _url_passwords, _assigned):
            spans = list(find(data))
            data, total = _replaced(data, spans), total + len(spans)
        return data.decode(), total


@cache
def _compiled(pattern: bytes) -> Any:
    options = re2.Options()
    options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
    return re2.compile(pattern, options)


def _holds_secret(name: str, value: bytes, declared: bool) -> bool:
    if declared:  # Local servers take any word as a key, and "ollama" must stay readable.
        return len(value) >= 12 or (len(value) >= 6 and _is_odd(value))
    is_named = re.search(
        r"(?:KEY|TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|_PASS|_PWD|_PAT)$", name.upper()
    )
    if not is_named or len(value) < 8 or re.fullmatch(_PLACEHOLDER, value):
        return False
    return _is_odd(value) or len(value) >= 16


def _is_odd(value: bytes) -> bool:
    """Say whether a value mixes letters with digits or signs, as words and names do not."""
    return bool(re.search(rb"[A-Za-z]", value) and re.search(rb"[0-9!@#$%^&*+=]", value))


def _replaced(data: bytes, spans: list[tuple[int, int]]) -> bytes:
    pieces, position = [], 0
    for start, end in spans:
        secret = data[start:end]
        lines = map(_masked_line, secret.split(b"\n")) if b"\n" in secret else [_MARK]
        pieces += [data[position:start], b"\n".join(lines)]
        position = end
    return b"".join([*pieces, data[position:]])


def _masked_line(line: bytes) -> bytes:
    """Hide one line of a private key, but not its number or the quotes around it."""
    start = _compiled(_GAP + b"*").match(line).end()
    end = len(line.rstrip(b"\r\"', "))
    is_marker = line[start:].startswith((b"END ", b"BEGIN "))
    return line if end <= start or is_marker else line[:start] + _MARK + line[end:]


def _private_keys(data: bytes) -> _Spans:
    if b"PRIVATE KEY" in data:
        for match in _compiled(b"|".join(_KEY_BLOCKS)).finditer(data):
            yield match.span(match.lastindex)


def _keys(data: bytes) -> _Spans:
    for match in _compiled(b"|".join([_KEY, _HEADER, _WEBHOOK])).finditer(data):
        start, end = match.span(match.lastindex)
        key = data[start:end].rstrip(b".")
        # Keys are random. Names such as npm_config_global_prefix are not.
        is_random = re.search(rb"[A-Za-z0-9]{16}|\d[A-Za-z]+\d|[a-z][A-Z]+[a-z][A-Z]", key)
        if is_random and not re.search(rb"(?i)xxxxxx|your|^(?:authentication|authorization)", key):
            yield start, start + len(key)


def _url_passwords(data: bytes) -> _Spans:
    for match in _compiled(_URL_PASSWORD).finditer(data):
        if not re.fullmatch(_PLACEHOLDER, match[1]):
            yield match.span(1)


def _assigned(data: bytes) -> _Spans:
    position, value_at = 0, re.compile(_VALUE, re.MULTILINE).match
    for match in _compiled(_ASSIGNMENT % _NAME).finditer(data):
        flag, name, operator = match.groups()
        if match.end() < position or (operator == b" " and not flag):
            continue
        found = value_at(data, match.end())
        if not found or found["call"]:
            continue
        if found["bare"]:
            start, value, position = found.start(), found["bare"].rstrip(b".:"), found.end()
            ends_line = data[position : position + 1] in b"\r\n"
            is_literal = _is_literal(value, name, operator, bool(flag), ends_line)
        else:
            start, value = found.start("quoted"), found["quoted"]
            is_literal = operator != b" is " or _is_odd(value)
        if is_literal and _is_secret(name.lower(), value):
            position = start + len(value)
            yield start, position


def _is_literal(value: bytes, name: bytes, operator: bytes, flag: bool, ends_line: bool) -> bool:
    """Tell an unquoted value in a settings file or a command from an expression or a type."""
    if operator == b"=" and (flag or name.isupper()):
        return not re.match(rb"(?:os|process|self|settings)\.", value)
    if re.fullmatch(rb"[A-Za-z_]+\d{0,3}(?:(?:[._]|\?\.|->|::)+[A-Za-z]+\d{0,3})+!?", value):
        return False
    is_yaml = operator == b": " and ends_line and name.lower().startswith(b"pass")
    return _is_odd(value) or (is_yaml and len(value) >= 6 and (value.islower() or value.isdigit()))


def _is_secret(name: bytes, value: bytes) -> bool:
    if re.fullmatch(_PLACEHOLDER, value):
        return False
    if b"pass" in name or b"pwd" in name:
        return len(value) >= 4
    # A token is as often a parser's or a model's, so it takes more to count as a secret.
    is_word = name == b"token" and not _is_odd(value) and not (len(value) >= 16 and value.isalnum())
    return len(value) >= 6 and b" " not in value and not is_word
