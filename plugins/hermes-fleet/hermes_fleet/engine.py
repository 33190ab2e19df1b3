"""DBOS: the queue, the schedules and the recovery. Only a worker imports this."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from threading import Event, Thread
from typing import Any

import sqlalchemy
from dbos import (
    DBOS,
    DBOSPortableJSONSerializer,
    EnqueueOptions,
    ScheduleInput,
    _scheduler,
    _workflow_commands,
)
lazy import psycopg

from hermes_hookspecs.support.sqlite import connect

from .records import Job, id_for

_QUEUE = "jobs"
_URGENT = "urgent"  # takeovers and ticks, which must not wait for a long job to end
_POLL_SECONDS = 5.0  # only for what was delayed: all else is announced, and wakes the queues
_ACTIVE = ["ENQUEUED", "DELAYED", "PENDING"]
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_BATCH = 5_000
_VERSION = "1"  # of the workflows' arguments. DBOS's own would change with each release

# A machine that vanishes must not keep the queue locked, nor wait for ever on the server.
_PATIENCE: dict[str, Any] = {"connect_timeout": 5, "keepalives_idle": 5, "tcp_user_timeout": 17_000}
_SET_UP = "SET idle_in_transaction_session_timeout = '17s'"

type Cron = tuple[str, str]  # its five fields, and its time zone

_listed = partial(DBOS.list_workflows, load_input=False, load_output=False)


def open_database(home: Path, url: str | None) -> sqlalchemy.Engine:
    """DBOS is given connections and never the URL, so that it cannot log a password."""
    if url is None:
        creator = partial(_to_sqlite, home / "fleet.db")
        return sqlalchemy.create_engine("sqlite:///fleet.db", creator=creator, max_overflow=-1)
    pool: dict[str, Any] = {"pool_size": 4, "max_overflow": 0, "pool_use_lifo": True}
    return sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=partial(_to_postgres, url), **pool
    )


def _to_sqlite(path: Path) -> Any:
    """As DBOS sets its own up. With autocommit, a workflow could be seen half stored."""
    connection = connect(path)
    connection.execute("PRAGMA foreign_keys = ON")
    connection.isolation_level = "IMMEDIATE"
    return connection


def _to_postgres(url: str) -> Any:
    connection = psycopg.connect(url, autocommit=True, **_PATIENCE)
    connection.execute(_SET_UP)
    connection.autocommit = False
    return connection


def workflow_id(job: Job) -> str:
    return f"{job.id}-{job.ticket}"


class Engine:
    """DBOS is global, so a process has one of these at a time."""

    def __init__(
        self,
        database: sqlalchemy.Engine,
        worker: str,
        attempt: Callable[[str, str], object],
        on_tick: Callable[[], object],
        warn: Callable[[str], object],
    ) -> None:
        self._database = database
        self._freed, self._begun = Event(), Event()
        self._is_closing = False
        self._holds_back_until = 0.0
        logger = logging.getLogger("dbos")
        logger.handlers, logger.propagate = [_Relay(warn)], False
        self._dbos = DBOS(
            config={
                "name": "hermes-fleet",
                "application_version": _VERSION,
                "executor_id": worker,
                "system_database_url": str(database.url.set(host=None, database="fleet")),
                "system_database_engine": database,
                "serializer": DBOSPortableJSONSerializer(),
                "use_listen_notify": False,
                "scheduler_polling_interval_sec": 60,
                "log_level": "WARNING",
            }
        )

        # It has no steps: a run's receipts say what is finished, and `attempt` reads them.
        @DBOS.workflow(name="job")
        def job(job_id: str, ticket: str) -> None:
            self._begun.set()
            try:
                attempt(job_id, ticket)
            finally:
                self._freed.set()

        @DBOS.workflow(name="tick")
        def tick(when: datetime, context: Any) -> None:
            on_tick()

        self._tick = tick

    def launch(self, concurrency: int) -> None:
        """Left alone, an idle DBOS uses over 1% of a core. It has no settings for what polls."""
        _workflow_commands._BACKGROUND_JOBS_INTERVAL_SEC = 3.0  # its lock lapses after five
        _scheduler._STARTUP_FAST_POLL_DURATION_SEC = 0.0
        self._dbos._registry.get_internal_queue()._polling_interval_sec = 60.0  # it stays empty
        DBOS.launch()
        for name in (_QUEUE, _URGENT):
            DBOS.register_queue(
                name, worker_concurrency=concurrency, polling_interval_sec=_POLL_SECONDS
            )
        tables: Any = self._dbos._sys_db
        tables.list_queues = cache(tables.list_queues)  # there will be no others
        Thread(target=self._refill, daemon=True).start()

    def close(self, seconds: float) -> None:
        """Take no more jobs, and wait this long for those that are running."""
        self._is_closing = True
        self._freed.set()
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=int(seconds))
        self._database.dispose()

    def send(self, jobs: Sequence[Job], now: float) -> None:
        for job in jobs:
            options = EnqueueOptions(
                workflow_name="job", queue_name=_QUEUE, workflow_id=workflow_id(job)
            )
            if job.not_before > now:
                options["delay_seconds"] = job.not_before - now
            DBOS.enqueue_workflow_with_options(options, job.id, job.ticket)

    def active(self) -> dict[str, str | None]:
        """Return the workflows that have not ended, each with the worker that is running it."""
        found = _listed(status=_ACTIVE)
        return {w.workflow_id: w.executor_id if w.status == "PENDING" else None for w in found}

    def recover(self, worker: str) -> list[str]:
        """Offer a dead worker's workflows to the others. Return their jobs' ids."""
        ids = [each.workflow_id for each in _listed(status="PENDING", executor_id=worker)]
        if ids:
            DBOS.resume_workflows(ids, queue_name=_URGENT)
        return [id.partition("-")[0] for id in ids if not id.startswith("sched-")]

    def sweep(self) -> None:
        """Delete the workflows that have ended. The ledger has all that they did."""
        while found := _listed(status=_ENDED, limit=_BATCH):
            DBOS.delete_workflows([each.workflow_id for each in found])

    def schedule(self, crons: Iterable[Cron]) -> None:
        """Tick at these times and no others."""
        wanted = {id_for(" ".join(cron)): cron for cron in crons}
        known = {each["schedule_name"] for each in DBOS.list_schedules()}
        for name in known - wanted.keys():
            DBOS.delete_schedule(name)
        usual = ScheduleInput(workflow_fn=self._tick, queue_name=_URGENT)
        DBOS.apply_schedules(
            [
                {**usual, "schedule_name": name, "schedule": fields, "cron_timezone": zone}
                for name, (fields, zone) in wanted.items()
                if name not in known
            ]
        )

    def wake(self) -> None:
        DBOS.wake_queue(_URGENT)
        if time.monotonic() > self._holds_back_until:
            DBOS.wake_queue(_QUEUE)

    def hold_back(self) -> None:
        """Let the others look first for a while, or one worker would decline a job for ever."""
        self._holds_back_until = time.monotonic() + 2 * _POLL_SECONDS

    def _refill(self) -> None:
        """Look for the next job as soon as one ends.

        DBOS frees a job's place a moment after it ends, so a look that finds none is repeated.
        """
        while self._freed.wait() and not self._is_closing:
            time.sleep(0.005)
            self._freed.clear()
            self._begun.clear()
            DBOS.wake_queue(_QUEUE)
            if not self._begun.wait(0.05):
                DBOS.wake_queue(_QUEUE)


class _Relay(logging.Handler):
    """An outage has many wordings. The lines after the first are tracebacks and statements."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        super().__init__(logging.WARNING)
        self._warn = warn

    def emit(self, record: logging.LogRecord) -> None:
        if re.search(
            r"psycopg\.\S*(Operational|Shutdown)|(the|terminating) connection",
            text := record.getMessage(),
        ):
            self._warn("the queue has lost its connection to Postgres, and will make another")
        else:
            self._warn("DBOS: " + re.split(r"\n|: Traceback", text)[0])
