"""The GitHub connector against Gitea: events, and finding a write after a kill."""

import pytest

from hermes_host import Host

from .gitea import eventually, gitea, gitea_program, repository  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.live


@pytest.fixture
def tool(hermes, repository):
    """Each call has a new host, with the real clock."""

    def tool(verb):
        tools = Host(hermes.home).plugins.supply("connector:github").tools
        return next(each for each in tools if each.name == verb)

    return tool


@pytest.fixture
def poll(hermes, repository):
    repository.push("main", "Begin")
    repository.api("POST", "issues", {"title": "Old"})
    cursors = [hermes.host().poll("github", None, online=True).cursor]

    def poll():
        polled = hermes.host().poll("github", cursors[-1], online=True)
        cursors.append(polled.cursor)
        return [f"{each.name} {each.facts['number']}" for each in polled.occurrences]

    return poll


def relabel(repository, number):
    repository.api("DELETE", f"issues/{number}/labels")
    repository.api("POST", f"issues/{number}/labels", {"labels": ["bug"]})


def test_the_address_is_the_repository_s_page(hermes, repository):
    assert hermes.host().connector("github").address == repository.api("GET", "")["html_url"]


def test_each_kind_of_event_comes_once_also_after_a_renaming(repository, poll):
    assert poll() == []
    repository.api("POST", "issues", {"title": "New"}, "guest")
    relabel(repository, 1)
    assert sorted(poll()) == ["issue_labelled 1", "issue_opened 2"]
    relabel(repository, 1)
    assert poll() == ["issue_labelled 1"]
    repository.push("fix", "Mend")
    repository.api("POST", "pulls", {"title": "Mend", "head": "fix", "base": "main"}, "ada")
    assert poll() == ["pull_updated 3"]
    head = repository.push("fix", "Mend more")
    eventually(lambda: poll() == ["pull_updated 3"])
    repository.api("POST", f"statuses/{head}", {"context": "ci", "state": "failure"})
    repository.api("PATCH", "", {"name": f"{repository.name.partition('/')[2]}-new"})
    assert poll() + poll() == ["check_failed 3"]


def test_nothing_is_missed_past_gitea_s_pages(repository, poll):
    for number in range(55):
        repository.api("POST", "issues", {"title": f"Issue {number}"})
        repository.api("POST", "issues/1/comments", {"body": "More."})
    relabel(repository, 1)
    assert sorted(poll()) == sorted(
        ["issue_labelled 1", *(f"issue_opened {n + 2}" for n in range(55))]
    )


def test_own_writes_are_left_out_and_the_same_login_s_by_hand_are_not(repository, poll, tool):
    head = repository.push("fix", "Mend")
    assert tool("label").run({"number": 1, "labels": ["bug"]}).ok
    assert tool("create_issue").run({"title": "Mine", "labels": ["bug"]}).ok
    assert tool("open_pull").run({"title": "Mend", "head": "fix", "draft": True}).ok
    repository.api("POST", f"statuses/{head}", {"context": "ci", "state": "failure"})
    assert poll() == []
    relabel(repository, 1)
    relabel(repository, 2)
    assert poll() == ["issue_labelled 1", "issue_labelled 2"]


@pytest.mark.parametrize("user", ["bot", "ada"])  # only the first may ask for its own login
def test_each_write_is_found_once_it_is_made(hermes, repository, tool, monkeypatch, user):
    repository.push("main", "Begin")
    repository.push("fix", "Mend")
    repository.api("POST", "issues", {"title": "Old"})
    monkeypatch.setenv("GITEA_TOKEN", repository.gitea.tokens[user])
    repository.api("POST", "issues/1/comments", {"body": "Same"}, user)
    calls = {
        "comment": {"number": 1, "body": "Same"},
        "create_issue": {"title": " Old ", "labels": ["bug"]},
        "open_pull": {"title": "Mend", "head": "fix", "body": "Ação\r\n", "draft": True},
        "review": {"number": 3, "body": "Hm"},
        "label": {"number": 1, "labels": ["bug"]},
        "close": {"number": 3},
    }
    for verb, arguments in calls.items():
        since = Host(hermes.home).now()
        assert tool(verb).look_up(arguments, since) is None
        url = tool(verb).run(arguments).text.split()[-1]
        assert tool(verb).look_up(arguments, since).text.split()[-1] == url
