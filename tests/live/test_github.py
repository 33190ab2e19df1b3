"""The GitHub connector against Gitea: every tool, and a triager from start to end."""

import pytest

from hermes_hookspecs import Denied

from .gitea import eventually, gitea, gitea_program, repository  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.live


@pytest.fixture
def tools(hermes, repository):
    return lambda: {t.name: t for t in hermes.host().plugins.supply("connector:github").tools}


@pytest.fixture
def call(tools):
    def call(verb, ok=True, **arguments):
        result = tools()[verb].run(arguments)
        assert result.ok == ok, result.text
        return result.text

    return call


def numbers(text):
    return [int(line.split()[0][1:]) for line in text.splitlines() if line.startswith("#")]


def test_an_issue_from_creation_to_closing(repository, call):
    assert 'Created #1; labels: "bug"' in call("create_issue", title="Empty cart", labels=["bug"])
    call("create_issue", title="Dark mode", body="Ação\n[more follows]")
    assert call("list_labels").endswith('"area/ui"\n"bug"')
    assert numbers(call("list_issues")) == [2, 1]
    assert numbers(call("list_issues", labels=["bug"])) == [1]
    assert numbers(call("list_issues", search="dark")) == [2]
    assert "no such label" in call("list_issues", ok=False, labels=["absent"])

    assert "#issuecomment-" in call("comment", number=2, body="Soon.")
    assert 'are now: "area/ui";' in call("label", number=1, labels=["area/ui"], remove=["bug"])
    text = call("read_issue", number=2)
    assert "> Ação\n> [more follows]\ncomment by bot" in text
    assert text.endswith("> Soon.")

    call("close", number=1, reason="not_planned")
    assert repository.api("GET", "issues/1")["state"] == "closed"
    assert numbers(call("list_issues", state="closed")) == [1]
    assert "404" in call("read_issue", ok=False, number=9)


def test_a_list_goes_on_past_gitea_s_page(repository, call):
    for number in range(55):
        repository.api("POST", "issues", {"title": f"Issue {number}"})
    assert call("list_issues").endswith("start=31]")
    assert numbers(call("list_issues", start=31)) == list(range(25, 0, -1))


def test_labels_that_gitea_drops_are_reported(repository, call, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", repository.gitea.tokens["guest"])
    assert 'ignored "bug"' in call("create_issue", title="Mine", labels=["bug"])
    assert "may lack a permission" in call("label", ok=False, number=1, labels=["bug"])
    monkeypatch.setenv("GITEA_TOKEN", "a-wrong-token")
    assert "check GITEA_TOKEN" in call("list_issues", ok=False)


def test_a_renamed_repository_is_still_found(repository, call):
    repository.api("PATCH", "", {"name": f"{repository.name.partition('/')[2]}-new"})
    assert f"{repository.name}-new/issues/1" in call("create_issue", title="Still here")


def test_files_and_commits(hermes, repository, call, tools):
    hermes.write("src/a b?.py", "one\n")
    hermes.write("é/.env", "A=hunter2\n")
    (hermes.workspace / "link").symlink_to("é/.env")
    first = repository.push("main", "Begin\n\nWith a secret.")
    hermes.write("src/a b?.py", "two\n")
    hermes.write("%2e%2e/a", "odd\n")
    repository.push("topic/two", "Go on")

    assert 'dir "src"' in call("read_file")
    assert call("read_file", path="é") == "[no files]"
    assert call("read_file", path="src/a b?.py").endswith("1> one")
    assert call("read_file", path="src/a b?.py", ref="topic/two").endswith("1> two")
    assert call("read_file", path="%2e%2e/a", ref="topic/two").endswith("1> odd")
    assert call("read_file", path="link").endswith('a link to "é/.env"')
    assert "hunter2" not in call("read_file", ok=False, path="link/a")
    with pytest.raises(Denied):
        tools()["read_file"].run({"path": "é/.env"})

    assert "Go on" in call("list_commits", ref="topic/two")
    assert "Go on" not in call("list_commits", ref="topic/two", path="link")
    text = call("read_commit", ref=first[:8])
    assert "> With a secret." in text
    assert 'added "src/a b?.py"\n> @@ -0,0 +1 @@\n> +one' in text
    assert 'added "é/.env"\n[not shown' in text
    assert "404" in call("read_commit", ok=False, ref="absent")


def test_a_pull_request_from_opening_to_closing(hermes, repository, call, tools, monkeypatch):
    hermes.write("cart.py", "old\n")
    hermes.write(".env", "A=hunter2\n" * 9)
    repository.push("main", "Begin")
    hermes.write("cart.py", "new\n")
    (hermes.workspace / ".env").unlink()
    hermes.write("notes", "A=hunter2\n" * 9 + "B\n")
    head = repository.push("fix/cart", "Mend")

    wish = {"title": "Mend the cart", "head": "fix/cart", "draft": True}
    assert head[:12] in tools()["open_pull"].preview(wish).shown
    assert f"Opened draft pull request #1 at {head}" in call("open_pull", **wish)
    assert "already exists" in call("open_pull", ok=False, **wish)
    assert (numbers(call("list_issues", kind="pull")), numbers(call("list_issues"))) == ([1], [])
    diff = call("read_diff", number=1)
    assert "> -old\n> +new" in diff
    assert 'renamed ".env" to "notes"\n[not shown' in diff

    assert call("read_checks", number=1).endswith("[no checks]")
    repository.api("POST", f"statuses/{head}", {"context": "ci", "state": "failure"})
    assert call("read_checks", number=1).endswith('failure: "ci"')

    remark = {"path": "cart.py", "new_position": 1, "body": "Why?"}
    repository.api("POST", "pulls/1/reviews", {"event": "COMMENT", "comments": [remark]}, "ada")
    assert "(comment)" in call("review", number=1, body="My own notes.")
    monkeypatch.setenv("GITEA_TOKEN", repository.gitea.tokens["ada"])
    assert "(request_changes)" in call("review", number=1, body="No.", request_changes=True)
    text = call("read_issue", number=1)
    assert 'on "cart.py" line 1\n> Why?' in text
    assert (text.count("> My own notes."), text.count("> No.")) == (1, 1)

    def state():
        return tools()["close"].preview({"number": 1}).state

    before = state()
    call("label", number=1, labels=["bug"])
    assert state() == before
    repository.push("fix/cart", "Mend more")
    eventually(lambda: state() != before)

    call("close", number=1)
    closed = repository.api("GET", "pulls/1")
    assert (closed["state"], closed["merged"]) == ("closed", False)


@pytest.fixture
def waiting(hermes, repository, pytestconfig, monkeypatch):
    """The id of a run of the example triager, which has labelled two issues and would comment."""
    for title in ("The cart is empty", "The buttons are too small"):
        repository.api("POST", "issues", {"title": title, "body": "Since Monday."}, "guest")
    hermes.model.call("github_list_issues").call("github_read_issue", number=1)
    hermes.model.call("github_label", number=1, labels=["bug"])
    hermes.model.call("github_label", number=2, labels=["area/ui"])
    hermes.model.call("github_comment", number=1, body="Which browser?")
    monkeypatch.setenv("GITEA_TOKEN", repository.gitea.tokens["ada"])
    triager = pytestconfig.rootpath / "examples/employees/triager.toml"

    done = hermes.command("run", triager, "--goal", "Triage.", "--online", "--json")

    assert (done.exit_code, done.json["status"]) == (3, "waiting"), done.stdout + done.stderr
    assert "> Since Monday." in done.json["receipts"][1]["result"]
    labels = [repository.api("GET", f"issues/{number}/labels") for number in (1, 2)]
    assert [[each["name"] for each in some] for some in labels] == [["bug"], ["area/ui"]]
    assert comments(repository) == []
    return done.json["id"]


def comments(repository):
    return [each["body"] for each in repository.api("GET", "issues/1/comments")]


def test_a_triager_comments_once_and_only_when_approved(hermes, repository, waiting):
    shown = hermes.command("log", "show", waiting).stdout
    assert f'In {repository.name}, comment on #1 open issue "The cart is empty"' in shown
    repository.api("POST", "issues/1/labels", {"labels": ["area/ui"]})  # this voids nothing
    hermes.model.reply("I labelled #1 and #2, and asked a question on #1.")

    done = hermes.command("approve", waiting, "--json")

    assert (done.exit_code, done.json["status"]) == (0, "ok"), done.stdout + done.stderr
    assert hermes.command("approve", waiting).exit_code in (1, 2)
    assert comments(repository) == ["Which browser?"]
    assert hermes.files_with(repository.gitea.tokens["ada"]) == []


def test_an_approval_is_void_once_the_issue_is_edited(hermes, repository, waiting):
    repository.api("PATCH", "issues/1", {"body": "Since Monday, in Firefox."}, "guest")
    hermes.model.reply("I could not comment.")

    done = hermes.command("approve", waiting, "--json")

    receipt = done.json["receipts"][-1]
    assert (receipt["tool"], receipt["status"]) == ("github_comment", "denied")
    assert comments(repository) == []
