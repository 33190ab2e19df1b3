"""Today: what needs a person, what happened, and what it cost."""

from datetime import UTC, timedelta
from typing import Any, get_args

from flask import Blueprint, request

from hermes_hookspecs import Run, RunStatus

from ..chart import chart, first_day
from ..office import host
from ..rendering import page
from .fleet import summary
from .runs import can_resume

pages = Blueprint("today", __name__)

RUNS = 25
NEEDS = 20  # of each status
_HALTED_FOR = timedelta(days=3)  # nothing else takes a blocked run off the list
_STOPPED = 50  # the ledger cannot select the interrupted ones among them
_STATUSES = [status for status in get_args(RunStatus) if status != "preview"]


@pages.get("/")
def index() -> str:
    today = host.clock().astimezone(UTC).date()
    spending = host.log.spending(str(first_day(today)))
    choices = {
        "employee": sorted({*host.employees.ids(), *(each.employee for each in spending)}),
        "status": _STATUSES,
        "kind": host.jobs.kinds(),
    }
    chosen: dict[str, Any] = {
        key: value for key in (*choices, "subject", "before") if (value := request.args.get(key))
    }
    # An employee may have done nothing but work for others.
    runs = host.log.newest(limit=RUNS + 1, roots="employee" not in chosen, receipts=False, **chosen)
    needs = _needs()
    listed = {run.id: run for found in needs.values() for run in found[:NEEDS]}
    return page(
        "today.html",
        needs=listed.values(),
        overflowing=[status for status, found in needs.items() if len(found) > NEEDS],
        parked=[job for job in summary().get("parked", ()) if job["id"] not in listed],
        runs=runs[:RUNS],
        has_older=len(runs) > RUNS,
        choices=choices,
        chosen=chosen,
        chart=chart(spending, today),
        todays=[each for each in spending if each.day == str(today)],
    )


def _roots(status: RunStatus, limit: int) -> list[Run]:
    return host.log.newest(None, limit, status=status, roots=True, receipts=False)


def _needs() -> dict[RunStatus, list[Run]]:
    """Return the runs that wait, and the recent ones that would go on if a person said so."""
    since = (host.clock().astimezone(UTC) - _HALTED_FOR).isoformat()

    def recent(status: RunStatus, limit: int) -> list[Run]:
        return [run for run in _roots(status, limit) if (run.ended or run.started) > since]

    stopped = recent("stopped", _STOPPED)
    return {
        "waiting": _roots("waiting", NEEDS + 1),
        "blocked": recent("blocked", NEEDS + 1),
        "stopped": [run for run in stopped if run.interrupted and can_resume(run)],
    }
