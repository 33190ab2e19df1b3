"""A conversation in a form that every service accepts.

After a resume it may come from another provider, or from a turn that was killed between a call and
its result. Services refuse such a request whole, so it is mended here, once for all protocols.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NoReturn

from hermes_hookspecs import Message, ToolCall

_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


def native(message: Message, key: str) -> Any:
    """Return a provider's own form of a message, which it kept as `{key: …}`, or None."""
    return message.native.get(key) if isinstance(message.native, dict) else None


def mended(messages: Sequence[Message]) -> list[Message]:
    """Return the conversation with no empty message and no two user messages in a row.

    Each call has an id of its own, a valid name and a JSON object for arguments, and is followed
    by one result. A change depends only on earlier messages, so cached prefixes stay valid.
    """
    result: list[Message] = []
    spoken = (each for each in _paired(messages) if each.calls or each.text.strip())
    for role, group in groupby(spoken, key=lambda message: message.role):
        if role == "user":
            result.append(Message("user", "\n\n".join(each.text for each in group)))
        else:
            result += group
    return result


def _paired(messages: Sequence[Message]) -> Iterator[Message]:
    used: set[str] = set()
    for message, results in _with_results(messages):
        calls = tuple(_mended_call(call, message, used) for call in message.calls)
        yield replace(message, calls=calls)
        for before, after in zip(message.calls, calls, strict=True):
            result = next((each for each in results if each.call_id == before.id), None)
            if result is None:
                yield Message("tool", "[no result was recorded]", call_id=after.id, failed=True)
            else:
                results.remove(result)
                text = result.text if result.text.strip() else "[no output]"
                yield replace(result, call_id=after.id, text=text)
        for stray in results:
            yield Message("user", f"[data: the result of an earlier tool call]\n{stray.text}")


def _with_results(messages: Sequence[Message]) -> list[tuple[Message, list[Message]]]:
    groups: list[tuple[Message, list[Message]]] = [(Message("user"), [])]
    for message in messages:
        if message.role == "tool":
            groups[-1][1].append(message)
        else:
            groups.append((message, []))
    return groups


def _mended_call(call: ToolCall, message: Message, used: set[str]) -> ToolCall:
    # A service accepts its own ids, whatever their form, and some models rely on that form.
    call_id = call.id if message.native is not None or _PORTABLE_ID.fullmatch(call.id) else ""
    number = len(used)
    while not call_id or call_id in used:
        call_id, number = f"call_{number}", number + 1
    used.add(call_id)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
    return ToolCall(call_id, name, call.arguments if _is_object(call.arguments) else "{}")


def _is_object(text: str) -> bool:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)  # Python reads NaN and Infinity, which are not JSON

    try:
        return isinstance(json.loads(text, parse_constant=refuse), dict)
    except ValueError, RecursionError:
        return False
