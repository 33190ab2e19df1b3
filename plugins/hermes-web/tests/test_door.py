import signal
import socket
import subprocess
import sys
from http.cookiejar import CookieJar
from json import loads
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from hermes_hookspecs import InvalidInput
from hermes_hookspecs.testing.contracts import CommandContract
from hermes_web.server import Server


@pytest.fixture
def plugin():
    return "command:web"


class TestContract(CommandContract):
    pass


def test_every_address_needs_the_token_or_its_cookie(site):
    stranger = site.app.test_client()
    stranger.set_cookie("hermes", "guessed")
    for rule in site.app.url_map.iter_rules():
        _, address = rule.build(dict.fromkeys(rule.arguments, "approve"))
        method = "POST" if "POST" in rule.methods else "GET"
        origin = {"Origin": "http://localhost"}
        reply = stranger.open(f"{address}?token=é", method=method, headers=origin)
        assert (reply.status_code, site.path in reply.text) == (403, False)


def test_the_token_is_traded_for_a_cookie_and_is_on_no_page(site):
    entrance, newcomer = site.office.door.entrance, site.app.test_client()
    reply = newcomer.get(f"{entrance}&status=ok")
    assert (reply.status_code, reply.location) == (303, f"{site.path}/?status=ok")
    cookie = newcomer.get_cookie("hermes", path=site.path)
    assert (cookie.http_only, cookie.same_site) == (True, "Lax")
    assert entrance.partition("=")[2] not in newcomer.get(reply.location).text + cookie.value


def test_the_cookie_alone_opens_nothing_and_does_not_tell_the_path(site):
    other = site.app.test_client()
    other.set_cookie("hermes", site.client.get_cookie("hermes", path=site.path).value)
    for address in ("/", "/memory", "/static/base.css", f"{site.path}0/"):
        reply = other.get(address)
        assert (reply.status_code, site.path in f"{reply.headers}{reply.text}") == (403, False)


@pytest.mark.parametrize(
    "name", ["example.test", "localhost.example.test", "127.0.0.1.test:80", ""]
)
def test_another_host_name_is_refused_even_with_the_token(site, name):
    reply = site.client.get(site.office.door.entrance, headers={"Host": name})
    assert (reply.status_code, site.path in reply.text) == (403, False)


def test_a_form_from_anywhere_else_is_refused(hermes, site, waiting):
    run = waiting()
    form = site.get(f"/runs/{run.id}/approval").form("approve")
    for origin in (None, "null", "http://localhost:81", "https://localhost", "http://example.test"):
        headers = {"Origin": origin} if origin else {}
        assert site.client.post(form.action, data=form.fields, headers=headers).status_code == 403
    assert site.client.get(form.action, query_string=form.fields).status_code == 405
    assert hermes.host().log.get(run.id) == run


def test_every_reply_has_the_policy(site):
    for address in (f"{site.path}/", f"{site.path}/none", f"{site.path}/static/page.js", "/"):
        with site.client.get(address) as reply:
            policy = reply.headers["Content-Security-Policy"]
            assert policy.startswith("default-src 'none'")
            assert "unsafe" not in policy
            assert reply.headers["Referrer-Policy"] == "same-origin"
    assert site.client.get(f"{site.path}/").headers["Cache-Control"] == "no-store"


def test_the_command_serves_on_loopback_until_ctrl_c_and_logs_nothing(hermes):
    command = [sys.executable, "-m", "hermes_host", "web", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            told = loads("".join(iter(server.stdout.readline, "}\n")) + "}")
            assert (told["url"].startswith("http://127.0.0.1:"), told["online"]) == (True, False)
            browser = build_opener(HTTPCookieProcessor(CookieJar()), ProxyHandler({}))
            with browser.open(told["url"], timeout=60) as reply:
                assert b"Nothing needs you" in reply.read()
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.wait(60), len(server.stderr.readlines())) == (0, 1)
    assert list(hermes.home.iterdir()) == []


def test_a_port_that_is_taken_is_named(hermes):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InvalidInput, match=f"port {port}: Address already in use; try"):
            Server(hermes.host, port=port)
