"""One worker for fleet_speed.py: a fleet's, with a model that takes no time, or bare DBOS."""

import gc
import os
import sys
from functools import partial
from pathlib import Path
from threading import Event
from types import SimpleNamespace

from hermes_hookspecs import Message, Provider, Reply, Usage, hookimpl

say = partial(print, flush=True)


@hookimpl
def hermes_provider() -> Provider:
    reply = Reply(Message("assistant", "Done."), usage=Usage(100, 20))
    return SimpleNamespace(base_url="http://127.0.0.1", stream=lambda request: iter([reply]))


def fleet() -> None:
    from hermes_fleet import Fleet
    from hermes_host import Host

    host = Host(plugins={"provider:instant": SimpleNamespace(hermes_provider=hermes_provider)})
    Fleet(host).work(online=True, tell=say)


def bare(steps: str) -> None:
    """It has the fleet's connections and concurrency, and looks for work as eagerly."""
    from dbos import DBOS, DBOSPortableJSONSerializer

    from hermes_fleet.engine import open_database

    home, url = Path(os.environ["HERMES_HOST_HOME"]), os.environ["HERMES_POSTGRES_URL"]
    database = open_database(home, url or None)
    DBOS(
        config={
            "name": "bare",
            "executor_id": str(os.getpid()),
            "system_database_url": str(database.url.set(database="bare")),
            "system_database_engine": database,
            "serializer": DBOSPortableJSONSerializer(),
            "use_listen_notify": False,
            "log_level": "WARNING",
        }
    )
    step = DBOS.step(name="step")(lambda: None)

    @DBOS.workflow(name="job")
    def job(number: int) -> None:
        for _ in range(int(steps)):
            step()
        DBOS.wake_queue("jobs")

    DBOS.launch()
    DBOS.register_queue("jobs", worker_concurrency=4, polling_interval_sec=0.02)
    say("it has joined")
    Event().wait()


if __name__ == "__main__":
    gc.set_threshold(200_000)  # as the command does
    {"fleet": fleet, "bare": bare}[sys.argv[1]](*sys.argv[2:])
