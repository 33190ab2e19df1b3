"""Workers in processes of their own, on a real Postgres, with a real Gitea."""

import signal
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

from hermes_fleet import Fleet
from hermes_host import Host

from .gitea import eventually, gitea, gitea_program, repository  # noqa: F401
from .postgres import database, postgres, sql  # noqa: F401

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("database")]

TEST = """import unittest, calc
class Test(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)
"""


class Workers(dict):
    """Processes by pid. Each has a home and a cache of its own, as on another machine."""

    def __init__(self, hermes):
        self.hermes, self.log = hermes, hermes.user_home / "workers.log"
        self.host = Host(hermes.home)
        self.fleet = Fleet(self.host)

    def start(self, *, without=()):
        home = self.hermes.user_home / f"machine-{len(self)}"
        for path in filter(lambda path: path.stem not in without, self.hermes.home.rglob("*.toml")):
            self.hermes.write(
                home / "hermes" / path.relative_to(self.hermes.home), path.read_text()
            )
        variables = [f"HOME={home}", f"HERMES_HOST_HOME={home}/hermes"]
        command = ["env", *variables, sys.executable, "-m", "hermes_host", "fleet", "work"]
        with self.log.open("a") as log:
            process = subprocess.Popen([*command, "--online"], stderr=log, cwd=home)
        self[process.pid] = process
        return process

    def joined(self):
        eventually(lambda: self.log.read_text().count("has joined") == len(self))

    def running(self, job):
        eventually(lambda: any(job in each.jobs for each in self.fleet.status().workers))
        return next(self[each.pid] for each in self.fleet.status().workers if job in each.jobs)

    def ended(self, job):
        eventually(lambda: not self.host.log.shelf("fleet-jobs", dict).get(job))
        return self.host.log.get(job)

    def submit(self, employee):
        return self.fleet.submit("turn", {"employee": employee, "goal": "Work."}).id


@pytest.fixture
def workers(hermes, postgres, database):  # noqa: F811
    yield (started := Workers(hermes))
    for process in started.values():
        process.kill()
        process.wait()
    sys.stdout.write(told := started.log.read_text())
    assert postgres.password not in told
    assert "Traceback" not in told


def test_a_labelled_issue_becomes_one_pull_request_although_a_worker_is_killed(
    hermes,
    repository,  # noqa: F811
    workers,
):
    hermes.write("calc.py", "def add(a, b):\n    return a - b\n")
    hermes.write("test_calc.py", TEST)
    repository.push("main", "Begin")
    hermes.employee("coder", connectors=["workspace"], permissions={"allow": ["workspace_edit"]})
    model = hermes.model.call("workspace_read", path="calc.py").reply("Late.", delay=120)
    model.call("workspace_edit", path="calc.py", old="a - b", new="a + b").reply("It adds now.")
    trigger = {"event": "issue_labelled", "when": {"label": "bug"}, "kind": "loop"}
    trigger |= {"goal": "Fix #{number}", "workspace": str(hermes.workspace)}
    trigger["request"] = {"worker": "coder", "verify": "python3 -m unittest", "pull_request": True}
    hermes.use("command:fleet", poll_seconds=1, triggers={"bugs": trigger})
    cursors = workers.host.log.shelf("fleet-cursors", dict)
    for _ in range(2):
        workers.start()
    workers.joined()
    eventually(cursors.all)

    for title, label in (("The button is ugly", "area/ui"), ("add() subtracts", "bug")):
        number = repository.api("POST", "issues", {"title": title}, user="guest")["number"]
        repository.api("POST", f"issues/{number}/labels", {"labels": [label]}, user="ada")
    eventually(lambda: len(model.requests) == 2)
    (loop,) = workers.host.log.newest(roots=True)
    workers.running(loop.id).kill()
    killed = time.monotonic()
    eventually(lambda: len(model.requests) > 2)
    sys.stdout.write(f"taken over after {time.monotonic() - killed:.0f} seconds\n")

    run = workers.ended(loop.id)
    assert run.status == "done", run.reason
    assert "add() subtracts" in run.goal
    for _ in range(2):  # the pull request sets nothing off
        eventually(lambda before=cursors.all(): cursors.all() != before)  # noqa: B008
    (pull,) = repository.api("GET", "pulls?state=all")
    assert (pull["title"], pull["html_url"] in run.answer) == (f"Fix #{number}", True)
    assert [
        each["filename"] for each in repository.api("GET", f"pulls/{pull['number']}/files")
    ] == ["calc.py"]
    status = hermes.command("fleet", "status", "--json").json
    assert [each["state"] for each in status["workers"] if each["state"] == "dead"] == []
    assert (status["queued"], status["spend"]["reserved"]["tokens"]) == (0, 0)
    assert len(workers.host.log.newest(roots=True)) == 1


def test_work_outlasts_postgres_and_a_worker_drains(hermes, postgres, workers):  # noqa: F811
    hermes.employee("writer", connectors=["workspace"], permissions={"ask": ["workspace_write"]})
    write = ("workspace_write", {"path": "a.txt", "content": "A"})
    model = hermes.model.reply(calls=[write], delay=2).reply("Written.", delay=3)
    workers.start(without=["writer"])
    workers.joined()  # so it is the steward, and the first to be offered the job
    able = workers.start()
    workers.joined()
    job = workers.submit("writer")
    eventually(lambda: model.requests)

    postgres.stop("immediate")
    eventually(lambda: "waiting for Postgres" in workers.log.read_text())
    postgres.start()

    eventually(lambda: workers.fleet.status().approvals)
    assert workers.host.approve(job).status == "queued"
    eventually(lambda: len(model.requests) == 2)
    able.send_signal(signal.SIGTERM)
    assert able.wait() == 0
    run = workers.host.log.get(job)
    assert (run.status, len(run.receipts), len(model.requests)) == ("ok", 1, 2)
    assert [each.state for each in workers.fleet.status().workers] == ["idle"]
    assert "is dead" not in workers.log.read_text()


def test_three_workers_catch_up_once(hermes, database, workers):  # noqa: F811
    hermes.employee("looker")
    hermes.model.reply("Looked.")
    hermes.now = datetime.now(UTC) - timedelta(days=30)
    keys = f'employee = "looker"\nprompt = "Look."\ncwds = ["{hermes.workspace}"]\ntimezone = "UTC"'
    rule = f'rrule = "0 {(hermes.now.hour + 12) % 24} * * *"\nneeds_tools = false'
    hermes.write(hermes.home / "automations/daily/automation.toml", f"{keys}\n{rule}")
    hermes.host().automations.activate("daily")
    for _ in range(3):
        workers.start()
    workers.joined()

    eventually(lambda: workers.host.log.newest(status="ok"))
    for process in workers.values():
        process.terminate()

    assert [process.wait() for process in workers.values()] == [0, 0, 0]
    assert (len(workers.host.log.newest()), workers.fleet.status().queued) == (1, 0)
    assert [each.excerpt for each in workers.host.automations.journal("daily")] == ["Looked."]
    assert sql(database, "SELECT count(*) FROM dbos.workflow_schedules") == [(1,)]
