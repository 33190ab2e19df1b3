"""After a kill, a new process asks whether a write took effect."""

from datetime import timedelta

import pytest

from hermes_hookspecs import HermesError

from .fake.shapes import WEB

POSTS = {
    "create_issue": ("POST /issues", {"title": "New", "body": " Text\r\n", "labels": ["bug"]}),
    "comment": ("POST /comments", {"number": 1, "body": "Same"}),
    "review": ("POST /reviews", {"number": 1, "body": "Hm"}),
    "open_pull": ("POST /pulls", {"title": "More", "head": "more"}),
}
HELLO = {"number": 1, "body": "Hi"}


@pytest.fixture
def look_up(hermes, wire):
    others = wire()
    return lambda verb, arguments: others[verb].look_up(arguments, hermes.host().now())


@pytest.mark.parametrize("verb", POSTS)
def test_only_this_call_s_post_is_found(hermes, github, pull, tools, look_up, verb):
    route, arguments = POSTS[verb]
    github.push("more", "Add more")
    older = tools[verb].run(arguments)
    list(github.issues.values())[-1].state = "closed"
    hermes.now += timedelta(seconds=1)

    assert look_up(verb, arguments) is None  # it was killed before it sent anything
    github.fail(route, 502)
    assert not tools[verb].run(arguments).ok
    assert look_up(verb, arguments) is None  # what it sent never arrived
    url = tools[verb].run(arguments).text.split()[-1]
    assert look_up(verb, arguments).text.split()[-1] == url != older.text.split()[-1]


@pytest.mark.parametrize("hours", [-5, 5])
def test_no_clock_of_another_machine_matters(hermes, pull, wire, hours):
    since = hermes.host().now()
    hermes.now += timedelta(hours=hours)  # the machine that takes over, and is killed too
    assert wire()["comment"].look_up(HELLO, since) is None
    assert wire()["comment"].run(HELLO).ok
    assert wire()["comment"].look_up(HELLO, since).text.endswith("issuecomment-1")


def test_a_post_that_is_still_on_its_way_is_waited_for(github, pull, clock, refusal, look_up):
    github.fail("POST /comments", 0)
    refusal("comment", **HELLO)
    clock.sleep = lambda seconds: pull.comments.extend(["Hi"] * (seconds > 1))
    assert look_up("comment", HELLO).text.startswith("Commented on #1")


def test_a_post_that_may_have_been_edited_is_left_to_a_person(github, pull, call, refusal, look_up):
    github.fail("POST /comments", 502)
    refusal("comment", **HELLO)
    call("comment", number=1, body="Another job's")
    assert look_up("comment", HELLO) is None
    pull.comments.append("Hi, all")
    with pytest.raises(HermesError, match="issuecomment-2 may be it"):
        look_up("comment", HELLO)


def test_a_later_twin_without_a_note_is_left_to_a_person(hermes, pull, look_up):
    pull.comments.append("Hi")
    hermes.now -= timedelta(seconds=1)
    with pytest.raises(HermesError, match="no note"):
        look_up("comment", HELLO)


def test_a_token_that_may_not_ask_for_its_login_will_do(github, pull, call, look_up):
    github.fail("GET /user", 403)
    call("comment", **HELLO)
    assert look_up("comment", HELLO).ok


def test_labels_are_found_unless_they_were_taken_off_again(pull, call, look_up):
    wish = {"number": 1, "labels": ["bug"]}
    assert look_up("label", wish) is None
    text = call("label", **wish)
    assert look_up("label", wish).text == text
    call("label", number=1, remove=["bug"])
    with pytest.raises(HermesError, match="perhaps to undo"):
        look_up("label", wish)


def test_a_closing_is_found_unless_it_was_undone(github, pull, call, look_up):
    assert look_up("close", {"number": 1}) is None
    call("close", number=1)
    assert look_up("close", {"number": 1}).text == f"#1 is closed; {WEB}/pull/1"
    pull.state = "open"
    github.record(pull, "reopened")
    with pytest.raises(HermesError, match="reopened"):
        look_up("close", {"number": 1})


def test_the_notes_hold_no_words(hermes, call):
    call("create_issue", title="Walrus", body="Walrus", labels=["good first issue"])
    assert hermes.files_with("walrus") == hermes.files_with("good first") == []
