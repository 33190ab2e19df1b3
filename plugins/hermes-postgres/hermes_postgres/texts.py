"""Any text, as Postgres can store it: its own has no NUL and no lone surrogate."""

import json
import re
from typing import Any

import msgspec

_MARK = "\x01"  # followed by four hexadecimal digits
_UNFIT = re.compile("[\0\x01\ud800-\udfff]")


def escaped(value: Any) -> Any:
    if isinstance(value, list):
        return [escaped(each) if isinstance(each, str) else each for each in value]
    if not isinstance(value, str) or (value.isascii() and "\0" not in value and _MARK not in value):
        return value
    return _UNFIT.sub(lambda match: f"{_MARK}{ord(match[0]):04x}", value)


def unescaped(value: Any) -> Any:
    if isinstance(value, list):
        return [unescaped(each) if isinstance(each, str) else each for each in value]
    if isinstance(value, str) and _MARK in value:
        return re.sub(f"{_MARK}(....)", lambda match: chr(int(match[1], 16)), value)
    return value


def encoded(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # msgspec refuses lone surrogates
        return json.dumps(msgspec.to_builtins(value), ensure_ascii=False)


def decoded[T](text: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except UnicodeEncodeError:
        return msgspec.convert(json.loads(text), kind)
