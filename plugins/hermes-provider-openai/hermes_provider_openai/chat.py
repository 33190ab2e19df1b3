"""The chat completions protocol."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from hermes_hookspecs import Message, Reply, Request, Stop, ToolCall
from hermes_hookspecs.support.history import native
from hermes_hookspecs.support.streaming import Dialect, Json, text_of

from .common import bearer, function_of, usage_of

# Any other reason counts as `cut`, so that its calls are not run.
_STOPS: dict[str, Stop] = {
    "stop": "done",
    "eos": "done",
    "tool_calls": "done",
    "function_call": "done",
    "content_filter": "refused",
}


def chat(limit_field: str) -> Dialect:
    """Return the protocol, for a server that takes the output limit in `limit_field`."""
    return Dialect("/chat/completions", bearer, partial(_body, limit_field), _read)


def _body(limit_field: str, request: Request) -> Json:
    system = [{"role": "system", "content": request.system}] if request.system else []
    body: Json = {
        "model": request.model,
        "messages": [*system, *map(_message, request.messages)],
        limit_field: request.max_tokens,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if request.tools:
        body["tools"] = [{"type": "function", "function": function_of(t)} for t in request.tools]
    return body


def _message(message: Message) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    wire: Json = {"role": message.role, "content": message.text or None}
    if message.calls:
        extras = iter(native(message, "extras") or ())
        wire["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            | next(extras, {})
            for c in message.calls
        ]
    return wire | dict(native(message, "reasoning") or {})


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)


def _read(events: Iterator[Json]) -> Iterator[str | Reply]:
    deltas: list[Json] = []
    reason, usage = "", None
    for event in events:
        usage = event.get("usage") or usage
        for choice in (event.get("choices") or [])[:1]:
            deltas.append(choice.get("delta") or {})
            reason = text_of(choice.get("finish_reason")) or reason
            yield _text(deltas[-1])
    if reason in ("", "error"):
        return
    refused = any(delta.get("refusal") for delta in deltas)
    merged = _merged_calls(deltas)
    calls = tuple(ToolCall(call.id, call.name, "".join(call.arguments)) for call in merged)
    kept = {"reasoning": _reasoning(deltas), "extras": [call.extra for call in merged]}
    message = Message("assistant", "".join(map(_text, deltas)), calls, native=kept)
    stop = "refused" if refused else _STOPS.get(reason, "cut")
    yield Reply(message, stop, usage_of(usage, "prompt_tokens", "completion_tokens"))


def _text(delta: Json) -> str:
    return text_of(delta.get("content")) + text_of(delta.get("refusal"))


def _merged_calls(deltas: list[Json]) -> list[_Call]:
    calls: list[_Call] = []
    latest: dict[int | None, _Call] = {}
    for part in (part for delta in deltas for part in delta.get("tool_calls") or []):
        index, call_id = part.get("index"), text_of(part.get("id"))
        function = part.get("function") or {}
        name = text_of(function.get("name"))
        call = latest.get(index)
        # Some servers give every call the same index, or none: a new id and a name begin the next.
        if call is None or (name and call_id and call.id not in ("", call_id)):
            call = latest[index] = _Call()
            calls.append(call)
        call.id, call.name = call.id or call_id, call.name or name
        call.arguments.append(text_of(function.get("arguments")))
        if signed := part.get("extra_content"):  # Gemini refuses a call that comes back without it
            call.extra = {"extra_content": signed}
    return calls


def _reasoning(deltas: list[Json]) -> Json:
    """Return what a reasoning model needs back, to go on after a tool call."""
    parts = [part for delta in deltas for part in delta.get("reasoning_details") or []]
    fields = {
        "reasoning_content": "".join(text_of(delta.get("reasoning_content")) for delta in deltas),
        "reasoning_details": list(_joined_details(parts)),
    }
    return {name: value for name, value in fields.items() if value}


def _joined_details(parts: list[Json]) -> Iterator[Json]:
    """OpenRouter streams a block of thinking in parts, but its signature holds for the whole."""
    for (kind, _), group in groupby(parts, key=lambda part: (part.get("type"), part.get("index"))):
        run = list(group)
        if kind in ("reasoning.text", "reasoning.summary"):
            name = kind.removeprefix("reasoning.")
            block = {key: value for part in run for key, value in part.items() if value is not None}
            yield block | {name: "".join(text_of(part.get(name)) for part in run)}
        else:
            yield from run
