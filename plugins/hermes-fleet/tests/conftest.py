import time
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread
from types import SimpleNamespace

import pytest

from hermes_fleet import Fleet, steward, worker
from hermes_fleet.crew import Crew
from hermes_fleet.records import Records
from hermes_fleet.runner import Runner
from hermes_hookspecs import Connector, Occurrence, Polled, hookimpl
from hermes_hookspecs.support.tools import tool


@pytest.fixture
def board(hermes):
    """A connector that posts, and reports `board.events`. The employee `poster` may use it."""
    board = SimpleNamespace(posts=[], events=[], polls=0)

    def post(text: str) -> str:
        """Post."""
        board.posts.append(text)
        return "Posted."

    def poll(cursor):
        board.polls += 1
        return Polled(board.events if cursor else [], str(len(board.events)))  # it repeats itself

    @hookimpl
    def hermes_connector():
        return Connector([tool(post, effect="write")], events=["pinned", "torn"], poll=poll)

    def happen(name, text, **facts):
        board.events.append(Occurrence(str(len(board.events)), name, text, facts))

    board.happen = happen
    hermes.use("connector:board", SimpleNamespace(hermes_connector=hermes_connector))
    hermes.employee("poster", connectors=["board"], permissions={"allow": ["board_post"]})
    return board


@pytest.fixture
def rig(hermes, board):
    return Rig(hermes)


class Rig:
    def __init__(self, hermes):
        self.hermes = hermes
        self.told = []

    @property
    def fleet(self):
        return Fleet(self.hermes.host())

    @property
    def records(self):
        return Records(self.hermes.host())

    def set(self, **settings):
        self.hermes.use("command:fleet", **settings)

    def submit(self, employee="poster", goal="Post.", **more):
        self.hermes.now += timedelta(seconds=1)  # jobs are in order of time
        return self.fleet.submit("turn", {"employee": employee, "goal": goal}, **more).id

    def job(self, id):
        return self.records.jobs.get(id)

    def run(self, id):
        return self.hermes.host().log.find(id)

    def activate(self, id="nightly", rrule="0 3 * * *", **keys):
        keys = {"employee": "poster", "prompt": "Post.", "timezone": "UTC", "rrule": rrule, **keys}
        lines = [f'{key} = "{value}"' for key, value in keys.items()]
        lines += [f'cwds = ["{self.hermes.workspace}"]', "needs_tools = false"]
        self.hermes.write(self.hermes.home / f"automations/{id}/automation.toml", "\n".join(lines))
        self.hermes.host().automations.activate(id)

    def runner(self):
        """The part of a worker that DBOS calls."""
        host = self.hermes.host()
        settings, records = host.plugins.settings("command:fleet"), Records(host)
        (crew := Crew(host, records, settings.caps)).call_roll()
        return Runner(host, settings, records, crew, self.told.append)

    def attempt(self, id, runner=None):
        """Make one attempt, as if the job were released, and return the job as it is then."""
        job, own = self.job(id), runner or self.runner()
        if job.state in ("held", "waiting"):
            job = self.records.move(job, job.moved("queued"))
        own.attempt(id, job.ticket)
        if runner is None:
            own.crew.leave()
        return self.job(id)

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, (self.told, self.hermes.warnings)
            time.sleep(0.03)
        return result


@pytest.fixture
def working(rig, monkeypatch):
    """Runs a whole worker, in a thread, with short rounds. Leaving the block drains it."""
    monkeypatch.setattr(worker, "ROUND_SECONDS", 0.04)
    for name in ("_DECISION_SECONDS", "_SCHEDULE_SECONDS"):
        monkeypatch.setattr(steward, name, 0.1)

    @contextmanager
    def work():
        events = {"stop": Event(), "hurry": Event()}
        options = {"online": True, "tell": rig.told.append, **events}
        (thread := Thread(target=rig.fleet.work, kwargs=options)).start()
        try:
            rig.until(lambda: any("has joined" in line for line in rig.told))
            yield SimpleNamespace(**events)
        except BaseException:
            events["hurry"].set()
            raise
        finally:
            events["stop"].set()
            thread.join()

    return work
