"""How a fleet stands. Only the ledger is read."""

from dataclasses import dataclass, replace

from hermes_hookspecs.support.text import excerpt
lazy from hermes_host import Host

from .caps import Amount, Caps
from .crew import hold_of, strictest
from .records import GOAL_LENGTH, Listed, Records

_APPROVALS_SHOWN = 100
_ORPHANED = "its worker is dead, and it waits for another"


@dataclass(frozen=True)
class WorkerStatus:
    id: str
    machine: str
    pid: int
    started: str
    state: str  # working, idle, draining or dead
    jobs: tuple[str, ...]


@dataclass(frozen=True)
class Account:
    """Today's figures, of the fleet or of one employee."""

    spent: Amount
    reserved: Amount
    cap: Amount


@dataclass(frozen=True)
class Status:
    paused: bool
    workers: list[WorkerStatus]
    running: list[Listed]
    queued: int
    next: list[Listed]
    approvals: list[Listed]
    parked: list[Listed]
    day: str
    spend: Account
    employees: dict[str, Account]


def status_of(host: Host, records: Records, own_caps: Caps) -> Status:
    members, books, jobs = records.members.all(), records.books(), records.in_order()
    living = {id: each for id, each in members.items() if host.log.is_held(hold_of(id))}
    workers = []
    for id, each in sorted(members.items(), key=lambda pair: pair[1].started):
        doing = "draining" if each.draining else "working" if each.jobs else "idle"
        state = doing if id in living else "dead"
        workers.append(WorkerStatus(id, each.machine, each.pid, each.started, state, each.jobs))
    caps, summary = strictest(living.values(), own_caps), records.summarise(jobs)
    spenders = {*books.spent, *(each.employee for each in books.reserved.values())}
    waiting = host.log.newest(None, _APPROVALS_SHOWN, status="waiting", roots=True, receipts=False)
    orphans = {*each.jobs for each in workers if each.state == "dead"}
    orphans -= {*each.jobs for each in living.values()}
    running = [
        replace(job.listed, reason=_ORPHANED if job.id in orphans else None)
        for job in jobs
        if job.id in books.reserved and job.state != "cancelled"
    ]
    return Status(
        paused=summary.paused,
        workers=workers,
        running=running,
        queued=summary.queued,
        next=list(summary.next),
        approvals=[
            Listed(run.id, run.kind, excerpt(run.goal, GOAL_LENGTH), run.employee, run.reason)
            for run in waiting
        ],
        parked=list(summary.parked),
        day=books.day,
        spend=Account(books.total, books.held(), caps.fleet),
        employees={
            name: Account(books.spent.get(name, Amount()), books.held(name), caps.of(name))
            for name in sorted(spenders)
        },
    )
