"""Loops with real components: Gitea, srt, and real package managers on a loopback index."""

import os
import signal
from datetime import UTC, datetime

import pytest

from hermes_hookspecs import CallFinished, CallStarted, InvalidInput

from .gitea import gitea, gitea_program, repository  # noqa: F401

pytestmark = [pytest.mark.live, pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]

REQUEST = {
    "goal": "# Fix add\n\nMake add() add. Thanks, @ada!",
    "command": "sed -i 's/a - b/a + b/' calc.py",
    "verify": "python3 -m unittest",
    "pull_request": True,
}
TEST = """import unittest, calc
class Test(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)
"""


@pytest.fixture
def failing(hermes, repository):  # noqa: F811
    hermes.write("calc.py", "def add(a, b):\n    return a - b\n")
    hermes.write("test_calc.py", TEST)
    repository.push("main", "Begin")
    hermes.now = datetime.now(UTC)  # it is held against the forge's clock
    return repository


def test_from_failing_tests_to_an_open_pull_request(hermes, failing):
    hermes.write("PROMPT.md", REQUEST["goal"])
    base, token = failing.git("rev-parse", "HEAD"), os.environ["GITEA_TOKEN"]
    failing.git("config", "credential.helper", "store")
    options = ["--command", REQUEST["command"], "--verify", REQUEST["verify"], "--pull-request"]

    done = hermes.command("loop", "run", "PROMPT.md", *options, "--online", "--json")

    assert (done.exit_code, done.json["status"]) == (0, "done"), done.stdout
    (pull,) = failing.api("GET", "pulls?state=all")
    assert (pull["state"], pull["title"], pull["html_url"]) == (
        "open",
        "Fix add",
        done.json["pull_request"],
    )
    assert (pull["head"]["sha"], pull["base"]["sha"]) == (done.json["attempts"][0]["commit"], base)
    assert "Ran 1 test" in pull["body"]
    assert (failing.git("status", "--short"), failing.git("rev-parse", "HEAD")) == (
        "?? PROMPT.md",
        base,
    )
    assert not any(token.encode() in (content or b"") for content in hermes.files().values())


@pytest.mark.parametrize("moment", ["pushed", "opened"])
def test_a_killed_loop_opens_one_pull_request(hermes, failing, moment):
    def watch(event):
        if isinstance(event, CallFinished) and (moment, event.receipt.tool) == ("pushed", "push"):
            os.kill(os.getpid(), signal.SIGKILL)
        if isinstance(event, CallStarted) and event.tool == "github_open_pull":
            failing.api("POST", "pulls", {**event.arguments, "base": "main"})  # it got through
            os.kill(os.getpid(), signal.SIGKILL)

    if (child := os.fork()) == 0:
        try:
            hermes.host().start("loop", REQUEST, online=True, on_event=watch)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL

    run = hermes.host().jobs.resume("last")

    (pull,) = failing.api("GET", "pulls?state=all")
    assert run.status == "done", run.reason
    assert pull["html_url"] in run.answer


def test_it_refuses_a_connector_for_another_repository(hermes, failing):
    failing.git("remote", "set-url", "--push", "origin", f"{failing.gitea.url}/bot/other.git")
    with pytest.raises(InvalidInput, match="is not the push remote"):
        hermes.host().start("loop", REQUEST, online=True)
    assert hermes.host().log.newest() == []
