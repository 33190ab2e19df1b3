"""The responses protocol. The service stores nothing, so each request holds the conversation."""

from collections.abc import Iterator

from hermes_hookspecs import Message, Reply, Request, Stop, ToolCall
from hermes_hookspecs.support.history import native
from hermes_hookspecs.support.streaming import Dialect, Json, text_of

from .common import bearer, function_of, usage_of

_LEAST_OUTPUT_TOKENS = 16  # the service refuses a lower limit


def _body(request: Request) -> Json:
    body: Json = {
        "model": request.model,
        "input": [*_items(message) for message in request.messages],
        "max_output_tokens": max(request.max_tokens, _LEAST_OUTPUT_TOKENS),
        "stream": True,
        "store": False,
    }
    if request.system:
        body["instructions"] = request.system
    if request.tools:
        # Strict mode, the default, would make every optional argument required.
        body["tools"] = [
            {"type": "function", **function_of(tool), "strict": False} for tool in request.tools
        ]
    return body


def _items(message: Message) -> list[Json]:
    if message.role == "tool":
        result = {"call_id": message.call_id, "output": message.text}
        return [{"type": "function_call_output", **result}]
    calls = (
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
        for c in message.calls
    )
    if items := native(message, "items"):  # with encrypted reasoning, and its calls as mended
        return [
            item | next(calls, {}) if item["type"] == "function_call" else item for item in items
        ]
    text = {"type": "message", "role": message.role, "content": message.text}
    return [text, *calls] if message.text else [*calls]


def _read(events: Iterator[Json]) -> Iterator[str | Reply]:
    items: list[Json] = []
    pieces: list[str] = []
    speaking = None
    for event in events:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                gap = "\n\n" if pieces and event.get("item_id") != speaking else ""
                speaking = event.get("item_id")
                pieces.append(gap + text_of(event["delta"]))
                yield pieces[-1]
            case "response.output_item.done":
                items.append(event["item"])
            case "response.completed" | "response.incomplete" as kind:
                response = event["response"]
                items = items or response.get("output") or []
                if not pieces:  # the text came whole, or there is none
                    pieces = [text_of(p.get("text") or p.get("refusal")) for p in _parts(items)]
                    yield from pieces
                message = Message("assistant", "".join(pieces), _calls(items), native=_kept(items))
                usage = usage_of(response.get("usage"), "input_tokens", "output_tokens")
                yield Reply(message, _stop(kind, response, items), usage)


def _parts(items: list[Json]) -> list[Json]:
    return [*item["content"] for item in items if item["type"] == "message"]


def _calls(items: list[Json]) -> tuple[ToolCall, ...]:
    return tuple(
        ToolCall(text_of(item.get("call_id")), text_of(item["name"]), text_of(item["arguments"]))
        for item in items
        if item["type"] == "function_call"
    )


def _kept(items: list[Json]) -> Json | None:
    """Reasoning without content only points at what was not stored, and would be refused."""
    reasoning = [item for item in items if item["type"] == "reasoning"]
    whole = all(item.get("encrypted_content") or item.get("content") for item in reasoning)
    return {"items": items} if whole else None


def _stop(kind: str, response: Json, items: list[Json]) -> Stop:
    reason = (response.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter" or any(part["type"] == "refusal" for part in _parts(items)):
        return "refused"
    unfinished = any(each.get("status") == "incomplete" for each in [response, *items])
    return "cut" if unfinished or kind == "response.incomplete" else "done"


RESPONSES = Dialect("/responses", bearer, _body, _read)
