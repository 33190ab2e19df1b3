"""Providers: a model's streamed reply, whatever the protocol."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

from .connectors import Tool

# done: it answered or called tools. cut: it ran out of tokens. paused: send it back to go on.
# refused: the model or a filter declined. Tools run only after `done`.
Stop = Literal["done", "cut", "paused", "refused"]


@dataclass(frozen=True)
class ToolCall:
    """A model's wish to run a tool."""

    id: str
    name: str
    arguments: str  # JSON as the model wrote it, so it may be invalid


@dataclass(frozen=True)
class Message:
    """One message of a conversation. A `tool` message answers the call `call_id`."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    failed: bool = False
    # The provider's own form of its reply, such as signed thinking, as JSON values. The host hands
    # it back while the conversation before it is unchanged, and stores it only while a run waits.
    native: Any = None


@dataclass(frozen=True)
class Usage:
    """Tokens spent. The host adds the price."""

    input_tokens: int = 0  # all input, cached or not
    output_tokens: int = 0  # reasoning included
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    usd: float | None = None  # None: the price is unknown
    estimated: bool = False  # some tokens were counted by the host, not by the provider


@dataclass(frozen=True)
class Request:
    """One question to a model."""

    model: str
    system: str
    messages: Sequence[Message]
    tools: Sequence[Tool]
    max_tokens: int
    seconds: float  # give up after this long, retries included


@dataclass(frozen=True)
class Reply:
    """A model's whole reply."""

    message: Message
    stop: Stop = "done"
    usage: Usage | None = None  # None: the service did not say


@runtime_checkable
class Provider(Protocol):
    """A service that runs models.

    One that cuts a long prompt in silence also has `context`: the tokens that it surely holds.
    """

    @property
    def base_url(self) -> str:
        """Where requests go. The host looks prices up by it."""

    def stream(self, request: Request) -> Iterator[str | Reply]:
        """Yield the answer's text as it arrives, then one `Reply`.

        Raise `Unreachable`, `ContextOverflow` or `BrokenStream` where they fit, since the host can
        recover from those, and `HermesError` otherwise. No message may hold a key.
        """
