"""A proxy or a stand-in for GitHub may leave fields out, and GitHub sets some to null."""

import pytest

NEEDED = {
    *("number", "title", "body", "labels", "name", "pull_request", "head", "ref", "sha", "items"),
    *("filename", "patch", "files", "path", "type", "content", "statuses", "context", "state"),
}


def lean(value):
    if isinstance(value, list):
        return list(map(lean, value))
    if isinstance(value, dict):
        return {key: lean(each) if key in NEEDED else None for key, each in value.items()}
    return value


@pytest.fixture
def thinned(github, pull):
    github.add("Cart is empty", labels=["bug"])
    github.push("more", "Add more")
    github.files, github.statuses = {"a": "found"}, {"ci": "failure"}
    whole = github.answer

    def answer(request):
        reply = whole(request)
        reply.body, reply.scripted = lean(reply.body), True
        return reply

    github.answer = answer


def test_every_tool_that_reads_needs_little(thinned, call):
    assert call("list_issues", search="cart") == (
        '#2 open issue "Cart is empty" by ghost; labels: "bug"'
    )
    assert call("list_issues", kind="pull").startswith("#1 open pull request")
    assert 'from "fix" at ' in call("read_issue", number=1)
    assert 'changed "src/cart.py"\n> @@' in call("read_diff", number=1)
    assert call("read_checks", number=1).endswith('failure: "ci"')
    assert call("read_commit", ref="fix").endswith("> +new")
    assert call("read_file", path="a") == "1> found"


def test_every_tool_that_writes_needs_little(thinned, call, refusal):
    assert call("comment", number=2, body="Hi") == "Commented on #2"
    assert call("label", number=1, labels=["bug"]) == 'Labels of #1 are now: "bug"'
    assert call("review", number=1, body="Hm").endswith("(commented)")
    assert call("create_issue", title="New") == "Created #3; labels: none"
    assert call("close", number=3) == "Closed #3"
    assert "give `base`" in refusal("open_pull", title="T", head="more")
    assert call("open_pull", title="T", head="more", base="main").startswith("Opened pull")


@pytest.mark.parametrize("label", ["bug", {"name": "bug"}])
def test_a_label_is_known_by_its_name_alone(github, call, label):
    github.fail("GET /issues", 200, [{"number": 1, "labels": [label]}])
    assert call("list_issues", labels=["bug"]).startswith("#1 ")


def test_a_field_that_is_needed_is_named(github, refusal):
    github.fail("GET /issues/1", 200, {"title": "T"})
    assert "no valid number" in refusal("read_issue", number=1)
