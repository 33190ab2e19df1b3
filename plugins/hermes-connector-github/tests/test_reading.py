import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_connector_github.showing import NOTICE, quoted, with_margin
from hermes_hookspecs import Denied

from .fake import shapes
from .fake.shapes import WEB

KEY = "-----BEGIN PRIVATE " + f"KEY-----\n{'A' * 64}\n"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def numbers(text):
    return [int(line.split()[0][1:]) for line in text.splitlines() if line.startswith("#")]


def test_an_issue_takes_one_line_of_a_list(github, call):
    github.add("Cart is empty", labels=["bug"], assignees=["bo"], comments=["Me too"])
    assert call("list_issues") == (
        '#1 open issue "Cart is empty" by ada 2030-01-01; labels: "bug"; assigned: bo; '
        f"comments: 1; {WEB}/issues/1"
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, [3, 2]),
        ({"state": "all"}, [4, 3, 2]),
        ({"labels": ["BUG"], "state": "all"}, [4, 2]),
        ({"kind": "pull"}, [1]),
        ({"kind": "pull", "labels": ["bug"]}, []),
        ({"search": "cart"}, [2]),
        ({"search": "cart", "kind": "pull"}, [1]),
        ({"search": "cart", "state": "closed", "labels": ["bug"]}, [4]),
    ],
)
def test_a_list_holds_what_was_asked_for(github, pull, call, arguments, expected):
    github.add("Cart is empty", labels=["bug"])
    github.add("Dark mode")
    github.add("Cart is slow", labels=["bug"], state="closed")
    assert numbers(call("list_issues", **arguments)) == expected


def test_a_long_list_says_how_to_go_on_and_fetches_no_more_than_it_needs(github, call):
    for number in range(110):
        github.add(f"Issue {number}")
    assert call("list_issues").endswith("[more follows: call again with start=31]")
    assert len(github.requests) == 2
    assert numbers(call("list_issues", start=91)) == list(range(20, 0, -1))
    assert github.requests[-1].path == "/repositories/7/issues"


def test_a_search_cannot_name_another_repository(github, call):
    call("list_issues", search='x" OR repo:other/one\norg:other \\')
    query = 'repo:acme/shop is:issue state:open "x" "OR" "repo:other/one" "org:other"'
    assert github.requests[-1].query["q"] == query


def test_a_match_from_another_repository_is_left_out(github, call):
    stray = shapes.issue(github.add("Theirs")) | {"repository_url": f"{shapes.API}-two"}
    found = {"total_count": 1, "incomplete_results": False, "items": [stray]}
    github.fail("GET /search/issues", 200, found)
    assert call("list_issues", search="theirs") == "[none found]"


@pytest.mark.parametrize(("total", "late", "why"), [(0, True, "timed out"), (1001, False, "1000")])
def test_a_search_that_is_incomplete_says_so(github, refusal, total, late, why):
    found = {"total_count": total, "incomplete_results": late, "items": []}
    github.fail("GET /search/issues", 200, found)
    assert why in refusal("list_issues", search="a")


def test_a_pull_request_comes_with_all_that_was_said(github, pull, call):
    pull.comments, pull.merged_at = ["Thanks"], shapes.TIME
    pull.reviews = [("Not yet", "CHANGES_REQUESTED"), ("Unsent", "PENDING")]
    pull.line_comments = [("src/cart.py", 4, "Why?")]
    first, *rest = call("read_issue", number=1).splitlines()
    assert first.startswith('#1 merged pull request "Mend the cart"')
    assert rest == [
        f'from "acme:fix" at {github.branches["fix"][0].sha} into "main"',
        "> Please look.",
        "comment by ada 2030-01-01",
        "> Thanks",
        "review (changes_requested) by ada 2030-01-01",
        "> Not yet",
        'comment by cy 2030-01-01 on "src/cart.py" line 4',
        "> Why?",
    ]


def test_every_page_of_a_long_discussion_is_marked_as_outside_data(github, tools):
    github.add("Busy", comments=[f"Comment {number}" for number in range(250)])
    first, second = (tools["read_issue"].run({"number": 1, "start": n}).text for n in (1, 401))
    assert first.endswith("start=401]")
    assert second.startswith(NOTICE)
    assert second.endswith("> Comment 249")


@seeded
@given(st.lists(st.sampled_from([*'\n\r\v\x85\u2028 "\\', "word", "x" * 1500])).map("".join))
def test_outside_text_stays_whole_and_cannot_start_a_line(text):
    lines = "\n".join(with_margin(text)).splitlines()
    assert all(line.startswith("> ") and len(line) < 2000 for line in lines)
    assert "".join(line[2:] for line in lines) == "".join(text.splitlines())
    assert len(quoted(text).splitlines()) == 1
    assert isinstance(json.loads(quoted(text)), str)


def test_a_diff_names_secret_files_and_shows_none(github, pull, call):
    secrets = [("a/.env", "+hunter2"), ("notes", "+hunter2", ".aws/config"), ("deploy", KEY)]
    commit = github.push("fix", "More", ("logo.png",), *secrets)
    for text in (call("read_diff", number=1), call("read_commit", ref=commit.sha[:8])):
        assert 'modified "logo.png"\n[no lines given' in text
        assert 'renamed ".aws/config" to "notes"\n[not shown' in text
        assert text.count("[not shown") == 3
        assert "hunter2" not in text


def test_a_diff_that_github_cuts_says_so(github, pull, call):
    github.fail("GET /files", 200, [{"filename": "a", "status": "added"}] * 3000)
    assert call("read_diff", number=1, start=6000).endswith("first 3000 files of a diff]")


def test_a_commit_comes_with_its_message_and_diff(pull, call):
    lines = call("read_commit", ref="fix").splitlines()
    assert '"Fix the cart" by "Ada"' in lines[0]
    patch = ["> @@ -1 +1 @@", "> -old", "> +new"]
    assert lines[1:] == ["> It lost items.", 'modified "src/cart.py"', *patch]


def test_commits_are_listed_by_branch_and_path(github, pull, call):
    github.push("fix", "Later")
    assert len(call("list_commits", ref="fix").splitlines()) == 2
    assert "Later" not in call("list_commits", ref="fix", path="src/cart.py")
    assert call("list_commits", path="src/cart.py") == "[no commits]"


def test_checks_are_both_statuses_and_runs(github, pull, call):
    assert call("read_checks", number=1).endswith("[no checks]")
    github.statuses, github.check_runs = {"ci": "success"}, {"test": "failure", "lint": None}
    assert call("read_checks", number=1).splitlines()[1:] == [
        'success: "ci" "https://ci.example/1"',
        f'failure: "test" "Of test" "{WEB}/runs/1"',
        f'in_progress: "lint" "Of lint" "{WEB}/runs/1"',
    ]


def test_check_runs_that_the_token_may_not_read_are_not_taken_for_none(github, pull, call):
    github.fail("GET /check-runs", 403)
    assert 'unknown: "check runs"' in call("read_checks", number=1)


def test_an_issue_has_no_diff(github, refusal):
    github.add("Plain")
    assert "not a pull request" in refusal("read_diff", number=1)


def test_labels_are_listed_with_their_meaning(call):
    assert call("list_labels").startswith('"bug" "Means bug"\n')


def test_files_and_folders_are_read(github, call, tools):
    github.files = {"src/a b.py": "ação\r\nx\u2028[y]\n", "src/.env": "A=1", "empty": ""}
    assert call("read_file") == 'dir "src"\nfile "empty"'
    assert call("read_file", path="./src/", ref="main") == 'file "src/a b.py"'
    assert call("read_file", path="src/a b.py") == "1> ação\n2> x [y]"
    assert call("read_file", path="empty") == "[empty file]"
    assert "src/a b.py" in tools["read_file"].run({"path": "/src/a b.py"}).opened


def test_a_link_is_not_followed(github, call):
    github.files, github.links = {".env": "A=hunter2"}, {"settings": ".env"}
    assert call("read_file", path="settings") == 'a link to ".env"'


@pytest.mark.parametrize("path", [".env", "a/.ssh/config", "ID_RSA/", "../other", "a/../b", "key"])
def test_a_secret_or_a_way_out_is_denied(github, tools, path):
    github.files = {"key": KEY}
    with pytest.raises(Denied):
        tools["read_file"].run({"path": path, "start": 2})


@pytest.mark.parametrize(
    ("path", "why"), [("binary", "binary"), ("huge", "over the limit"), ("absent", "no such file")]
)
def test_a_file_that_cannot_be_shown_says_why(github, refusal, path, why):
    github.files = {"binary": "\0", "huge": "x" * 2_000_001}
    assert why in refusal("read_file", path=path)


def test_a_folder_that_github_cuts_says_so(github, call, refusal):
    github.files = {f"f{number}": "" for number in range(1001)}
    assert "[cut: " in call("read_file", start=1000)
    assert "only the first 1000" in refusal("read_file", path="f1000")


@pytest.mark.parametrize("folder", ["%2e%2e", "..%2f..%2fissues", "a?ref=b", "a#b", "..\\.."])
def test_a_path_is_only_ever_a_name(github, call, folder):
    github.files = {f"{folder}/a": "found"}
    assert call("read_file", path=f"{folder}/a") == "1> found"


def test_a_ref_is_only_ever_a_name(github, call):
    github.push("a/comments&path=%2f#", "Odd")
    assert '"Odd"' in call("read_commit", ref="a/comments&path=%2f#")


@pytest.mark.parametrize("ref", ["../../x", "fork:main", "main:.env", "a?b", "a\nb"])
def test_what_is_no_ref_is_not_sent(github, refusal, ref):
    for verb in ("read_commit", "list_commits", "read_file"):
        assert "not the name of a branch" in refusal(verb, ref=ref)
    assert "not the name of a branch" in refusal("open_pull", title="T", head=ref)
    assert github.requests == []
