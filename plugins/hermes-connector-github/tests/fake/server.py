"""The HTTP side: tokens, paging, a record of the traffic, and mishaps on request."""

import json
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

TOKEN = "made-up-token-0123456789"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: object
    reply: object = None


@dataclass
class Reply:
    status: int  # 0 hangs up
    body: object
    headers: dict = field(default_factory=dict)
    scripted: bool = False


class Refusal(Exception):
    def __init__(self, status, message, **more):
        self.reply = Reply(status, {"message": message, "documentation_url": "", **more})


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.mishaps = []
        self.now = datetime(2030, 1, 1, 9, tzinfo=UTC)
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def writes(self):
        return [each for each in self.requests if each.method != "GET"]

    def fail(self, route, status, body=None, headers=None, *, times=1, done=False):
        """Answer "METHOD …ending" so instead. With `done`, the request is carried out first."""
        reply = Reply(status, body or {"message": "It went wrong"}, headers or {}, scripted=True)
        self.mishaps += [(*route.split(), reply, done)] * times

    def answer(self, request):
        for mishap in self.mishaps:
            method, ending, reply, done = mishap
            if request.method == method and request.path.endswith(ending):
                self.mishaps.remove(mishap)
                if done:
                    self.route(request)
                return reply
        try:
            if request.headers.get("authorization") != f"Bearer {TOKEN}":
                raise Refusal(401, "Bad credentials")
            return _conditional(request, self.route(request))
        except Refusal as refusal:
            return refusal.reply

    def route(self, request):
        raise Refusal(404, "Not Found")

    def page(self, request, items, path, wrap=list):
        size = min(int(request.query.get("per_page", 30)), 100)
        number = int(request.query.get("page", 1))
        reply = Reply(200, wrap(items[(number - 1) * size : number * size]))
        if len(items) > number * size:
            first, after = (urlencode(request.query | {"page": n}) for n in (1, number + 1))
            address = f"{self.url}{path}"
            reply.headers["link"] = (
                f'<{address}?{first}>; rel="first", <{address}?{after}>; rel="next"'
            )
        return reply


def _conditional(request, reply):
    etag = f'W/"{sha1(repr((request.query, reply.body)).encode()).hexdigest()}"'
    if request.headers.get("if-none-match") == etag:
        # GitHub's guide gives this answer for most reads; its description, for only a few.
        return Reply(304, None, {"etag": etag}, scripted=True)
    reply.headers["etag"] = etag
    return reply


class Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(self.rfile.read(int(headers.get("content-length", 0))) or "null")
        request = Request(self.command, path, dict(parse_qsl(query)), headers, body)
        self.server.requests.append(request)
        reply = request.reply = self.server.answer(request)
        if reply.status:
            data = b"" if reply.status == 304 else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in {"content-length": len(data), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_request

    def date_time_string(self, timestamp=None):
        return super().date_time_string(self.server.now.timestamp())

    def log_message(self, *arguments):
        pass
