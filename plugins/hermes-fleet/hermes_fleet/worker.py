"""One worker, from joining to leaving."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from math import inf
from threading import Event, Thread
from time import monotonic

from sqlalchemy.exc import SQLAlchemyError

from hermes_hookspecs import HermesError
lazy from hermes_host import Host

from .crew import Crew, hold_of
from .engine import Engine, open_database
from .records import Records
from .runner import Runner, cause
from .settings import Settings
from .steward import Steward
from .ticks import Ticks
from .triggers import Watch

ROUND_SECONDS = 1.0
_ROLL_ROUNDS = 3
_LAST_SECONDS = 15  # for jobs that were interrupted to say so
_QUIET_SECONDS = 300  # before the same trouble is reported again


class Worker:
    def __init__(
        self, host: Host, settings: Settings, url: str | None, tell: Callable[[str], object]
    ) -> None:
        self._host = host
        self._settings = settings
        self._url = url
        self._tell = tell
        self._records = Records(host)
        self._crew = Crew(host, self._records, settings.caps)
        self._runner = Runner(host, settings, self._records, self._crew, tell)
        self._rounds = count()
        self._changes = -1
        self._is_draining = False
        self._warned: dict[str, float] = {}

    def work(self, watches: Sequence[Watch], stop: Event, hurry: Event) -> None:
        host, crew, settings = self._host, self._crew, self._settings
        host.prepare_home()
        with host.log.hold(hold_of(crew.me)):
            self._heed()
            database = open_database(host.home, self._url)
            ticks = Ticks(host, self._records, self._warn)
            engine = Engine(database, crew.me, self._attempt, ticks.rang.set, self._warn)
            steward = Steward(host, self._records, crew, engine, settings, ticks, self._tell)
            self._runner.on_decline = engine.hold_back
            try:
                self._launch(engine)
                self._repeat(steward.serve, ROUND_SECONDS, stop)
                for watch in watches:
                    poll = partial(watch.poll, settings.poll_seconds, self._warn)
                    self._repeat(poll, settings.poll_seconds / 4, stop, f"trigger '{watch.name}': ")
                while not stop.wait(ROUND_SECONDS):
                    self._guarded(partial(self._heed, engine))
            finally:
                stop.set()
                self._drain(engine, hurry)

    def _launch(self, engine: Engine) -> None:
        try:
            engine.launch(self._settings.concurrency)
        except SQLAlchemyError as error:
            raise HermesError(f"cannot use the fleet's database: {cause(error)}") from None
        place = "Postgres" if self._url else self._host.home / "fleet.db"
        paused = ", which is paused" * (not self._runner.is_open)
        self._tell(f"the worker {self._crew.me} has joined the fleet in {place}{paused}")

    def _attempt(self, job_id: str, ticket: str) -> None:
        """If this fails, the steward's next audit sends the job again."""
        self._guarded(partial(self._runner.attempt, job_id, ticket), f"job {job_id}: ")

    def _heed(self, engine: Engine | None = None) -> None:
        """Stop what is paused or cancelled, and say what this worker is doing."""
        records, runner = self._records, self._runner
        paused = (control := records.control()).paused
        if engine and control.changes != self._changes:
            self._changes = control.changes
            engine.wake()
        runner.is_open = not (paused or self._is_draining)
        running = dict(runner.running)
        for id, stop in running.items():
            if paused or ((job := records.jobs.get(id)) and job.state == "cancelled"):
                stop.set()
        self._crew.report(jobs=tuple(running), draining=self._is_draining)
        if next(self._rounds) % _ROLL_ROUNDS == 0:
            self._crew.call_roll()
        if runner.has_news:
            runner.has_news = False
            records.announce()

    def _drain(self, engine: Engine, hurry: Event) -> None:
        """Let the running jobs finish. Those that take too long are left for another worker."""
        seconds, runner = self._settings.drain_seconds, self._runner
        self._is_draining, runner.is_open = True, False
        if runner.running:
            self._tell(f"running jobs get {seconds:g} seconds to finish; signal again to hurry")
        closing = Thread(target=engine.close, args=[seconds + _LAST_SECONDS], daemon=True)
        closing.start()
        deadline = monotonic() + seconds
        while closing.is_alive():
            if hurry.is_set() or monotonic() >= deadline:
                for stop in list(runner.running.values()):
                    stop.set()
            self._guarded(self._heed)
            closing.join(ROUND_SECONDS / 2)
        self._records.publish(self._records.in_order())
        if not runner.running:  # else it must be found dead
            self._crew.leave()
        self._records.announce()

    def _repeat(
        self, chore: Callable[[], object], seconds: float, stop: Event, label: str = ""
    ) -> None:
        def again_and_again() -> None:
            while not stop.is_set():
                self._guarded(chore, label, stop)
                stop.wait(seconds)

        Thread(target=again_and_again, daemon=True).start()

    def _guarded(
        self, chore: Callable[[], object], label: str = "", stop: Event | None = None
    ) -> None:
        try:
            chore()
        except Exception as error:  # noqa: BLE001 - a worker outlives the faults of its parts
            if not (stop and stop.is_set()):
                self._warn(label + cause(error))

    def _warn(self, text: str) -> None:
        """While a database is away, each round meets the same trouble."""
        kind, now = re.sub(r"\d+", "", text), monotonic()
        if now - self._warned.get(kind, -inf) > _QUIET_SECONDS:
            recent = {k: at for k, at in self._warned.items() if now - at < _QUIET_SECONDS}
            self._warned = recent | {kind: now}
            with suppress(OSError):  # a closed pipe must not end the thread that had the trouble
                self._host.warn(self._host.redact(text))
