import json

import pytest

from hermes_hookspecs import Message, Request, Tool, ToolCall, Unavailable, Usage
from hermes_hookspecs.testing.model import ScriptedModel
from hermes_provider_anthropic import hermes_provider, hermes_settings

GOAL = Message("user", "go")
READ = Tool("read", "Reads.", {"type": "object"}, "read", run=print)
CACHED = {"cache_control": {"type": "ephemeral"}}


@pytest.fixture(autouse=True)
def _no_keys(monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


def make(**settings):
    return hermes_provider("anthropic", hermes_settings()(**settings))


def ask(model, *messages):
    request = Request("m", "be brief", messages or [GOAL], [READ], 500, 10)
    return list(make(base_url=model.url).stream(request))[-1]


def start(index, **block):
    return {"type": "content_block_start", "index": index, "content_block": block}


def ending(reason, **usage):
    delta = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    return delta, {"type": "message_stop"}


def test_anthropic_needs_only_its_usual_key(monkeypatch):
    with pytest.raises(Unavailable, match="set ANTHROPIC_API_KEY"):
        make()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    assert make().base_url == "https://api.anthropic.com/v1"


@pytest.mark.parametrize("end", ["", "/", "/v1", "/v1/"])
def test_the_address_works_with_or_without_v1(monkeypatch, end):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:1{end}")
    assert make().base_url == "http://127.0.0.1:1/v1"


def test_a_request_has_the_protocol_s_form(model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    calls = (ToolCall("a", "read", '{"path": "x"}'), ToolCall("b", "read", "{oops"))
    results = Message("tool", "found", call_id="a"), Message("tool", "no", call_id="b", failed=True)
    ask(model.reply("hi"), GOAL, Message("assistant", "\n", calls), *results, GOAL)
    (sent,) = model.requests
    assert sent.headers["x-api-key"] == "made-up"
    assert sent.headers["anthropic-version"] == "2026-10-21"
    uses = [
        {"type": "tool_use", "id": "a", "name": "read", "input": {"path": "x"}},
        {"type": "tool_use", "id": "b", "name": "read", "input": {}},
    ]
    answers = [
        {"type": "tool_result", "tool_use_id": "a", "content": "found"},
        {"type": "tool_result", "tool_use_id": "b", "content": "no", "is_error": True},
        {"type": "text", "text": "go", **CACHED},
    ]
    assert sent.body == {
        "model": "m",
        "system": [{"type": "text", "text": "be brief", **CACHED}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "go"}]},
            {"role": "assistant", "content": uses},
            {"role": "user", "content": answers},
        ],
        "tools": [{"name": "read", "description": "Reads.", "input_schema": {"type": "object"}}],
        "max_tokens": 500,
        "stream": True,
    }


def test_signed_thinking_goes_back_whole(model):
    model.reply("looking", calls=[("read", {"path": "x"})], thinking="let me see").reply("done")
    asked = ask(model).message
    ask(model, GOAL, asked, Message("tool", "found", call_id=asked.calls[0].id))
    assert model.requests[1].body["messages"][1]["content"] == [
        {"type": "thinking", "thinking": "let me see", "signature": "scripted-signature"},
        {"type": "text", "text": "looking"},
        {"type": "tool_use", "id": asked.calls[0].id, "name": "read", "input": {"path": "x"}},
    ]


def test_a_paused_reply_goes_back_and_breakpoints_do_not_pile_up(model):
    text, redacted = {"type": "text", "text": "wait"}, {"type": "redacted_thinking", "data": "xyz"}
    model.events(start(0, **text), start(1, **redacted), *ending("pause_turn")).reply().reply()
    paused = ask(model).message
    ask(model, GOAL, paused)
    assert model.requests[1].body["messages"][1]["content"] == [text | CACHED, redacted]
    ask(model, GOAL, paused, GOAL)
    assert json.dumps(model.requests[2].body).count("cache_control") == 2


@pytest.mark.parametrize(
    ("reason", "stop"),
    [
        ("end_turn", "done"),
        ("tool_use", "done"),
        ("stop_sequence", "done"),
        ("pause_turn", "paused"),
        ("max_tokens", "cut"),
        ("model_context_window_exceeded", "cut"),
        ("refusal", "refused"),
        ("schema_enforcement_failed", "refused"),
        ("something_new", "cut"),
    ],
)
def test_only_a_finished_reply_lets_its_calls_run(model, reason, stop):
    model.events(start(0, type="tool_use", id="a", name="read", input={}), *ending(reason))
    assert ask(model).stop == stop


def test_input_counts_the_cache_and_later_counts_replace_earlier_ones(model):
    usage = {"input_tokens": 10, "output_tokens": 1}
    usage |= {"cache_read_input_tokens": 70, "cache_creation_input_tokens": 20}
    opening = {"type": "message_start", "message": {"usage": usage}}
    model.events(opening, *ending("end_turn", output_tokens=5, input_tokens=None))
    assert ask(model).usage == Usage(100, 5, 70, 20)
