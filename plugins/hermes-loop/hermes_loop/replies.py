"""Reads the JSON object that ends a model's answer."""

import json
import re

import msgspec

_MAX_LENGTH = 200_000


def closing_object[T](answer: str | None, key: str, shape: type[T]) -> T:
    """Raise `ValueError` unless it is the only one with this key: another could be a quotation."""
    text = (answer or "").strip().removesuffix("```").rstrip()
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"its answer has more than {_MAX_LENGTH:,} characters")
    if len(re.findall(rf'(?<!\\)"{key}"\s*:', text)) > 1:
        raise ValueError(f'its answer has "{key}" more than once')
    for start in list(re.finditer(r"(?m)^[ \t]*(?:```\w* *)?(?=\{)", text))[-200:]:
        try:
            found = json.loads(text[start.end() :], strict=False)
        except ValueError, RecursionError:
            continue
        return msgspec.convert(found, shape)
    raise ValueError("its answer does not end with a JSON object on lines of its own")
