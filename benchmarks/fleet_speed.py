"""Jobs a second beside bare DBOS, what a job costs Postgres, and what an idle worker uses."""

import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import row, write
from dbos import DBOSClient, DBOSPortableJSONSerializer
from fleet_site import Site
from postgres import sql

from hermes_fleet.engine import open_database

STEPS = 3  # a job reserves, works and settles
WORKER = str(Path(__file__).with_name("fleet_worker.py"))
AMPLE = dict.fromkeys(["daily_usd", "employee_daily_usd"], 1e6)
AMPLE |= dict.fromkeys(["daily_tokens", "employee_daily_tokens"], 10**12)

_WAL = "SELECT pg_current_wal_lsn() - '0/0', pg_current_xact_id()::text::bigint"
_CONNECTIONS = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"


@dataclass(frozen=True)
class Cost:
    """Of one job, from its submission to its end."""

    seconds: float
    cpu: float  # of the submitter and the workers
    server_cpu: float
    wal_bytes: float
    commits: float

    def __str__(self) -> str:
        return f"{1 / self.seconds:.0f}/s, {(self.cpu + self.server_cpu) * 1000:.1f} ms of CPU each"


def measure(new_site: Callable[[], Site], options: Namespace) -> None:
    """The contenders take turns, so that all meet the same noise. The middle round is shown."""
    rounds = []
    for _ in range(options.rounds):
        with new_site() as site:
            ours = _fleet(site, options)
            name, burden = site.name, site.server and _burden(site, ours, options.workers)
        rounds.append((ours, {n: _bare(new_site, options, n) for n in (STEPS, 0)}, burden))
    for steps in (0, STEPS):
        ratios = sorted((b[steps].seconds / o.seconds, n) for n, (o, b, _) in enumerate(rounds))
        ratio, middle = ratios[len(ratios) // 2]
        ours, bare, burden = rounds[middle]
        result = f"{ratio:.2f}× ({ratios[0][0]:.2f} to {ratios[-1][0]:.2f})"
        target = ("0.5×", ratio >= 0.5) if steps else ("", True)
        row(f"{name}: beside {steps} empty steps", str(ours), str(bare[steps]), result, *target)
    if burden:
        row("Postgres: what a job costs it", burden, "", "", "", True)


def _burden(site: Site, cost: Cost, workers: int) -> str:
    return (
        f"{cost.server_cpu * 1000:.1f} ms of CPU, {cost.commits:.0f} commits, "
        f"{cost.wal_bytes / 1000:.0f} kB of WAL; "
        f"{sql(site.url, _CONNECTIONS)[0][0] / workers:.0f} connections a worker; "
        f"{_row_seconds(site) * 1000:.1f} ms to change the day's spend"
    )


def _fleet(site: Site, options: Namespace) -> Cost:
    site.configure(AMPLE, model="instant/model")
    site.employee("ada")
    site.start(options.workers, WORKER, "fleet")
    site.until(lambda: site.log.count("has joined") == options.workers)

    def work(jobs: int) -> None:
        ids = [site.submit("ada", f"Job {number}.") for number in range(jobs)]
        shelf = site.host.log.shelf("fleet-jobs", dict)
        site.until(lambda: not (shelf.get(ids[-1]) or shelf.all()))

    cost = _timed(site, work, options.jobs)
    assert len(site.host.log.newest(None, 10**9, status="ok", receipts=False)) > options.jobs
    return cost


def _row_seconds(site: Site) -> float:
    """All workers take turns at one such row, twice for each job."""
    shelf, began = site.host.log.shelf("measured", int), time.monotonic()
    for _ in range(200):
        shelf.update("row", lambda old: (old or 0) + 1)
    return (time.monotonic() - began) / 200


def _bare(new_site: Callable[[], Site], options: Namespace, steps: int) -> Cost:
    with new_site() as site:
        return _workflows(site, options, steps)


def _workflows(site: Site, options: Namespace, steps: int) -> Cost:
    site.home.mkdir()
    site.start(options.workers, WORKER, "bare", str(steps))
    site.until(lambda: site.log.count("has joined") == options.workers)
    database = open_database(site.home, site.url or None)
    client = DBOSClient(system_database_engine=database, serializer=DBOSPortableJSONSerializer())
    unfinished = {"status": ["ENQUEUED", "PENDING"], "limit": 1, "load_input": False}

    def work(jobs: int) -> None:
        for number in range(jobs):
            client.enqueue({"queue_name": "jobs", "workflow_name": "job"}, number)
        site.until(lambda: not client.list_workflows(**unfinished))

    cost = _timed(site, work, options.jobs)
    assert not client.list_workflows(status="ERROR", limit=1)
    client.destroy()
    database.dispose()
    return cost


def _timed(site: Site, work: Callable[[int], None], jobs: int) -> Cost:
    def counters() -> list[float]:
        written = sql(site.url, _WAL)[0] if site.server else (0, 0)
        cpu = time.process_time() + site.workers_cpu()
        return [time.monotonic(), cpu, site.server_cpu(), *map(float, written)]

    work(100)  # so that every worker has imported all that it needs
    before = counters()
    work(jobs)
    return Cost(*((end - start) / jobs for start, end in zip(before, counters(), strict=True)))


def idle(new_site: Callable[[], Site], options: Namespace) -> None:
    for schedules in (0, options.schedules):
        with new_site() as site:
            site.configure({})
            site.employee("ada")
            for number in range(schedules):
                _activate(site, number)
            site.start(1)
            site.until(lambda: "has joined" in site.log)
            time.sleep(10)
            own, server = _shares(site, 60)  # the longest of its cycles
        what, beside = f"{site.name}: idle, {schedules:,} schedules", f"Postgres: {server:.2%}"
        row(what, f"{own:.2%} of a core", beside * bool(site.server), "", "under 1%", own < 0.01)


def _activate(site: Site, number: int) -> None:
    """Each has a time of its own, and none is due today."""
    weekday = (time.gmtime().tm_wday + 4) % 7
    keys = f'employee = "ada"\nprompt = "Look."\ntimezone = "UTC"\ncwds = ["{site.workspace}"]\n'
    rule = f'rrule = "{number % 60} {number // 60 % 24} * * {weekday}"'
    write(site.home / f"automations/a{number}/automation.toml", keys + rule)
    site.host.automations.activate(f"a{number}")


def _shares(site: Site, seconds: float) -> tuple[float, float]:
    worker, server = site.workers_cpu(), site.server_cpu()
    time.sleep(seconds)
    return (site.workers_cpu() - worker) / seconds, (site.server_cpu() - server) / seconds
