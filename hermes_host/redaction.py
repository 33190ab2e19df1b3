"""Replaces secrets in text, and leaves code that only talks about them readable.

RE2 does the scanning, in linear time and on bytes. `re` only looks at what RE2 pointed to.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

import re2

from hermes_hookspecs.support.text import REDACTED, well_formed

_MARK = REDACTED.encode()
_Spans = Iterator[tuple[int, int]]

_PREFIX = (
    rb"sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt)-|AIza|ya29\."
    rb"|GOCSPX-|xox[abeprs]-|xapp-|npm_|pypi-Ag|hf_|gsk_|xai-|pplx-|dop_v1_|shpat_|lin_api_"
    rb"|hvs\.|sbp_|sb_secret_|tvly-|ntn_|dckr_pat_|r8_|ATATT3|AGE-SECRET-KEY-"
)
_OTHER_KEY = rb"A[KS]IA[A-Z0-9]{16}[\w-]*|(?:eyJ|SG\.)[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)*[\w-]"
_KEY_START = rb"(?:\b|_|\\[nrt]|%3D)"
_KEY = rb"%s((?:%s)[\w-]{20,}|%s)" % (_KEY_START, _PREFIX, _OTHER_KEY)
_HEADER = rb"(?i:bearer|authorization\W{1,6}(?:basic|token)) +([\w.~+/-]{6,}=*)"
# What stands before a key of no known shape. Only a long and random value is taken for one.
_BEFORE_A_KEY = (
    rb"hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/\d+/|telegram\.org/bot\d+:"
    rb"""|(?:_KEY|_PAT|"auth"|-key-data)\\?["']?[ \t]*[:=][ \t]*\\?["']?|[?&](?:key|sig)="""
    rb"|ENV \w+_(?:KEY|TOKEN|SECRET) |Cookie: (?:\S+ ){0,10}?[\w.-]*(?i:sess|sid|auth)[\w.-]*="
)
_PUBLIC = rb"(?:PUBLIC|PUB|GPG|CACHE|IDEMPOTENCY)"  # before _KEY
_PLACED_KEY = rb"%s_KEY|(?:%s)([\w+/%%-]{20,}=*)|https://(\w{20,})@" % (_PUBLIC, _BEFORE_A_KEY)
_SOME_WORDS = rb"(?:[^\s|;]+ ){0,10}?"  # few, or each match would scan to the end of its line
# Where a password stands without being assigned to a name.
_PLACED_PASSWORD = (
    rb"""://[^\s:/"'`]*:([^\s/"'`]+)@"""
    rb"""|curl %s(?:-u|--user)[ =]?["']?[^\s:"'`]*:([^\s"'`\\]+)"""
    rb"""|(?:(?:mysql|mariadb)[a-z]* %s-p|sshpass -p ?)["']?([^\s"'`\\]+)"""
    rb"""|(?:PASSWORD|with password|IDENTIFIED BY) '([^\s']+)'"""
    rb"""|<(?i:password|secret|api_?key)>([^\s<]+)</"""
    rb"""|name: \w*(?:PASSWORD|SECRET|TOKEN|API_KEY)\s+value: ["']?([^\s"'`\\]+)"""
    rb"""|machine \S+\s+login \S+\s+password ([^\s"'`\\]+)"""
) % (_SOME_WORDS, _SOME_WORDS)

_NAME = (
    rb"(?i:pass(?:w(?:or)?d|phrase)|[_-](?:pass|pwd)|;pwd|senha|secret|token|\b_auth"
    rb"|(?:api|access|account|secret|private|signing|encryption|master)[ _-]?key)"
)
_ENDING = rb"(?i:_(?:base|prod|production|live|staging|dev|test|old|new|\d+))?"  # of a name
_VARIABLE = r"(?:KEY|TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|_PASS|_PWD|_PAT|KEY_BASE)_?\d*$"
_OPERATOR = rb"""\*\*: |:\*\* |\\?["']?\]?(?:: ?\w+ = |[ \t]*(?::=|=>|:|=+)[ \t]*)| is """
_ASSIGNMENT = rb"(--[\w-]*)?(%s)%s(%s| )" % (_NAME, _ENDING, _OPERATOR)
_QUOTED = rb"""(?m)[bu]?("{3}|\\?["']|`)(?P<quoted>(?:\\.|[^\\\n])*?)(?:\1|$)|"""
_SHELL_VALUE = _QUOTED + rb"""(?P<bare>[^\s"'`\\]+)"""
_CODE_VALUE = _QUOTED + (
    rb"[A-Za-z_][\w.:?!]*[(\[<]"  # a call, an index or a generic type
    rb"""|(?P<bare>(?:[^\s"'`\\&;,(){}\[\]]|[&;,()](?=[\w!@#$%^*])(?![\w-]+=))++)"""
)
# By line: punctuation, ports and paths; code; variables; blanks; words that stand for a value.
_PLACEHOLDER = rb"""(?sx)
      (?:[ -/:-@]|%s)* | \d+:\d+ | [,)]*\s.* | (?:~|\.\.?|/[a-z.]+|/Users|[A-Z]:)[/\\].* | \w+://.*
    | [\w.]+(?:[(\[]|\(\)\W*) | [!&*][A-Z]?[a-z]+ | (?:os|process|self|settings)\..*
    | \$[{(].* | \$[A-Za-z_]+\d? | %\(?\w+[)%]s? | [A-Z]+(?:_[A-Z0-9]+)+
    | [{<\[].*[}>\]] | \{\{.* | .*(?:\{\w*\}|\*\*\*|\.\.\.|\xe2\x80\xa6).*
    | (?i: .*(?:your|example|placeholder|change.?me|redacted|xxxx).* | dummy|test|none|null|true
        | false|undefined|required|optional|string|bytes|boolean|number|object|unknown
        | (?:\D*[ _])?(?:pass(?:w(?:or)?d)?|secret|token|key)(?:[ _:]\D*)? )"""

_BEGIN, _END = (rb"-----%s [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----" % end for end in (b"BEGIN", b"END"))
# What can stand between two lines of a key: escapes, quotes, diff marks and line numbers.
_GAP = rb"""(?:\\+[nrt]|[\s"',+>#-]|\d+(?:\t|\\+t|\xe2\x86\x92)|[\w./-]+:\d+:)"""
_BASE64 = rb"(?:[A-Za-z0-9+/=]|\\/)"
_KEY_LINE = rb"%s*(?:%s{20,}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)" % (_GAP, _BASE64)
_LAST_LINES = rb"(?:%s+%s+){0,2}?%s*" % (_GAP, _BASE64, _GAP)
_KEY_BLOCKS = (
    rb"%s((?:%s)*%s*%s{3,}%s)%s" % (_BEGIN, _KEY_LINE, _GAP, _BASE64, _LAST_LINES, _END),
    rb"%s((?:%s)+)" % (_BEGIN, _KEY_LINE),  # cut short
    rb"(%s{40,}(?:%s)*%s)%s" % (_BASE64, _KEY_LINE, _LAST_LINES, _END),  # a page without the start
)

# Small, so that it compiles at once; a text that it does not match holds nothing to replace.
_SUSPECT = b"|".join(
    [
        rb"%s(?:%s|A[KS]IA|eyJ|SG\.)" % (_KEY_START, _PREFIX),
        rb"PRIVATE KEY|(?i:bearer |authorization\W)|https://\w+@",
        rb"%s%s(?:%s)|--[\w-]*%s " % (_NAME, _ENDING, _OPERATOR, _NAME),
        _BEFORE_A_KEY,
        _PLACED_PASSWORD,
    ]
)


class Redactor:
    """Knows the secrets of one environment, and the shapes of everyone else's."""

    def __init__(self, environ: Mapping[str, str], key_variables: Collection[str] = ()) -> None:
        values = {
            line.strip()
            for name, value, declared in _variables(environ, key_variables)
            if _holds_secret(name, well_formed(value).strip().encode(), declared)
            for line in well_formed(value).splitlines()
            if len(line.strip()) >= 6 and line not in REDACTED and line[:5] != "-----"
        }
        self._values = sorted(sorted(values), key=len, reverse=True)  # one may hold another
        self._remembered = lru_cache(8192)(self.__call__)  # a job stores its state again and again

    def __call__(self, text: str) -> str:
        return self.counted(text)[0]

    def within(self, value: Any, name: str = "") -> Any:
        """Redact each text in a JSON value, also one that only its key shows to be a secret."""
        if isinstance(value, dict):
            return {self._remembered(key): self.within(each, key) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.within(each, name) for each in value]
        if not isinstance(value, str):
            return value
        text = self._remembered(value) if len(value) <= 200 else self(value)
        is_assigned = self._remembered(f'{name}: "{value[:200]}"') == f'{name}: "{REDACTED}"'
        return REDACTED if text == value and is_assigned else text

    def finds_key(self, text: str) -> bool:
        """Say whether it holds what is surely a secret. A test's short password is not."""
        data = (text := well_formed(text)).encode()
        if any(value in text for value in self._values):
            return True
        if not _compiled(_SUSPECT).search(data):
            return False
        named = (data[start:end] for start, end in (*_placed_passwords(data), *_assigned(data)))
        is_long = any(len(value) >= 20 and _is_odd(value) for value in named)
        return is_long or any(_private_keys(data)) or any(_keys(data)) or any(_placed_keys(data))

    def counted(self, text: str) -> tuple[str, int]:
        """Return the redacted text, and how many secrets it held."""
        text, total = well_formed(text), 0
        for value in self._values:
            if value in text:
                total += text.count(value)
                text = text.replace(value, REDACTED)
        data = text.encode()
        if not _compiled(_SUSPECT).search(data):
            return text, total
        for find in (_private_keys, _keys, _placed_keys, _placed_passwords, _assigned):
            spans = list(find(data))
            data, total = _replaced(data, spans), total + len(spans)
        return data.decode(), total


@cache
def _compiled(pattern: bytes) -> Any:
    options = re2.Options()
    options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
    return re2.compile(pattern, options)


def _variables(
    environ: Mapping[str, str], keys: Collection[str]
) -> Iterator[tuple[str, str, bool]]:
    """Yield each with whether it is known to be a key, and so the password in any that is a URL."""
    for name, value in environ.items():
        yield name, value, name in keys
        if url := re.match(r"\s*[\w+]+://(?:[^:/@]*:(.+)@|.*[?&]password=([^&]+))", value):
            yield from ((name, spell(url[1] or url[2]), True) for spell in (str, unquote))


def _holds_secret(name: str, value: bytes, declared: bool) -> bool:
    if declared:  # Local servers take any word as a key, and "ollama" must stay readable.
        return len(value) >= (6 if _is_odd(value) else 12)
    is_named = re.search(_VARIABLE, name.upper()) and not _is_placeholder(value)
    return bool(is_named) and len(value) >= (8 if _is_odd(value) else 16)


def _is_placeholder(value: bytes) -> bool:
    return len(value) < 256 and bool(re.fullmatch(_PLACEHOLDER, value))


def _is_odd(value: bytes) -> bool:
    """Say whether a value mixes letters with digits, signs or stray capitals, as names do not."""
    mixed = re.search(rb"[0-9!@#$%^&*+=]|[a-z][A-Z]{2}.*[a-z][A-Z]{2}", value)
    return bool(mixed and re.search(rb"[A-Za-z]", value))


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
    return line if end <= start else line[:start] + _MARK + line[end:]


def _private_keys(data: bytes) -> _Spans:
    blocks = _compiled(b"|".join(_KEY_BLOCKS)).finditer(data) if b"PRIVATE KEY" in data else ()
    return (block.span(block.lastindex) for block in blocks)


def _keys(data: bytes) -> _Spans:
    for match in _compiled(b"|".join([_KEY, _HEADER])).finditer(data):
        start, key = match.start(match.lastindex), match[match.lastindex].rstrip(b".")
        # Keys are random. Names such as npm_config_global_prefix are not.
        is_no_name = re.search(rb"[A-Za-z0-9]{16}|[a-z0-9][A-Z]|[A-Z][0-9]", key)
        if is_no_name and not re.search(rb"(?i:x{6})|your|YOUR", key):
            yield start, start + len(key)


def _placed_keys(data: bytes) -> _Spans:
    for match in _compiled(_PLACED_KEY).finditer(data):
        key = match[match.lastindex] if match.lastindex else b""
        if any(map(_is_random, re.findall(rb"[A-Za-z0-9]{12,}", key))) and not _is_placeholder(key):
            yield match.span(match.lastindex)


def _is_random(run: bytes) -> bool:
    """A name may end in a number, but seldom has several within it."""
    return len(re.findall(rb"[0-9][A-Za-z]|[a-z][A-Z]{2}", run)) > 1


def _placed_passwords(data: bytes) -> _Spans:
    matches = _compiled(_PLACED_PASSWORD).finditer(data)
    return (m.span(m.lastindex) for m in matches if not _is_placeholder(m[m.lastindex]))


def _assigned(data: bytes) -> _Spans:
    position = 0
    for match in _compiled(_ASSIGNMENT).finditer(data):
        flag, name, operator = match.groups()
        if match.end() < position or b"==" in operator or (operator == b" " and not flag):
            continue
        is_shell = operator == b"=" and (flag or name.isupper())
        found = re.compile(_SHELL_VALUE if is_shell else _CODE_VALUE).match(data, match.end())
        if not found:
            continue
        if found["quoted"] is None:
            (start, position), value = found.span(), (found["bare"] or b"").rstrip(b".:,;")
            is_yaml = operator == b": " and data[position : position + 1] in b"\r\n"
            is_literal = is_shell or _is_literal(value, is_yaml and b"pass" in name.lower())
        else:
            start, value = found.start("quoted"), found["quoted"]
            is_literal = operator != b" is " or _is_odd(value)
        if is_literal and _is_secret(name.lower(), value) and not _is_placeholder(value):
            position = start + len(value)
            yield start, position


def _is_literal(value: bytes, may_be_word: bool) -> bool:
    """Tell an unquoted value in a settings file from a variable or a type."""
    if re.fullmatch(rb"_*[A-Za-z]+\d{0,3}(?:(?:[._]|\?\.|->|::)+[A-Za-z]+\d{0,3})+!?", value):
        return False
    is_word = len(value) >= 6 and (value.islower() or value.isdigit())
    return _is_odd(value) or (may_be_word and is_word)


def _is_secret(name: bytes, value: bytes) -> bool:
    if b"pass" in name or b"pwd" in name:
        return len(value) >= 4
    # A token is as often a parser's or a model's, so it takes more to count as a secret.
    is_word = name == b"token" and not _is_odd(value) and not (len(value) >= 16 and value.isalnum())
    return len(value) >= 6 and b" " not in value and not is_word
