"""Each provider's hooks against llama.cpp."""

import json
from dataclasses import replace

import pytest

import hermes_provider_anthropic
from hermes_hookspecs import ContextOverflow, HermesError, Message, Request, Tool, ToolCall
from hermes_provider_openai import openai, openai_responses

pytestmark = pytest.mark.live

PLUGINS = {"chat": openai, "responses": openai_responses, "messages": hermes_provider_anthropic}
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
READ = Tool("workspace_read", "Read a file.", SCHEMA, "read", run=print)
GOAL = Message("user", "# Goal\n\nRead the file notes.txt")
REQUEST = Request("small", "You read files.", [GOAL], [READ], max_tokens=80, seconds=120)


@pytest.fixture(params=PLUGINS)
def connect(request, llama, monkeypatch):
    plugin = PLUGINS[request.param]
    monkeypatch.setenv("no_proxy", "*")

    def connect(key=llama.key):
        monkeypatch.setenv("LOCAL_KEY", key)
        settings = {"base_url": llama.url, "api_key_env": "LOCAL_KEY", "body": {"temperature": 0}}
        return plugin.hermes_provider("local", plugin.hermes_settings()(**settings))

    return connect


def test_the_model_calls_a_tool_and_streams_an_answer_from_its_result(connect):
    provider = connect()
    *_, asked = provider.stream(REQUEST)
    (call,) = asked.message.calls
    assert (asked.stop, call.name) == ("done", "workspace_read")
    assert json.loads(call.arguments) == {"path": "notes.txt"}

    result = Message("tool", "1\tThe door is green.", call_id=call.id)
    *pieces, answer = provider.stream(replace(REQUEST, messages=[GOAL, asked.message, result]))
    assert len(pieces) > 1
    assert "".join(pieces) == answer.message.text
    assert "green" in answer.message.text
    assert answer.usage.input_tokens > asked.usage.input_tokens > 0
    assert answer.usage.cache_read_tokens > 0


def test_a_call_that_ran_out_of_tokens_is_cut(connect):
    *_, reply = connect().stream(replace(REQUEST, max_tokens=24))
    assert (reply.stop, reply.usage.output_tokens) == ("cut", 24)


def test_a_damaged_conversation_from_another_provider_is_accepted(connect):
    calls = (ToolCall("odd:1", "workspace_read", '{"path": '), ToolCall("", "no.such", ""))
    failure = Message("tool", "not JSON", call_id="odd:1", failed=True)
    earlier = [GOAL, Message("assistant", "Looking.", calls), failure, GOAL, Message("assistant")]
    *_, reply = connect().stream(replace(REQUEST, messages=[*earlier, GOAL], max_tokens=16))
    assert reply.usage.output_tokens > 0


def test_a_wrong_key_names_its_variable(connect):
    with pytest.raises(HermesError, match=r"answered 401.*check LOCAL_KEY"):
        list(connect("a-wrong-key").stream(REQUEST))


def test_a_prompt_past_the_context_is_an_overflow(connect, llama):
    with pytest.raises(ContextOverflow):
        list(connect().stream(replace(REQUEST, system="word " * llama.context)))
