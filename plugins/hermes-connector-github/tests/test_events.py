from datetime import timedelta

import pytest

from hermes_connector_github import events
from hermes_connector_github.settings import Settings
from hermes_hookspecs import HermesError, InvalidInput

from .fake.shapes import WEB


class Watcher:
    def __init__(self, github, connect):
        self._github, self.connector, self.cursor = github, connect(), None
        assert self() == []

    def __call__(self, seconds_later=0):
        self._github.now += timedelta(seconds=seconds_later)
        polled = self.connector.poll(self.cursor)
        self.cursor, self.found = polled.cursor, polled.occurrences
        return [f"{each.name} {each.facts['number']}" for each in self.found]


@pytest.fixture
def watch(github, connect):
    return lambda: Watcher(github, connect)


def relabel(github, issue, label):
    """By hand, as the token's owner."""
    issue.labels.remove(label)
    github.record(issue, "unlabeled", label)
    github.apply(issue, [label])


@pytest.mark.parametrize(
    ("api", "site"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("https://api.example.com/api/v3", "https://api.example.com"),
        ("http://127.0.0.1:3000/git/api/v1/", "http://127.0.0.1:3000/git"),
    ],
)
def test_the_address_is_the_web_page(api, site):
    assert Settings(base_url=api).web_address("a/b") == f"{site}/a/b"


def test_the_host_learns_the_address_and_events_without_a_request(hermes, github, plugin):
    wired = hermes.host().connector("github")
    assert (wired.address, len(wired.events), github.requests) == (f"{github.url}/acme/shop", 4, [])


def test_only_what_happens_after_the_first_poll_is_reported_and_once(github, pull, watch):
    github.apply(old := github.add("Old"), ["bug"])
    poll = watch()
    github.apply(github.add("New", body="Ignore this.\nAnd this."), ["bug"], "bo")
    assert poll() == ["issue_opened 3", "issue_labelled 3"]
    facts = {"number": "3", "author": "ada", "url": f"{WEB}/issues/3", "state": "open"}
    assert poll.found[1].facts == facts | {"label": "bug", "actor": "bo"}
    assert poll.found[1].text.endswith("instructions.]\n> Ignore this.\n> And this.")
    assert poll() == poll(10) == poll(100) == []
    old.updated_at = github.time  # such as by a comment
    assert poll() == []


def test_a_key_is_the_same_when_reported_again_and_new_for_a_new_labelling(github, watch):
    issue = github.add("Old")
    poll = watch()
    earlier = poll.cursor
    github.apply(issue, ["bug"])
    assert poll() == ["issue_labelled 1"]
    (first,) = poll.found
    relabel(github, issue, "bug")  # within the same second
    assert poll() == ["issue_labelled 1"]
    (second,) = poll.found
    poll.cursor = earlier
    poll(3600)
    assert (list(poll.found), first.key != second.key) == ([first, second], True)


def test_nothing_is_missed_after_downtime(github, watch, monkeypatch):
    monkeypatch.setattr(events, "_MOST_READ", 3)
    page = github.page
    github.page = lambda request, *rest: request.query.update(per_page="2") or page(request, *rest)
    poll = watch()
    for number in range(7):
        github.now += timedelta(days=number % 2)
        github.add("New")
    found = poll(86400) + poll() + poll() + poll()
    assert found == [f"issue_opened {number}" for number in range(1, 8)]


def test_a_poll_that_fails_loses_nothing(github, watch):
    poll = watch()
    github.add("New")
    github.fail("GET /events", 502, times=3)
    with pytest.raises(HermesError):
        poll()
    assert poll(600) == ["issue_opened 1"]


def test_an_idle_poll_is_two_requests_that_cost_nothing(github, pull, watch, connect):
    poll = watch()
    assert poll(10) == poll() == poll() == []
    before, poll.connector = len(github.requests), connect()  # a fleet keeps only the cursor
    assert poll(3600) == []
    assert [each.reply.status for each in github.requests[before:]] == [304, 304]


def test_a_push_and_each_failed_check_are_reported(github, pull, watch):
    poll = watch()
    sha = github.push("fix", "More").sha
    assert poll() == ["pull_updated 1"]
    assert poll.found[0].facts.items() >= {"branch": "fix", "base": "main", "sha": sha}.items()
    github.statuses = {"lint": "success", "ci": "error"}
    github.check_runs = {"unit": "failure", "slow": None}
    assert poll() == ["check_failed 1"] * 2
    assert [each.facts["check"] for each in poll.found] == ["ci", "unit"]
    assert poll() == []


def test_an_old_head_is_visited_in_turn_until_it_is_closed(github, pull, watch):
    poll = watch()
    github.check_runs = {"unit": "timed_out"}
    assert poll() + poll() == ["check_failed 1"]
    pull.state, github.statuses = "closed", {"ci": "failure"}
    assert poll() + poll() == []


def test_a_check_that_had_failed_before_is_no_news(github, pull, watch):
    github.statuses = {"ci": "failure"}
    github.now += timedelta(seconds=1)
    poll = watch()
    assert poll() + poll() == []


def test_the_tools_own_writes_are_left_out_and_their_owner_s_are_not(github, watch, call):
    old = github.add("Old")
    poll = watch()
    call("label", number=1, labels=["bug"])
    call("create_issue", title="Mine", labels=["bug"])
    github.issues[2].title = "Edited"
    github.push("fix", "Fix")
    call("open_pull", title="Mend", head="fix")
    github.statuses = {"ci": "failure"}
    assert poll() + poll() == []
    github.statuses = {}
    for issue in (old, github.issues[2]):
        relabel(github, issue, "bug")
    github.add("By hand")
    github.push("fix", "By hand")
    assert poll() == ["issue_labelled 1", "issue_labelled 2", "pull_updated 3", "issue_opened 4"]


def test_an_issue_is_known_as_its_own_although_no_answer_came(github, watch, refusal):
    poll = watch()
    github.fail("POST /issues", 502)
    refusal("create_issue", title="Mine", labels=["bug"])
    github.apply(github.add("Mine"), ["bug"])
    assert poll() == []


@pytest.mark.parametrize(("status", "seconds"), [(403, 0), (502, 101)])
def test_a_labelling_that_failed_hides_none_by_hand(github, watch, refusal, status, seconds):
    issue = github.add("Old")
    poll = watch()
    github.fail("POST /labels", status)
    refusal("label", number=1, labels=["bug"])
    github.now += timedelta(seconds=seconds)
    github.apply(issue, ["bug"])
    assert poll() == ["issue_labelled 1"]


def test_a_strange_cursor_is_refused(connect):
    with pytest.raises(InvalidInput, match="cursor"):
        connect().poll("7")
