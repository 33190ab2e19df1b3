"""Stops a run from outside its process. The request lies in the ledger, for any machine."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread

from hermes_hookspecs import Busy, HermesError, Run

lazy from ..host import Host
lazy from .budget import Budget

STOPPED = "a person stopped it"
_SHELF = "stops"
_POLL_SECONDS = 1
_PATIENCE_SECONDS = 15


@contextmanager
def heeding_stop(host: Host, run_id: str, budget: Budget) -> Iterator[None]:
    """Halt the budget if someone asks for that before the block ends."""
    ended = Event()

    def listen() -> None:
        while not ended.wait(_POLL_SECONDS):
            with suppress(HermesError):  # the run's own writes will report a broken ledger
                if (requests := host.log.shelf(_SHELF, bool)).get(run_id):
                    budget.halt(STOPPED)
                    requests.update(run_id, lambda asked: None)

    Thread(target=listen, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def stop_run(host: Host, run_id: str) -> Run:
    """Return the run once it has ended, or as `running` if its process is slow to answer."""
    run, requests = host.log.get(run_id), host.log.shelf(_SHELF, bool)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    if run.status == "running":
        requests.update(run.id, lambda asked: True)
    while run.status in ("running", "waiting", "queued") or run.interrupted:
        if time.monotonic() > deadline:
            return run
        if run.status == "running":
            time.sleep(0.05)
        else:
            _end_in_its_absence(host, run)
        run = host.log.get(run.id)
    requests.update(run.id, lambda asked: None)
    return run


def _end_in_its_absence(host: Host, run: Run) -> None:
    ended = replace(run, status="stopped", reason=STOPPED, ended=host.now(), interrupted=False)
    with suppress(Busy), host.log.hold(run.id):
        host.log.swap(run, replace(ended, pending=None, pause=None, decision=None))
