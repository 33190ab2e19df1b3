import socket
import threading
import time
from contextlib import contextmanager
from email.utils import formatdate

import pytest

from hermes_hookspecs import BrokenStream, HermesError
from hermes_hookspecs.support.http import Client, Complaint, HttpError
from hermes_hookspecs.testing.model import ScriptedModel

AT_ONCE = {"retry-after-ms": "0"}
KEY = "a-made-up-key-for-tests"


def post(model, client=None, seconds=10, **options):
    url = f"{model.url}/messages"
    with (client or Client({})).open("POST", url, {}, seconds=seconds, **options) as response:
        return b"".join(response.chunks())


@contextmanager
def server_that_sends(raw):
    """Answer one request with these bytes, and keep the connection open unless there are none."""
    done = threading.Event()

    def serve():
        with listener.accept()[0] as connection:
            connection.recv(65_536)
            connection.sendall(raw)
            done.wait(10 if raw else 0)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            done.set()
            thread.join(10)


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503, 529])
def test_a_transient_status_is_retried_twice(model, status):
    for _ in range(4):
        model.fail(status, headers=AT_ONCE)
    with pytest.raises(HttpError) as raised:
        post(model)
    assert (raised.value.status, len(model.requests)) == (status, 3)


@pytest.mark.parametrize(
    "failure",
    [
        {"status": 400},
        {"status": 403},
        {"status": 429, "code": "insufficient_quota"},
        {"status": 500, "headers": {"x-should-retry": "false"}},
    ],
)
def test_a_lasting_failure_is_not_retried(model, failure):
    model.fail(message="no", **failure).reply("never")
    with pytest.raises(HttpError, match=f"answered {failure['status']}: no"):
        post(model)


def test_the_server_may_ask_for_a_retry_of_any_status(model):
    model.fail(400, headers={"x-should-retry": "true", **AT_ONCE}).reply("hi")
    assert b"message_stop" in post(model)


def test_a_request_that_must_not_repeat_is_sent_once(model):
    model.fail(500, headers=AT_ONCE).reply("never")
    with pytest.raises(HttpError, match="500"):
        post(model, retries=0)


@pytest.mark.parametrize(
    ("headers", "least"),
    [
        ({"retry-after-ms": "100", "retry-after": "3600"}, 0.1),
        ({"retry-after": "0.1"}, 0.1),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "nan"}, 0.375),
    ],
)
def test_a_retry_waits_as_asked_or_backs_off(model, headers, least):
    model.fail(429, headers=headers).reply("hi")
    started = time.monotonic()
    assert b"message_stop" in post(model)
    assert time.monotonic() - started >= least


@pytest.mark.parametrize("as_date", [False, True])
def test_a_wait_past_the_deadline_is_reported_instead(model, as_date):
    wait = formatdate(time.time() + 30, usegmt=True) if as_date else "30"
    model.fail(429, headers={"retry-after": wait})
    with pytest.raises(HttpError, match=r"try again in (2\d|30) s"):
        post(model, seconds=10)


def test_netrc_does_not_replace_the_key(model, tmp_path):
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login me password other\n")
    post(model.reply("hi"), Client({"authorization": f"Bearer {KEY}"}))
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_request_to_this_machine_passes_the_proxy_by(model, monkeypatch):
    with ScriptedModel() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert b"message_stop" in post(model.reply("hi"))
        assert proxy.connections == 0


def test_an_error_carries_the_headers_of_its_answer(model):
    model.fail(403, headers={"X-RateLimit-Remaining": "0"})
    with pytest.raises(HttpError) as raised:
        post(model)
    assert raised.value.headers["x-ratelimit-remaining"] == "0"


def test_a_header_that_cannot_be_sent_is_not_quoted(model):
    with pytest.raises(HermesError, match="stray character") as raised:
        post(model, Client({"authorization": f"Bearer {KEY}\nmore"}))
    assert KEY not in str(raised.value)


def test_a_key_is_hidden_before_a_long_message_is_cut():
    assert "a-made" not in Client({}, KEY).quote("x" * 490 + KEY)


def test_a_short_key_does_not_blot_out_words():
    assert Client({}, "x").quote("context: bad key x") == "context: bad key [key]"


def test_a_close_delimited_body_arrives_as_it_is_sent_and_meets_the_deadline():
    with (
        server_that_sends(b"HTTP/1.0 200 OK\r\n\r\nfirst") as url,
        Client({}).open("GET", url, seconds=0.5) as response,
    ):
        chunks = response.chunks()
        assert next(chunks) == b"first"
        with pytest.raises(BrokenStream, match="in time"):
            list(chunks)


def test_a_body_left_open_does_not_hold_up_a_reader_who_is_done():
    started = time.monotonic()
    with (
        server_that_sends(b"HTTP/1.0 200 OK\r\n\r\nall") as url,
        Client({}).open("GET", url, seconds=float("inf")) as response,
    ):
        assert next(response.chunks()) == b"all"
    assert time.monotonic() - started < 5


def test_a_connection_closed_without_an_answer_may_have_been_charged():
    with (
        server_that_sends(b"") as url,
        pytest.raises(BrokenStream, match="without an answer"),
        Client({}).open("GET", url, seconds=10),
    ):
        pass


def test_an_error_that_is_not_json_is_shown_on_one_line():
    with (
        server_that_sends(b"HTTP/1.1 403 No\r\ncontent-length: 8\r\n\r\nGo\n away") as url,
        pytest.raises(HttpError, match="answered 403: Go away"),
        Client({}).open("GET", url, seconds=10),
    ):
        pass


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "why"}},
        {"error": "why"},
        {"object": "error", "message": "why"},
        {"detail": "why"},
        {"error": {"message": "Provider returned error", "metadata": {"raw": "why"}}},
        {"message": "Validation Failed", "errors": [{"field": "why", "code": "invalid"}]},
        ["why"],
    ],
)
def test_the_reason_is_found_in_each_shape_of_error(body):
    assert "why" in Complaint.of(body).message
