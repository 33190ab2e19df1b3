"""A provider that streams over HTTP: all of it but the protocol's own field names."""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from hermes_hookspecs import (
    BrokenStream,
    ContextOverflow,
    HermesError,
    Reply,
    Request,
    ToolCall,
    Unreachable,
)

from . import sse
from .endpoint import LIMIT_FIELDS, Endpoint
from .history import mended
from .http import Client, Complaint, HttpError, Response, is_transient
from .text import well_formed

Json = dict[str, Any]

_TOO_LONG = (
    r"context_length_exceeded|exceeds? the context window"  # OpenAI
    r"|prompt is too long|exceed context limit|request_too_large"  # Anthropic
    r"|exceed_context_size|context size has been exceeded"  # llama.cpp
    r"|maximum context length|maximum model length|context length is only"  # vLLM, OpenRouter
    r"|exceeds the maximum allowed input length"  # OpenRouter
)
_TRANSIENT = r"overloaded|server_error|api_error|rate_limit|timeout|unavailable"


@dataclass(frozen=True)
class Dialect:
    """One protocol."""

    path: str
    headers: Callable[[str], dict[str, str]]  # from the key, which may be empty
    body: Callable[[Request], Json]  # gets a mended conversation
    # Yields text, then a `Reply` if the events hold a whole one. It may index events freely:
    # whatever a wrong shape raises is reported as a malformed event.
    read: Callable[[Iterator[Json]], Iterator[str | Reply]]


class StreamingProvider:
    """Speaks a dialect to an endpoint."""

    def __init__(self, endpoint: Endpoint, dialect: Dialect) -> None:
        self.base_url = endpoint.base_url
        self.context = endpoint.context
        self._endpoint = endpoint
        self._dialect = dialect
        self._url = endpoint.base_url + dialect.path
        self._client = Client(dialect.headers(endpoint.key), endpoint.key)

    def stream(self, request: Request) -> Iterator[str | Reply]:
        """Yield the answer's text as it arrives, then one `Reply`."""
        body = self._body(request)
        try:
            with self._client.open("POST", self._url, body, seconds=request.seconds) as response:
                for item in self._read(response):
                    if isinstance(item, Reply):
                        break
                    if item:
                        yield well_formed(item)
                else:
                    raise BrokenStream(f"the reply from {self._url} ended before it was whole")
        except Unreachable as error:
            fix = f"start the server, or check the network and {self._endpoint.base_url_source}"
            raise Unreachable(f"{error}; {fix}") from None
        except HttpError as error:
            raise self._explained(error) from None
        yield _finished(item, [body[name] for name in LIMIT_FIELDS if name in body])

    def _body(self, request: Request) -> Json:
        extra = dict(self._endpoint.body)
        # The settings may lower the host's limit, and never raise it: the budget rests on it.
        named = [name for name in LIMIT_FIELDS if name in extra]
        limit = min([request.max_tokens, *(extra[name] for name in named)])
        body = self._dialect.body(
            replace(request, messages=mended(request.messages), max_tokens=limit)
        )
        if named:
            body = {name: value for name, value in body.items() if name not in LIMIT_FIELDS}
        return body | extra | dict.fromkeys(named, limit)

    def _read(self, response: Response) -> Iterator[str | Reply]:
        if re.match(r"text/html|application/json", response.headers.get("content-type", "")):
            words = self._client.quote(response.complaint().message)
            fix = f"check {self._endpoint.base_url_source}"
            raise HermesError(f"{self._url} sent no event stream ({words}); {fix}")
        try:
            yield from self._dialect.read(self._events(response))
        except LookupError, TypeError, ValueError, AttributeError, RecursionError:
            fix = f"check that [providers.{self._endpoint.name}] has the right kind"
            raise HermesError(f"{self._url} sent a malformed event; {fix}") from None

    def _events(self, response: Response) -> Iterator[Json]:
        for data in filter(str.strip, sse.events(response.chunks())):
            if data.strip() == "[DONE]":
                return
            event = json.loads(data, parse_constant=lambda _: None)  # NaN could not be sent back
            subject = event["response"] if event.get("type") == "response.failed" else event
            if subject.get("error") or event.get("type") in ("error", "response.failed"):
                raise self._failure_in_stream(Complaint.of(subject))
            yield event

    def _failure_in_stream(self, complaint: Complaint) -> HermesError:
        codes = f" ({', '.join(dict.fromkeys(complaint.codes))})" if complaint.codes else ""
        text = f"{self._url} failed in mid-reply: {self._client.quote(complaint.message + codes)}"
        if _says_too_long(complaint):
            return ContextOverflow(text)
        transient = not complaint.codes or any(
            is_transient(int(code)) if code.isdecimal() else re.search(_TRANSIENT, code)
            for code in complaint.codes
        )
        return BrokenStream(text) if transient else HermesError(text)

    def _explained(self, error: HttpError) -> HermesError:
        endpoint = self._endpoint
        if error.status == 401:
            setting = endpoint.key_env or f"api_key_env under [providers.{endpoint.name}]"
            return HermesError(f"{error}; {'check' if endpoint.key else 'set'} {setting}")
        if error.status == 413 or _says_too_long(error.complaint):
            return ContextOverflow(str(error))
        if error.status == 404:
            return HermesError(f"{error}; check the model's name and {endpoint.base_url_source}")
        if error.status < 400:
            return HermesError(f"{error}; correct {endpoint.base_url_source}")
        return HermesError(str(error))


def text_of(value: object) -> str:
    """Check a field of an event that holds text or nothing."""
    if not isinstance(value, str | None):
        raise TypeError("not text")
    return value or ""


def count_of(fields: Json | None, name: str) -> int:
    """Check a field of an event that holds a count or nothing."""
    value = (fields or {}).get(name) or 0
    if type(value) is not int or not 0 <= value < 2**40:
        raise TypeError("not a count")
    return value


def _says_too_long(complaint: Complaint) -> bool:
    return bool(re.search(_TOO_LONG, " ".join([*complaint.codes, complaint.message]).lower()))


def _finished(reply: Reply, limits: list[int]) -> Reply:
    stop = reply.stop
    if stop == "done" and reply.usage and reply.usage.output_tokens in limits:
        stop = "cut"  # llama.cpp's responses protocol calls a truncated reply complete
    calls = tuple(
        ToolCall(
            well_formed(call.id) or f"call_{os.urandom(8).hex()}",
            well_formed(call.name),
            well_formed(call.arguments) or ("{}" if stop == "done" else ""),
        )
        for call in reply.message.calls
    )
    # Half a thinking block has no signature, and would be refused if it were sent back.
    native = reply.message.native if stop in ("done", "paused") else None
    text = well_formed(reply.message.text)
    return Reply(replace(reply.message, text=text, calls=calls, native=native), stop, reply.usage)
