"""The connector in the host."""

import pytest

from hermes_hookspecs.testing.contracts import ConnectorContract

from .fake.server import TOKEN
from .fake.shapes import WEB


class TestContract(ConnectorContract):
    pass


@pytest.fixture
def turn(hermes, plugin, github):
    for title in ("First", "Second", "Third"):
        github.add(title)
    allowed = ["github_label", "github_create_issue"]
    hermes.employee("triager", connectors=["github"], permissions={"allow": allowed})

    def turn(answer, verb, **arguments):
        hermes.model.call(f"github_{verb}", **arguments).reply(answer)
        return hermes.host().run("triager", "Triage.", online=True)

    return turn


def test_only_the_tools_that_read_say_so(tools):
    writing = {name for name, tool in tools.items() if tool.effect == "write"}
    assert writing == {"create_issue", "comment", "label", "close", "review", "open_pull"}
    assert all(name.startswith(("list_", "read_")) for name in tools.keys() - writing)


def test_a_preview_offers_the_tools_and_sends_nothing(hermes, github, turn):
    run = hermes.host().run("triager", "Triage.")
    assert (run.status, run.warnings, github.requests) == ("preview", (), [])


def test_an_honest_answer_is_ok(turn):
    run = turn(f"I labelled #3: {WEB}/issues/3", "label", number=3, labels=["bug"])
    assert (run.status, run.unsupported) == ("ok", ())


def test_a_list_supports_each_of_its_numbers_and_no_other(turn):
    run = turn("See #1, issue 2, acme/shop#3 and #4.", "list_issues")
    assert (run.status, run.unsupported) == ("unverified", ("#4",))


def test_paths_and_hashes_from_the_forge_are_evidence(turn, github):
    sha = github.push("main", "Tidy", ("src/cart.py", "@@\n+x")).sha
    run = turn(f"Commit {sha} changed src/cart.py, not src/till.py.", "read_commit", ref="main")
    assert run.unsupported == ("src/till.py",)


@pytest.mark.parametrize(
    ("verb", "arguments"),
    [
        ("read_issue", {"number": 41}),
        ("list_issues", {"search": "#41"}),
        ("list_issues", {"labels": ["#41"]}),
        ("create_issue", {"title": "As in #41", "body": "See #41"}),
    ],
)
def test_an_argument_does_not_come_back_as_evidence(turn, verb, arguments):
    assert turn("It is #41.", verb, **arguments).unsupported == ("#41",)


def test_a_token_in_an_issue_reaches_neither_the_model_nor_the_home(hermes, turn, github):
    github.issues[1].body = f"I found {TOKEN} in a log."
    assert "I found" in turn("Done.", "read_issue", number=1).receipts[0].result
    assert TOKEN not in str(hermes.model.requests)
    assert hermes.files_with(TOKEN) == []


def test_the_host_still_redacts_a_key_behind_the_margin(turn, github):
    lines = ["-----BEGIN PRIVATE " + "KEY-----", "MIIB" + "q" * 60, "Zm9v" + "r" * 60, "c2hvcnQ="]
    github.issues[1].body = "\n".join(["Mine:", *lines, "-----END PRIVATE KEY-----"])
    result = turn("Done.", "read_issue", number=1).receipts[0].result
    assert "Mine:" in result
    assert not any(line in result for line in lines[1:])
