"""Servers at an address, all on loopback."""

import json
import runpy
import socket
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread

import pytest

from hermes_hookspecs import HermesError

TOKEN = "t0ken-of-the-test"
reply_to = runpy.run_path(str(Path(__file__).with_name("small_server.py")))["reply_to"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.heard.append(self.headers)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with suppress(OSError):
            self.server.respond(self, request)

    def begin(self, status, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def behave(self, request):
        self.begin(200 if "id" in request else 202)
        if "id" in request:
            self.wfile.write(json.dumps(reply_to(request)).encode())

    def flood(self, request):
        self.begin(200)
        while True:
            self.wfile.write(b" " * 1_000_000)

    def log_message(self, *parts):
        pass


@pytest.fixture
def serve(hermes, monkeypatch):
    monkeypatch.setenv("SMALL", TOKEN)

    def serve(respond=Handler.behave):
        server = hermes.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.respond, server.heard = respond, []
        server.url = f"http://127.0.0.1:{server.server_port}/mcp"
        Thread(target=server.serve_forever, args=(0.01,)).start()
        hermes.callback(server.shutdown)
        return server

    return serve


def test_keys_go_to_the_server_and_past_any_proxy(serve, connect, monkeypatch):
    server, proxy = serve(), serve()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    with connect(url=server.url, token_env="SMALL", headers_env={"X-Key": "SMALL"}) as tools:
        assert tools["look"].run({"at": "x"}).text == "look was called"
    sent = {(headers["Authorization"], headers["X-Key"]) for headers in server.heard}
    assert (sent, proxy.heard) == ({(f"Bearer {TOKEN}", TOKEN)}, [])


def test_a_redirect_to_another_origin_is_not_followed(serve, why_unwired, capfd):
    other = serve()
    server = serve(lambda handler, request: handler.begin(307, Location=other.url))
    assert "not followed" in why_unwired(url=server.url, token_env="SMALL")
    assert (other.heard, capfd.readouterr().err) == ([], "")


@pytest.mark.parametrize(
    ("respond", "reason"),
    [
        (lambda handler, request: handler.begin(401), "HTTP 401; check token_env"),
        (lambda handler, request: handler.begin(200, **{"Content-Encoding": "gzip"}), "compressed"),
        (lambda handler, request: None, "disconnected"),
        (Handler.flood, "sent too much"),
    ],
)
def test_a_server_that_fails_is_unwired_with_the_reason(serve, why_unwired, respond, reason):
    assert reason in why_unwired(url=serve(respond).url)


def test_a_server_that_hangs_is_unwired(serve, why_unwired):
    over = Event()
    server = serve(lambda handler, request: over.wait(60))
    assert "start_seconds" in why_unwired(url=server.url, start_seconds=0.2)
    over.set()


def test_a_lost_connection_fails_one_call_which_is_not_sent_again(serve, connect):
    server = serve()
    with connect(url=server.url) as tools:
        server.respond, server.heard = (lambda handler, request: None), []
        with pytest.raises(HermesError, match="disconnected"):
            tools["look"].run({"at": "x"})
        assert len(server.heard) == 1
        server.respond = Handler.behave
        assert tools["look"].run({"at": "x"}).ok


@contextmanager
def official_server():
    import uvicorn
    from mcp.server import MCPServer

    server = MCPServer("sums", log_level="CRITICAL")

    @server.tool()
    def add(a: int, b: int) -> int:
        return a + b

    web = uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=web.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        thread.start()
        try:
            yield url
        finally:
            web.should_exit = True
            thread.join()


def test_the_official_server_works(connect):
    with official_server() as url, connect(url=url) as tools:
        assert tools["add"].run({"a": 1, "b": 2}).text == "3"
