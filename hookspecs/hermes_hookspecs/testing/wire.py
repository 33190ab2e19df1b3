"""What `ScriptedModel` sends: one reply as the events of each of the three protocols."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hermes_hookspecs import Stop, ToolCall

Json = dict[str, Any]
Event = Json | str
type Events = tuple[list[Event], list[Event]]  # the content, then the events that end the reply

SIGNATURE = "scripted-signature"  # on thinking, in every protocol that signs or encrypts it
_MIDWAY = "scripted failure in mid-stream"


@dataclass(frozen=True)
class Speech:
    """A reply, before it takes a protocol's form."""

    text: str
    calls: Sequence[ToolCall]
    stop: Stop
    usage: tuple[int, int] | None
    thinking: str


def encode(event: Event) -> bytes:
    """Frame one event. Text goes out as raw UTF-8, as real servers send it."""
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    # A lone surrogate has no UTF-8 form; this handler writes it as JSON's escape.
    text = f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n"
    return text.encode(errors="backslashreplace")


def error_body(code: str, message: str) -> Json:
    """An error that reads as OpenAI's (`code`) and as Anthropic's (`type`)."""
    error = {"type": code or "error", "code": code or None, "message": message}
    return {"type": "error", "error": error}


def _fragments(text: str) -> list[str]:
    size = len(text) // 3 + 1
    return [text[start : start + size] for start in range(0, len(text), size)]


def _chat(speech: Speech) -> Events:
    deltas: list[Json] = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": each} for each in _fragments(speech.thinking)]
    deltas += [{"content": each} for each in _fragments(speech.text)]
    for index, call in enumerate(speech.calls):
        function = {"name": call.name, "arguments": ""}
        parts: list[Json] = [{"id": call.id, "type": "function", "function": function}]
        parts += [{"function": {"arguments": each}} for each in _fragments(call.arguments)]
        deltas += [{"tool_calls": [{"index": index, **part}]} for part in parts]

    head = {"id": "chat_1", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}

    def chunk(delta: Json, reason: str | None = None) -> Event:
        return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    done = "tool_calls" if speech.calls else "stop"
    ending = [chunk({}, {"cut": "length", "refused": "content_filter"}.get(speech.stop, done))]
    if speech.usage:
        names = ("prompt_tokens", "completion_tokens", "total_tokens")
        usage = dict(zip(names, (*speech.usage, sum(speech.usage)), strict=True))
        ending.append({**head, "choices": [], "usage": usage})
    return [chunk(delta) for delta in deltas], [*ending, "[DONE]"]


def _responses(speech: Speech) -> Events:
    head = {"id": "resp_1", "object": "response", "created_at": 0, "model": "scripted"}
    opening = {**head, "status": "in_progress", "output": []}
    content: list[Json] = [{"type": "response.created", "response": opening}]
    output = []
    for index, (item, empty, middle) in enumerate(_output_items(speech)):
        events = [
            {"type": "response.output_item.added", "item": {**item, **empty}},
            *({**event, "item_id": item["id"]} for event in middle),
            {"type": "response.output_item.done", "item": item},
        ]
        content += [{**event, "output_index": index} for event in events]
        output.append(item)

    reason = {"cut": "max_output_tokens", "refused": "content_filter"}.get(speech.stop)
    status = "incomplete" if reason else "completed"
    response: Json = {**head, "status": status, "output": output, "usage": None}
    response["incomplete_details"] = reason and {"reason": reason}
    if speech.usage:
        names = ("input_tokens", "output_tokens", "total_tokens")
        response["usage"] = dict(zip(names, (*speech.usage, sum(speech.usage)), strict=True))
    content.append({"type": f"response.{status}", "response": response})
    numbered: list[Event] = [{**event, "sequence_number": n} for n, event in enumerate(content)]
    return numbered[:-1], numbered[-1:]


def _output_items(speech: Speech) -> Iterator[tuple[Json, Json, list[Json]]]:
    """Yield each item, the fields that are still empty when it is added, and what fills them."""
    if speech.thinking:
        summary = [{"type": "summary_text", "text": speech.thinking}]
        item: Json = {"type": "reasoning", "id": "rs_1", "summary": summary}
        yield {**item, "encrypted_content": SIGNATURE}, {"summary": [], "encrypted_content": ""}, []
    if speech.text:
        part = {"type": "output_text", "text": speech.text, "annotations": []}
        item = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        item |= {"content": [part], "phase": "commentary" if speech.calls else "final_answer"}
        delta = {"type": "response.output_text.delta", "logprobs": []}
        middle: list[Json] = [
            {"type": "response.content_part.added", "part": {**part, "text": ""}},
            *({**delta, "delta": each} for each in _fragments(speech.text)),
            {"type": "response.output_text.done", "text": speech.text, "logprobs": []},
            {"type": "response.content_part.done", "part": part},
        ]
        yield item, {"content": []}, [{**event, "content_index": 0} for event in middle]
    for call in speech.calls:
        item = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id}
        kind = "response.function_call_arguments.delta"
        middle = [{"type": kind, "delta": each} for each in _fragments(call.arguments)]
        yield {**item, "name": call.name, "arguments": call.arguments}, {"arguments": ""}, middle


def _messages(speech: Speech) -> Events:
    message: Json = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted"}
    message |= {"content": [], "stop_reason": None}
    reasons = {"cut": "max_tokens", "refused": "refusal", "paused": "pause_turn"}
    reason = reasons.get(speech.stop, "tool_use" if speech.calls else "end_turn")
    closing: Json = {"type": "message_delta", "delta": {"stop_reason": reason}}
    if speech.usage:
        message["usage"] = {"input_tokens": speech.usage[0], "output_tokens": 1}
        closing["usage"] = {"output_tokens": speech.usage[1]}

    content: list[Event] = [{"type": "message_start", "message": message}]
    for index, (block, deltas) in enumerate(_content_blocks(speech)):
        content.append({"type": "content_block_start", "index": index, "content_block": block})
        content += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        content.append({"type": "content_block_stop", "index": index})
    return content, [{"type": "ping"}, closing, {"type": "message_stop"}]


def _content_blocks(speech: Speech) -> Iterator[tuple[Json, list[Json]]]:
    def deltas(kind: str, field: str, text: str) -> list[Json]:
        return [{"type": kind, field: each} for each in _fragments(text)]

    if speech.thinking:
        signature = {"type": "signature_delta", "signature": SIGNATURE}
        block: Json = {"type": "thinking", "thinking": "", "signature": ""}
        yield block, [*deltas("thinking_delta", "thinking", speech.thinking), signature]
    if speech.text:
        yield {"type": "text", "text": ""}, deltas("text_delta", "text", speech.text)
    for call in speech.calls:
        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
        yield block, deltas("input_json_delta", "partial_json", call.arguments)


@dataclass(frozen=True)
class Protocol:
    """How one protocol streams a reply, and an error with a given code."""

    events: Callable[[Speech], Events]
    error: Callable[[str], Event]


PROTOCOLS = {
    "/v1/chat/completions": Protocol(
        _chat, lambda code: {"error": error_body(code, _MIDWAY)["error"]}
    ),
    "/v1/responses": Protocol(
        _responses, lambda code: {"type": "error", "code": code, "message": _MIDWAY}
    ),
    "/v1/messages": Protocol(_messages, lambda code: error_body(code, _MIDWAY)),
}
