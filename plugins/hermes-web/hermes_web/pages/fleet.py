"""The fleet, as it describes itself on the ledger's shelves."""

from typing import Any

from flask import Blueprint

from ..office import host
from ..rendering import page

pages = Blueprint("fleet", __name__)


@pages.get("/fleet")
def index() -> str:
    log = host.log
    workers = [
        {
            **worker,
            "id": name,
            "is_alive": log.is_held(f"worker-{name}"),
            "runs": list(filter(None, map(log.find, worker["jobs"]))),
        }
        for name, worker in log.shelf("fleet-workers", dict).all().items()
    ]
    return page("fleet.html", workers=workers, status=summary())


def summary() -> dict[str, Any]:
    """It is empty if there has never been a fleet."""
    return host.log.shelf("fleet", dict).get("status") or {}
