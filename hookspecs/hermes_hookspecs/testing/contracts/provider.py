"""The contract of a provider. The fixture must give it a service that answers any request."""

from dataclasses import replace

import pytest

from hermes_hookspecs import Message, Provider, Reply, Request, Tool, ToolCall, ToolResult

from ..kit import Kit
from .common import ODD_TEXT, PluginContract

_GREETING = Request("model", "Be brief.", (Message("user", ODD_TEXT),), (), 256, 30)


class ProviderContract(PluginContract):
    @pytest.fixture
    def provider(self, hermes: Kit, plugin: str) -> Provider:
        provider: Provider = hermes.host().plugins.supply(plugin)
        return provider

    def test_the_stream_is_the_text_and_then_one_reply(self, provider: Provider) -> None:
        *pieces, reply = provider.stream(_GREETING)
        assert isinstance(reply, Reply)
        assert [piece for piece in pieces if not isinstance(piece, str)] == []
        assert "".join(map(str, pieces)) == reply.message.text
        assert (reply.message.role, reply.stop) == ("assistant", "done")

    def test_unknown_usage_is_none_and_never_zero(self, provider: Provider) -> None:
        *_, reply = provider.stream(_GREETING)
        assert isinstance(reply, Reply)
        if usage := reply.usage:
            assert usage.input_tokens > 0
            assert usage.input_tokens >= usage.cache_read_tokens + usage.cache_write_tokens

    def test_it_continues_a_conversation_that_another_began(self, provider: Provider) -> None:
        """After `--resume`, no message has its native form."""
        tool = Tool("files_read", "Read.", {"type": "object"}, "read", lambda _: ToolResult(""))
        calls = (ToolCall("call.1", tool.name, "{}"), ToolCall("call.2", tool.name, '{"cut'))
        history = (
            Message("user", "Read them."),
            Message("assistant", "", calls),
            Message("tool", ODD_TEXT, call_id="call.1"),
            Message("tool", "failed: not run", call_id="call.2", failed=True),
            Message("user", "Go on."),
        )
        *_, reply = provider.stream(replace(_GREETING, messages=history, tools=(tool,)))
        assert isinstance(reply, Reply)
