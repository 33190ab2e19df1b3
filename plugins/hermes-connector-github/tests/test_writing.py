import pytest

from hermes_hookspecs import HermesError

from .fake.shapes import WEB

# Each works on the pull request #1 and the branch "more".
WRITES = {
    "create_issue": ("POST /issues", {"title": "New", "body": "Text"}),
    "comment": ("POST /comments", {"number": 1, "body": "Same"}),
    "label": ("POST /labels", {"number": 1, "labels": ["bug"]}),
    "close": ("PATCH /issues/1", {"number": 1}),
    "review": ("POST /reviews", {"number": 1, "body": "Hm"}),
    "open_pull": ("POST /pulls", {"title": "More", "head": "more"}),
}


@pytest.fixture(params=WRITES)
def write(request, github, pull):
    github.push("more", "Add more")
    github.add("New", body="Text")  # older twins, which must not be taken for the new post
    pull.comments.append("Same")
    return request.param, *WRITES[request.param]


def test_an_issue_is_created_with_its_labels(github, call):
    text = call("create_issue", title="Ação", body="Text", labels=["Bug"])
    assert text == f'Created #1; labels: "bug"; {WEB}/issues/1'
    assert (github.issues[1].title, github.issues[1].body) == ("Ação", "Text")


def test_a_comment_is_posted(pull, call):
    assert call("comment", number=1, body="Hi") == f"Commented on #1; {WEB}/issues/1#issuecomment-1"
    assert pull.comments == ["Hi"]


def test_labels_are_added_and_removed(github, call):
    issue = github.add("Old", labels=["area/ui"])
    text = call("label", number=1, labels=["good first issue"], remove=["area/ui", "bug"])
    assert text.startswith('Labels of #1 are now: "good first issue";')
    assert issue.labels == ["good first issue"]


def test_an_unknown_label_changes_nothing(github, pull, refusal):
    expected = 'no such label: "bugg". The repository has: "bug", "good first issue", "area/ui"'
    assert refusal("label", number=1, labels=["bug", "bugg"]) == expected
    assert refusal("create_issue", title="T", labels=["bugg"]) == expected
    assert github.writes == []


def test_labels_that_were_dropped_in_silence_are_reported(github, call, refusal):
    github.may_label = False
    assert 'ignored "bug"' in call("create_issue", title="T", labels=["bug"])
    assert 'ignored "bug"' in refusal("label", number=1, labels=["bug"])


def test_a_label_of_dots_reaches_no_other_endpoint(github, refusal):
    github.labels.append("..")
    github.add("Odd", labels=[".."])
    assert "only dots" in refusal("label", number=1, remove=[".."])
    assert github.writes == []


def test_an_issue_is_closed_once(github, call, refusal):
    github.add("Old")
    assert call("close", number=1, reason="not_planned").startswith("Closed #1")
    assert "closed already" in refusal("close", number=1)
    assert [each.body for each in github.writes] == [
        {"state": "closed", "state_reason": "not_planned"}
    ]


def test_a_review_is_of_the_head_and_cannot_approve(github, pull, call, refusal):
    assert "(commented)" in call("review", number=1, body="Fine")
    assert "(changes_requested)" in call("review", number=1, body="No", request_changes=True)
    assert "wrong arguments" in refusal("review", number=1, body="Yes", event="APPROVE")
    assert {each.body["commit_id"] for each in github.writes} == {github.branches["fix"][0].sha}


def test_a_pull_request_is_opened_once_and_a_refusal_has_its_details(github, call, refusal):
    github.push("fix", "Fix")
    assert call("open_pull", title="T", head="fix", draft=True).startswith("Opened draft pull")
    assert github.issues[1].base == "main"
    assert "One already exists" in refusal("open_pull", title="T", head="fix")


@pytest.mark.parametrize("status", [0, 502])
def test_a_write_whose_answer_was_lost_is_looked_up(github, call, write, status):
    verb, route, arguments = write
    github.fail(route, status, done=True)
    assert WEB in call(verb, **arguments)
    assert len(github.writes) == 1


def test_a_write_that_cannot_be_found_is_unknown_and_not_repeated(github, refusal, write):
    verb, route, arguments = write
    github.fail(route, 502)
    assert "unknown whether this took effect" in refusal(verb, **arguments)
    assert len(github.writes) == 1


def test_a_comment_that_arrives_late_is_not_posted_again(github, pull, call, refusal):
    github.fail("POST /comments", 504)
    refusal("comment", number=1, body="Hi")
    pull.comments.append("Hi")
    call("comment", number=1, body="Hi")
    assert pull.comments == ["Hi"]


def test_a_success_that_cannot_be_read_is_looked_up(github, pull, call):
    github.fail("POST /comments", 201, "<html>", done=True)
    assert call("comment", number=1, body="Hi").endswith("issuecomment-1")


def test_a_preview_names_its_target_and_changes_nothing(github, tools, write):
    verb, _, arguments = write
    change = tools[verb].preview(arguments)
    assert change.shown.startswith("In acme/shop, ")
    assert f'"{arguments.get("title", "Mend the cart")}"' in change.shown
    assert (tools[verb].preview(arguments), github.writes) == (change, [])


@pytest.mark.parametrize(
    ("changes", "voids"),
    [
        ({"title": "Other"}, True),
        ({"body": "Other"}, True),
        ({"state": "closed"}, True),
        ({"comments": ["Edited"]}, True),
        ({"comments": ["First", "Second"]}, True),
        ({"reviews": [("No", "COMMENTED")]}, True),
        ({"head": "main"}, True),
        ({"labels": ["bug"], "assignees": ["bo"]}, False),
    ],
)
def test_the_state_follows_what_was_said_and_the_code(tools, pull, changes, voids):
    pull.comments = ["First"]
    before = tools["comment"].preview({"number": 1, "body": "Hi"}).state
    vars(pull).update(changes)
    assert (tools["comment"].preview({"number": 1, "body": "Hi"}).state != before) == voids


def test_the_state_of_a_new_pull_request_follows_its_branch_only(github, tools):
    states = []
    for branch in ("fix", "main", "fix"):
        github.push(branch, f"Commit {len(states)}")
        states.append(tools["open_pull"].preview({"title": "T", "head": "fix"}).state)
    assert states[0] == states[1] != states[2]


@pytest.mark.parametrize(
    ("verb", "arguments"),
    [
        ("comment", {"number": 9, "body": "Hi"}),
        ("comment", {"number": 1, "body": " "}),
        ("label", {"number": 1}),
        ("label", {"number": 1, "labels": ["bug"], "remove": ["BUG"]}),
        ("create_issue", {"title": "T", "labels": ["absent"]}),
        ("close", {"number": 1}),
        ("review", {"number": 1, "body": "Hi"}),
        ("open_pull", {"title": "T", "head": "absent"}),
    ],
)
def test_nobody_is_asked_about_a_call_that_must_fail(github, tools, verb, arguments):
    github.add("Done", state="closed")
    with pytest.raises(HermesError):
        tools[verb].preview(arguments)
