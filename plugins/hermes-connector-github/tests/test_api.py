"""Rate limits, redirects and errors."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from .fake.server import TOKEN, Server

LABELS = "GET /labels"


@pytest.fixture
def elsewhere():
    with Server() as server:
        yield server
    assert server.requests == []


@pytest.mark.parametrize(
    ("status", "message", "headers", "seconds"),
    [
        (429, "", {"retry-after": 7}, 7),
        (403, "", {"retry-after": 7, "x-ratelimit-remaining": 0, "x-ratelimit-reset": 10**7}, 7),
        (403, "", {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1_000_020}, 21),
        (403, "A secondary rate limit", {"x-ratelimit-remaining": 9}, 60),
        (503, "", {}, 0.5),
        (0, "", {}, 0.5),
    ],
)
def test_a_read_waits_and_tries_again(github, call, clock, status, message, headers, seconds):
    github.fail(LABELS, status, {"message": message}, headers)
    assert '"bug"' in call("list_labels")
    assert clock.sleeps == [seconds]


def test_a_long_limit_is_reported_and_nothing_more_is_sent(github, refusal, call, clock):
    github.fail(LABELS, 403, headers={"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1_001_799})
    assert "try again in 1800 s" in refusal("list_labels")
    assert "try again in 1800 s" in refusal("list_issues")
    assert (len(github.requests), clock.sleeps) == (2, [])
    clock.sleep(1800)
    assert call("list_issues") == "[none found]"


def test_backing_off_ends_at_the_bound(github, refusal, clock):
    github.fail(LABELS, 429, times=9)
    assert "try again in 120 s" in refusal("list_labels")
    assert clock.sleeps == [60]


def test_a_read_that_keeps_failing_gives_up(github, refusal, clock):
    github.fail(LABELS, 500, times=9)
    assert "answered 500: It went wrong" in refusal("list_labels")
    assert clock.sleeps == [0.5, 1]


def test_a_write_that_a_limit_refused_is_sent_again(github, pull, call):
    github.fail("POST /comments", 403, headers={"retry-after": 2})
    call("comment", number=1, body="Hi")
    assert pull.comments == ["Hi"]


def test_writes_go_a_second_apart_even_from_threads(pull, call, clock):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda body: call("comment", number=1, body=body), "abc"))
    assert (sorted(pull.comments), clock.sleeps) == (["a", "b", "c"], [1, 1])


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_names_the_variable_and_never_the_token(github, refusal, clock, status):
    github.fail(LABELS, status, {"message": f"No: {TOKEN}"})
    text = refusal("list_labels")
    assert "GITHUB_TOKEN" in text
    assert (TOKEN in text, clock.sleeps) == (False, [])


def test_a_repository_that_is_not_found_says_what_to_check(wire):
    assert "check repository" in wire("acme/absent")["list_labels"].run({}).text


def test_a_server_that_is_no_forge_says_what_to_check(github, refusal):
    github.fail("GET /shop", 200, "<html>")
    assert "check base_url" in refusal("list_labels")


def test_a_renamed_repository_is_written_to_under_its_new_name(github, pull, wire):
    github.fail("GET /acme/old", 301, headers={"location": f"{github.url}/repositories/7"})
    assert wire("acme/old")["comment"].run({"number": 1, "body": "Hi"}).ok
    assert [each.path for each in github.writes] == ["/repos/acme/shop/issues/1/comments"]


@pytest.mark.parametrize("route", ["GET /issues/1", "POST /comments"])
def test_an_issue_that_was_transferred_is_not_followed(github, pull, refusal, route):
    github.fail(route, 301, headers={"location": f"{github.url}/repositories/8/issues/5"})
    assert "moved out of this repository" in refusal("comment", number=1, body="Hi")
    assert github.requests[-1].reply.status == 301


def test_a_redirect_takes_the_token_to_no_other_host(github, elsewhere, refusal):
    github.fail("GET /shop", 301, headers={"location": f"{elsewhere.url}/repositories/7"})
    assert "redirects elsewhere" in refusal("list_labels")


@pytest.mark.parametrize(
    "link",
    [
        "{elsewhere}/repos/acme/shop/labels",
        "{here}/repositories/8/labels",
        "{here}/repos/acme/shop/../other/labels",
    ],
)
def test_a_link_leads_only_to_the_same_listing(github, elsewhere, refusal, link):
    link = link.format(here=github.url, elsewhere=elsewhere.url)
    github.fail(LABELS, 200, [{"id": 1, "name": "a"}], {"link": f'<{link}?page=2>; rel="next"'})
    assert "not part of this listing" in refusal("list_labels")
    assert len(github.requests) == 2


def test_endless_pages_end(github, refusal):
    github.fail(LABELS, 200, [{"id": 1, "name": "a"}], {"link": '<?page=2>; rel="next"'}, times=50)
    assert "over 40 pages" in refusal("list_labels")


def test_neither_a_proxy_nor_netrc_comes_between(hermes, github, elsewhere, call, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", elsewhere.url)
    hermes.write(hermes.user_home / ".netrc", "machine 127.0.0.1 login me password other\n")
    assert '"bug"' in call("list_labels")
    assert {each.headers["x-github-api-version"] for each in github.requests} == {"2022-11-28"}
