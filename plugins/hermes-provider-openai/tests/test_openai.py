from dataclasses import replace

import pytest

from hermes_hookspecs import BrokenStream, Message, Request, Tool, ToolCall, Unavailable, Usage
from hermes_hookspecs.testing.model import ScriptedModel
from hermes_provider_openai import llamacpp, ollama, openai, openai_responses, openrouter

GOAL = Message("user", "go")
READ = Tool("read", "Reads.", {"type": "object"}, "read", run=print)
FUNCTION = {"name": "read", "description": "Reads.", "parameters": {"type": "object"}}
RESUMED = [
    GOAL,
    Message("assistant", "looking", (ToolCall("a", "read", "{}"),)),
    Message("tool", "no such file", call_id="a", failed=True),
    GOAL,
]


@pytest.fixture(autouse=True)
def _no_keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENROUTER_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


def make(plugin, name, **settings):
    return plugin.hermes_provider(name, plugin.hermes_settings()(**settings))


def ask(plugin, model, *messages):
    request = Request("m", "be brief", messages or [GOAL], [READ], 500, 10)
    return list(make(plugin, "local", base_url=model.url).stream(request))[-1]


def go_on(plugin, model):
    """Ask, answer the call, ask again, and return the second request's body."""
    asked = ask(plugin, model.reply("done")).message
    ask(plugin, model, GOAL, asked, Message("tool", "found", call_id=asked.calls[0].id))
    return model.requests[1].body


def chunk(reason=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": reason}]}


def completed(*output, **fields):
    return {"type": "response.completed", "response": {"output": output, **fields}}


@pytest.mark.parametrize(
    ("plugin", "name", "variable", "url"),
    [
        (openai, "openai", "OPENAI_API_KEY", "https://api.openai.com/v1"),
        (openai_responses, "openai-responses", "OPENAI_API_KEY", "https://api.openai.com/v1"),
        (openrouter, "openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1"),
    ],
)
def test_a_hosted_service_needs_only_its_usual_key(monkeypatch, plugin, name, variable, url):
    with pytest.raises(Unavailable, match=f"set {variable}"):
        make(plugin, name)
    monkeypatch.setenv(variable, "made-up")
    assert make(plugin, name).base_url == url


def test_local_servers_need_nothing():
    assert make(llamacpp, "llamacpp").base_url == "http://127.0.0.1:8080/v1"
    assert make(ollama, "ollama").base_url == "http://127.0.0.1:11434/v1"


def test_openai_speaks_responses_at_its_default_address(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    moved = replace(openai, service=replace(openai.service, base_url=model.reply("hi").url))
    list(make(moved, "openai").stream(Request("m", "", [GOAL], [], 500, 10)))
    assert model.requests[0].path == "/v1/responses"


def test_openai_speaks_chat_at_the_address_in_its_variable(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_BASE_URL", model.reply("hi").url)
    provider = make(openai, "openai")
    assert provider.base_url == model.url
    list(provider.stream(Request("m", "", [GOAL], [], 500, 10)))
    (sent,) = model.requests
    assert (sent.path, sent.headers["authorization"]) == ("/v1/chat/completions", "Bearer made-up")
    assert "tools" not in sent.body


@pytest.mark.parametrize(
    ("plugin", "limit"),
    [
        (openai, "max_completion_tokens"),
        (openrouter, "max_completion_tokens"),
        (ollama, "max_tokens"),
    ],
)
def test_a_chat_request_has_the_protocol_s_form(model, plugin, limit):
    ask(plugin, model.reply("hi"), *RESUMED)
    call = {"id": "a", "type": "function", "function": {"name": "read", "arguments": "{}"}}
    assert "authorization" not in model.requests[0].headers
    assert model.requests[0].body == {
        "model": "m",
        "messages": [
            {"role": "system", "content": "be brief"},
            {"role": "user", "content": "go"},
            {"role": "assistant", "content": "looking", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "a", "content": "no such file"},
            {"role": "user", "content": "go"},
        ],
        "tools": [{"type": "function", "function": FUNCTION}],
        limit: 500,
        "stream": True,
        "stream_options": {"include_usage": True},
    }


def test_chat_merges_interleaved_calls_by_index_and_names_those_without_an_id(model):
    def part(index, **function):
        return chunk(tool_calls=[{"index": index, "function": function}])

    parts = [part(0, name="a", arguments="{"), part(1, name="b"), part(0, arguments="}")]
    first, second = ask(openai, model.events(*parts, chunk("stop"))).message.calls
    assert (first.name, first.arguments, second.name) == ("a", "{}", "b")
    assert len({first.id, second.id, ""}) == 3


def test_chat_hands_a_call_s_signature_back(model):
    signed = {"google": {"thought_signature": "c2ln"}}
    parts = [{"id": n, "function": {"name": "read", "arguments": "{}"}} for n in "ab"]
    parts[0]["extra_content"] = signed
    body = go_on(openai, model.events(chunk("tool_calls", tool_calls=parts)))
    assert [call.get("extra_content") for call in body["messages"][2]["tool_calls"]] == [
        signed,
        None,
    ]


def test_thinking_that_is_counted_only_in_the_total_is_output(model):
    usage = {"prompt_tokens": 30, "completion_tokens": 9, "total_tokens": 130}
    reply = ask(openai, model.events(chunk("stop", content="hi"), {"usage": usage}))
    assert reply.usage == Usage(30, 100)


def test_chat_tells_apart_calls_that_share_an_index(model):
    parts = [{"index": 0, "id": n, "function": {"name": n, "arguments": "{}"}} for n in "ab"]
    reply = ask(openai, model.events(chunk("tool_calls", tool_calls=parts)))
    assert reply.message.calls == (ToolCall("a", "a", "{}"), ToolCall("b", "b", "{}"))


@pytest.mark.parametrize(
    ("event", "stop"), [(chunk("abort"), "cut"), (chunk("stop", refusal="no"), "refused")]
)
def test_chat_is_not_done_after_a_refusal_or_an_unknown_reason(model, event, stop):
    assert ask(openai, model.events(event)).stop == stop


def test_chat_returns_reasoning_with_the_call(model):
    model.reply(calls=[("read", {})], thinking="let me see")
    assert go_on(openai, model)["messages"][2]["reasoning_content"] == "let me see"


def test_openrouter_gets_its_signed_reasoning_back_whole(model):
    text = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 1, "data": "xyz"}
    parts = [text | {"text": "let "}, text | {"text": "me"}, text | {"signature": "s"}, sealed]
    call = chunk("tool_calls", tool_calls=[{"id": "a", "function": {"name": "read"}}])
    model.events(*(chunk(reasoning_details=[part]) for part in parts), call)
    details = go_on(openrouter, model)["messages"][2]["reasoning_details"]
    assert details == [text | {"text": "let me", "signature": "s"}, sealed]


def test_usage_has_cache_reads_and_writes_in_both_protocols(model):
    cache = {"cached_tokens": 70, "cache_write_tokens": 20}
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": cache}
    model.events(chunk("stop"), {"choices": [], "usage": usage})
    usage = {"input_tokens": 100, "output_tokens": 5, "input_tokens_details": cache}
    model.events(completed(usage=usage))
    assert ask(openai, model).usage == ask(openai_responses, model).usage == Usage(100, 5, 70, 20)


def test_a_responses_request_has_the_protocol_s_form(model):
    ask(openai_responses, model.reply("hi"), *RESUMED)
    assert model.requests[0].body == {
        "model": "m",
        "instructions": "be brief",
        "input": [
            {"type": "message", "role": "user", "content": "go"},
            {"type": "message", "role": "assistant", "content": "looking"},
            {"type": "function_call", "call_id": "a", "name": "read", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "a", "output": "no such file"},
            {"type": "message", "role": "user", "content": "go"},
        ],
        "tools": [{"type": "function", **FUNCTION, "strict": False}],
        "max_output_tokens": 500,
        "stream": True,
        "store": False,
    }


def test_responses_returns_encrypted_reasoning_and_the_phase(model):
    model.reply("looking", calls=[("read", {})], thinking="hm")
    _, reasoning, message, call, output = go_on(openai_responses, model)["input"]
    assert reasoning["encrypted_content"] == "scripted-signature"
    assert message["phase"] == "commentary"
    assert call["call_id"] == output["call_id"]


def test_responses_does_not_point_at_reasoning_that_was_not_stored(model):
    call = {"type": "function_call", "call_id": "a", "name": "read", "arguments": "{}"}
    model.events(completed({"type": "reasoning", "id": "rs_1", "summary": []}, call | {"id": "fc"}))
    assert go_on(openai_responses, model)["input"][1:-1] == [call]


def test_responses_reports_a_refusal_with_its_words(model):
    model.events(completed({"type": "message", "content": [{"type": "refusal", "refusal": "no"}]}))
    reply = ask(openai_responses, model)
    assert (reply.stop, reply.message.text) == ("refused", "no")


def test_responses_keeps_two_messages_apart(model):
    deltas = [{"type": "response.output_text.delta", "item_id": n, "delta": n} for n in "aab"]
    assert ask(openai_responses, model.events(*deltas, completed())).message.text == "aa\n\nb"


def test_a_failed_response_gives_its_reason(model):
    error = {"code": "server_error", "message": "out of order"}
    model.events({"type": "response.failed", "response": {"error": error}})
    with pytest.raises(BrokenStream, match="out of order"):
        ask(openai_responses, model)
