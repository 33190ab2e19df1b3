"""The messages protocol."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby

from hermes_hookspecs import Message, Reply, Request, Stop, ToolCall, Usage
from hermes_hookspecs.support.history import native
from hermes_hookspecs.support.streaming import Dialect, Json, count_of, text_of

_VERSION = "2026-10-21"
_CACHED = {"cache_control": {"type": "ephemeral"}}
# A reason that is not here counts as `cut`, so that its calls are not run.
_STOPS: dict[str, Stop] = {
    "end_turn": "done",
    "tool_use": "done",
    "stop_sequence": "done",
    "pause_turn": "paused",
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
    "refusal": "refused",
    "schema_enforcement_failed": "refused",
}


def _headers(key: str) -> dict[str, str]:
    return {"anthropic-version": _VERSION, **({"x-api-key": key} if key else {})}


def _body(request: Request) -> Json:
    body: Json = {
        "model": request.model,
        "messages": _conversation(request.messages),
        "max_tokens": request.max_tokens,
        "stream": True,
    }
    if request.system.strip():  # this breakpoint covers the tools too, which come before it
        body["system"] = [{"type": "text", "text": request.system, **_CACHED}]
    if request.tools:
        body["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": dict(t.parameters)}
            for t in request.tools
        ]
    return body


def _conversation(messages: Sequence[Message]) -> list[Json]:
    """Roles must alternate, and tool results are the user's."""
    runs = groupby(messages, key=lambda each: "assistant" if each.role == "assistant" else "user")
    wire: list[Json] = [
        {"role": role, "content": [dict(block) for each in run for block in _blocks(each)]}
        for role, run in runs
    ]
    for block in reversed(wire[-1]["content"] if wire else []):
        if not block["type"].endswith("thinking"):  # thinking cannot carry a breakpoint
            block.update(_CACHED)
            break
    return wire


def _blocks(message: Message) -> list[Json]:
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}
        return [{**result, "is_error": True} if message.failed else result]
    calls: Iterator[Json] = (
        {"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)}
        for c in message.calls
    )
    if blocks := native(message, "blocks"):  # signed thinking included, and its calls as mended
        blocks = [
            block | next(calls, {}) if block["type"] == "tool_use" else block for block in blocks
        ]
    else:
        blocks = [{"type": "text", "text": message.text}, *calls]
    return [block for block in blocks if block["type"] != "text" or block["text"].strip()]


def _read(events: Iterator[Json]) -> Iterator[str | Reply]:
    blocks: dict[int, tuple[Json, list[Json]]] = {}  # how each began, and its deltas
    usage: Json = {}
    reason = ""
    for event in events:
        match event.get("type"):
            case "message_start":
                usage = event["message"].get("usage") or {}
            case "content_block_start":
                blocks[event["index"]] = (event["content_block"], [])
                yield text_of(event["content_block"].get("text"))
            case "content_block_delta":
                blocks[event["index"]][1].append(event["delta"])
                yield text_of(event["delta"].get("text"))
            case "message_delta":
                reason = text_of(event["delta"].get("stop_reason")) or reason
                # The counts are totals so far; null keeps the earlier one.
                usage |= {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
            case "message_stop" if reason:
                message = _message(list(blocks.values()))
                yield Reply(message, _STOPS.get(reason, "cut"), _usage(usage))


def _message(streamed: list[tuple[Json, list[Json]]]) -> Message:
    blocks, calls = [], []
    for start, deltas in streamed:
        block = dict(start)
        for name in ("text", "thinking", "signature"):
            if start["type"] == name or any(name in delta for delta in deltas):
                block[name] = _joined([start, *deltas], name)
        if start["type"] == "tool_use":
            arguments = _joined(deltas, "partial_json") or json.dumps(start.get("input") or {})
            calls.append(ToolCall(text_of(start["id"]), text_of(start["name"]), arguments))
        blocks.append(block)
    text = _joined(blocks, "text")
    return Message("assistant", text, tuple(calls), native={"blocks": blocks})


def _joined(parts: list[Json], name: str) -> str:
    return "".join(text_of(part.get(name)) for part in parts)


def _usage(usage: Json) -> Usage | None:
    read = count_of(usage, "cache_read_input_tokens")
    written = count_of(usage, "cache_creation_input_tokens")
    total = count_of(usage, "input_tokens") + read + written
    return Usage(total, count_of(usage, "output_tokens"), read, written) if total else None


MESSAGES = Dialect("/messages", _headers, _body, _read)
