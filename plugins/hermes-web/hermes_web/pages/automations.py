"""Automations: when each fires next, its journal, and its switch."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, g, request
from werkzeug import Response

from hermes_hookspecs import InvalidInput
from hermes_host import Host

from ..errands import Errand
from ..office import digest, host, send, still
from ..rendering import page, window

pages = Blueprint("automations", __name__)

AUTOMATIONS = 25  # on one page
ENTRIES = 20


@pages.get("/automations")
def index() -> str:
    listed = host.automations.all()
    listed.sort(key=lambda each: (each.status != "broken", each.status, each.next_run or "~"))
    shown = window("automations", listed, AUTOMATIONS)
    last = {
        each.id: run
        for each in shown.items
        for run in host.log.newest(None, 1, subject=each.subject, receipts=False)
    }
    return page("automations.html", automations=shown, last=last, stamp=_stamp)


@pages.get("/automations/<name>")
def show(name: str) -> str:
    try:
        automation = host.automations.get(name)
    except InvalidInput as error:
        abort(404, str(error))
    journal = host.automations.journal(name, limit=ENTRIES + 1)
    return page(
        "automation.html",
        automation=automation,
        journal=journal[:ENTRIES],
        has_older=len(journal) > ENTRIES,
        activated=g.errand and g.errand.result.get("activated"),
        stamp=_stamp,
    )


@pages.post("/automations/<name>/activate")
def activate(name: str) -> Response:
    shown = request.form["stamp"]

    def work(host: Host, errand: Errand) -> None:
        still(shown, _stamp(host.automations.get(name)))
        errand.result = {"activated": host.automations.activate(name)}

    return send(work, ".show", spends=True, name=name)


@pages.post("/automations/<name>/pause")
def pause(name: str) -> Response:
    return send(lambda host, errand: host.automations.pause(name), ".show", spends=False, name=name)


def _stamp(automation: Any) -> str:
    return digest(replace(automation, next_run=None))
