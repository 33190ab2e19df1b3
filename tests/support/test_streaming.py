"""What every protocol must do alike, through each plugin's hooks."""

import json
import socket
import subprocess
import sys
import time
import traceback

import pytest

import hermes_provider_anthropic
from hermes_hookspecs import (
    BrokenStream,
    ContextOverflow,
    HermesError,
    Message,
    Request,
    ToolCall,
    Unreachable,
    Usage,
)
from hermes_hookspecs.support.streaming import count_of
from hermes_hookspecs.testing.model import ScriptedModel
from hermes_provider_openai import openai, openai_responses

KEY = "a-made-up-key-for-tests"
GOAL = Message("user", "go")
PLUGINS = {"chat": openai, "responses": openai_responses, "messages": hermes_provider_anthropic}


@pytest.fixture(params=PLUGINS)
def connect(request, model, monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", f"{KEY}\n")
    plugin = PLUGINS[request.param]

    def connect(**settings):
        usual = {"base_url": model.url, "api_key_env": "LOCAL_KEY"}
        return plugin.hermes_provider("local", plugin.hermes_settings()(**usual | settings))

    return connect


@pytest.fixture
def provider(connect):
    return connect()


def stream(provider, *messages, seconds=10, max_tokens=500):
    return provider.stream(Request("m", "be brief", messages or [GOAL], [], max_tokens, seconds))


def ask(provider, *messages, **options):
    return list(stream(provider, *messages, **options))[-1]


def test_text_streams_in_pieces_and_arrives_unharmed(model, provider):
    text = "ação\u2028日本語\x85😀\r\ndata: x"
    model.reply(text, thinking="not for the reader")
    *pieces, reply = stream(provider, Message("user", text))
    assert len(pieces) > 1
    assert "".join(pieces) == reply.message.text == text
    assert (reply.stop, reply.usage) == ("done", Usage(100, 20))
    assert json.dumps(text) in json.dumps(model.requests[0].body)


def test_lone_surrogates_are_replaced_both_ways(model, provider):
    model.reply("a\ud800")
    assert ask(provider, Message("user", "b\udc00")).message.text == "a\ufffd"
    assert "b\\ufffd" in json.dumps(model.requests[0].body)


def test_calls_keep_their_order_and_their_arguments_as_written(model, provider):
    model.reply(calls=[("read", {"path": "é"}), ("list", ""), ("read", '{"path": ')])
    calls = ask(provider).message.calls
    assert [(call.name, call.arguments) for call in calls] == [
        ("read", '{"path": "é"}'),
        ("list", "{}"),
        ("read", '{"path": '),
    ]
    assert len({call.id for call in calls}) == 3


def test_bad_arguments_are_not_sent_back(model, provider):
    model.reply(calls=[("read", "{oops")]).reply("ok")
    asked = ask(provider).message
    ask(provider, GOAL, asked, Message("tool", "not JSON", call_id=asked.calls[0].id, failed=True))
    sent = json.dumps(model.requests[1].body)
    assert "oops" not in sent
    assert sent.count(f'"{asked.calls[0].id}"') == 2


def test_a_foreign_conversation_is_mended(model, provider):
    model.reply("ok")
    ask(provider, GOAL, Message("assistant", calls=(ToolCall("odd:id", "read", "{}"),)), GOAL)
    sent = json.dumps(model.requests[0].body)
    assert sent.count('"call_0"') == 2
    assert "no result was recorded" in sent


@pytest.mark.parametrize("stop", ["cut", "refused"])
def test_an_unfinished_reply_is_never_done(model, provider, stop):
    model.reply(calls=[("read", {"path": "a"})], stop=stop, thinking="hm")
    reply = ask(provider)
    assert (reply.stop, reply.message.native) == (stop, None)


def test_a_reply_that_used_exactly_the_limit_is_cut_whatever_the_server_says(model, provider):
    model.reply(calls=[("read", {})], usage=(100, 64))
    assert ask(provider, max_tokens=64).stop == "cut"


def test_an_empty_reply_without_usage_is_a_reply(model, provider):
    model.reply(usage=None)
    (reply,) = stream(provider)
    assert (reply.message.text, reply.message.calls, reply.usage) == ("", (), None)


def test_retries_and_steps_share_one_connection(model, provider):
    at_once = {"retry-after-ms": "0"}
    model.fail(429, headers=at_once).fail(529, headers=at_once).reply("one").reply("two")
    assert [ask(provider).message.text for _ in range(2)] == ["one", "two"]
    assert model.connections == 1


@pytest.mark.parametrize("fault", [{"broken": True}, {"error": "overloaded_error"}])
def test_a_reply_that_stops_midway_is_left_to_the_host_to_retry(model, provider, fault):
    model.reply("a long answer", **fault).reply("again")
    pieces = stream(provider)
    assert next(pieces) == "a lon"
    with pytest.raises(BrokenStream):
        list(pieces)
    assert ask(provider).message.text == "again"


@pytest.mark.parametrize("events", [[], ["[DONE]"], [{"type": "something_new"}]])
def test_a_stream_that_ends_cleanly_without_a_reply_is_broken(model, provider, events):
    model.events(*events)
    with pytest.raises(BrokenStream, match="before it was whole"):
        ask(provider)


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("context_length_exceeded", ContextOverflow),
        ("502", BrokenStream),
        ("insufficient_quota", HermesError),
        ("invalid_request_error", HermesError),
    ],
)
def test_an_error_event_is_sorted_by_its_code(model, provider, code, kind):
    model.reply("text", error=code)
    with pytest.raises(HermesError, match=code) as raised:
        ask(provider)
    assert raised.type is kind


@pytest.mark.parametrize(
    "events",
    [
        ["{not json"],
        ["[1]"],
        [{"choices": [7], "type": "content_block_delta"}, {"type": "response.completed"}],
        [
            {"choices": [{"delta": {"content": 7}}]},
            {"type": "response.output_text.delta", "delta": 7},
            {"type": "content_block_start", "index": 0, "content_block": {"text": 7}},
        ],
    ],
)
def test_a_malformed_event_is_an_expected_failure(model, provider, events):
    model.events(*events)
    with pytest.raises(HermesError, match="malformed event"):
        ask(provider)


@pytest.mark.parametrize("count", [True, -1, 1.5, 10**400])
def test_a_count_that_could_not_be_priced_is_malformed(count):
    with pytest.raises(TypeError):
        count_of({"tokens": count}, "tokens")


def test_an_answer_that_is_no_stream_points_at_the_address(model, provider):
    model.fail(200, "welcome")
    with pytest.raises(HermesError, match=r"no event stream \(welcome\); check base_url"):
        ask(provider)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("context_length_exceeded", "Your input is too large."),
        ("invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum"),
        ("exceed_context_size_error", "request (5000 tokens) exceeds the available context size"),
        ("BadRequestError", "This model's maximum context length is 4096 tokens."),
        ("400", "This endpoint's maximum context length is 8192 tokens."),
    ],
)
def test_each_service_s_too_long_is_an_overflow(model, provider, code, message):
    model.fail(400, message, code=code)
    with pytest.raises(ContextOverflow):
        ask(provider)


def test_a_wrong_key_names_its_variable_and_is_never_shown(model, provider):
    model.fail(401, f"bad key {KEY}").events({"error": {"message": f"bad key {KEY}"}})
    for expected in (r"bad key \[key\]; check LOCAL_KEY", r"mid-reply: bad key \[key\]"):
        with pytest.raises(HermesError, match=expected) as raised:
            ask(provider)
        assert KEY not in "".join(traceback.format_exception(raised.value))
    assert any(value.endswith(KEY) for value in model.requests[0].headers.values())


@pytest.mark.parametrize("status", [301, 307])
def test_a_redirect_is_not_followed(model, provider, status):
    with ScriptedModel() as elsewhere:
        model.fail(status, headers={"location": f"{elsewhere.url}/messages"})
        with pytest.raises(HermesError, match=f"redirect to {elsewhere.url}.*correct base_url"):
            ask(provider)
        assert elsewhere.connections == 0


@pytest.mark.parametrize("pace", [{"delay": 30}, {"drip": 30}, {"drip": 0.1}])
def test_the_deadline_holds_for_a_slow_server(model, provider, pace):
    model.reply("text", calls=[("read", {})] * 30, **pace)
    started = time.monotonic()
    with pytest.raises(BrokenStream, match="in time"):
        ask(provider, seconds=0.25)
    assert time.monotonic() - started < 5


def test_a_refused_connection_gives_the_address_and_the_fix(connect):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(Unreachable, match=rf"{url}.*\(Connection refused\); start the server"):
            ask(connect(base_url=url))


@pytest.mark.parametrize(("wanted", "sent"), [(50, 50), (9000, 500)])
def test_the_body_setting_adds_fields_and_only_lowers_the_limit(model, connect, wanted, sent):
    model.reply("ok")
    ask(connect(body={"temperature": 0, "max_tokens": wanted}), max_tokens=500)
    body = model.requests[0].body
    assert body["temperature"] == 0
    assert {name: body[name] for name in body if name.startswith("max_")} == {"max_tokens": sent}


def test_making_a_provider_does_not_import_requests():
    code = """
import sys, hermes_provider_anthropic, hermes_provider_openai
for plugin in hermes_provider_anthropic, hermes_provider_openai.openai:
    plugin.hermes_provider("local", plugin.hermes_settings()(base_url="http://127.0.0.1:1"))
print({"requests", "urllib3"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
