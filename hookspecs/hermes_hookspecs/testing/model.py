"""A model that says what a test tells it to, over real HTTP on the loopback address."""

import json
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message as Headers
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Self

from hermes_hookspecs import Stop, ToolCall

from .wire import PROTOCOLS, Event, Speech, encode, error_body


@dataclass(frozen=True)
class Received:
    """A request, as the server got it."""

    path: str
    headers: Headers  # looked up in any case
    body: dict[str, Any]


class ScriptedModel:
    """Answers each request with the script's next step, in the protocol that its path names.

        with ScriptedModel() as model:
            model.call("workspace_read", path="notes.txt").reply("It says hello.")
            ...  # give model.url to a provider as its base_url

    With `cycle`, the script starts again when it ends.
    """

    def __init__(self, cycle: bool = False) -> None:
        self.requests: list[Received] = []
        self._cycle = cycle
        self._script: list[Callable[[_Handler], None]] = []
        self._position = 0
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._server = _Server(self._answer)
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.stop()

    @property
    def url(self) -> str:
        """The address to use as a provider's `base_url`."""
        return f"http://127.0.0.1:{self._server.server_address[1]}/v1"

    @property
    def connections(self) -> int:
        """How many connections clients have opened."""
        return len(self._server.clients)

    def reply(
        self,
        text: str = "",
        *,
        calls: Sequence[tuple[str, Mapping[str, Any] | str]] = (),
        stop: Stop = "done",
        usage: tuple[int, int] | None = (100, 20),
        thinking: str = "",
        broken: bool = False,
        error: str = "",
        delay: float = 0.0,
        drip: float = 0.0,
    ) -> Self:
        """Add a streamed reply.

        `calls` are tools with their arguments; a string goes out as it is, valid JSON or not.
        `usage` is input and output tokens, or None to report none. Only the messages protocol can
        say `paused`; the others say `done`. Midway, `broken` closes the connection and `error`
        sends an error event with that code, such as "overloaded_error". `delay` is the seconds
        before the answer, and `drip` the seconds between its events.
        """

        def step(handler: _Handler) -> None:
            made = [
                ToolCall(f"call_{handler.number}_{index}", name, _as_text(arguments))
                for index, (name, arguments) in enumerate(calls)
            ]
            protocol = PROTOCOLS[handler.path]
            content, ending = protocol.events(Speech(text, made, stop, usage, thinking))
            if broken or error:
                content = content[: (len(content) + 1) // 2]
                ending = [protocol.error(error)] if error else []
            handler.stream([*content, *ending], delay=delay, drip=drip, finish=not broken)

        return self._add(step)

    def call(self, tool: str, /, **arguments: Any) -> Self:
        """Add a reply that only calls one tool."""
        return self.reply(calls=[(tool, arguments)])

    def events(self, *events: Event) -> Self:
        """Add a stream of exactly these events. A string is an event's data as it is."""
        return self._add(lambda handler: handler.stream(events))

    def fail(
        self,
        status: int,
        message: str = "",
        *,
        code: str = "",
        headers: Mapping[str, str] | None = None,
    ) -> Self:
        """Add an HTTP error. With the header `retry-after-ms: 0`, a retry does not wait."""
        return self._add(lambda handler: handler.fail(status, message, code, headers or {}))

    def _add(self, step: Callable[[_Handler], None]) -> Self:
        self._script.append(step)
        return self

    def _answer(self, handler: _Handler, body: dict[str, Any]) -> None:
        with self._lock:
            self.requests.append(Received(handler.path, handler.headers, body))
            handler.number = len(self.requests)
            step = self._next_step() if handler.path in PROTOCOLS else _unknown_path
        step(handler)

    def _next_step(self) -> Callable[[_Handler], None]:
        if self._cycle and self._position == len(self._script):
            self._position = 0
        if self._position == len(self._script):
            return lambda handler: handler.fail(400, "the script is exhausted", "", {})
        self._position += 1
        return self._script[self._position - 1]


def _unknown_path(handler: _Handler) -> None:
    handler.fail(404, f"the scripted model serves only {', '.join(PROTOCOLS)}", "", {})


def _as_text(arguments: Mapping[str, Any] | str) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


class _Server(ThreadingTCPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[_Handler, dict[str, Any]], None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.clients: list[socket.socket] = []
        self.stopping = threading.Event()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        # `serve_forever` polls, which would add its interval to every test.
        while True:
            client, address = self.get_request()
            if self.stopping.is_set():
                client.close()
                return
            self.clients.append(client)
            self.process_request(client, address)

    def stop(self) -> None:
        self.stopping.set()
        socket.create_connection(self.socket.getsockname()).close()  # wakes the listener
        self._listener.join()
        for client in self.clients:
            with suppress(OSError):  # already closed
                client.shutdown(socket.SHUT_RDWR)
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server
    number: int  # of this request, from 1

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client may leave at any moment
            super().handle()

    def do_POST(self) -> None:
        self.server.answer(self, json.loads(self.rfile.read(int(self.headers["content-length"]))))

    def stream(
        self, events: Sequence[Event], delay: float = 0.0, drip: float = 0.0, finish: bool = True
    ) -> None:
        self.server.stopping.wait(delay)
        self._begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in map(encode, events):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))
            self.server.stopping.wait(drip)
        if finish:
            self.wfile.write(b"0\r\n\r\n")
        else:
            self.close_connection = True

    def fail(self, status: int, message: str, code: str, headers: Mapping[str, str]) -> None:
        body = json.dumps(error_body(code, message or f"scripted failure {status}")).encode()
        usual = {"content-type": "application/json", "content-length": str(len(body))}
        self._begin(status, {**usual, **headers})
        self.wfile.write(body)

    def _begin(self, status: int, headers: Mapping[str, str]) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
