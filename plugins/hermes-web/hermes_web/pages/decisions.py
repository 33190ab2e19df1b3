"""What a person decides about a run: approve, deny, stop and resume."""

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from hermes_host import Host

from ..diffs import MOST_FILES
from ..errands import Errand
from ..office import host, send, still
from ..rendering import page
from .runs import found, stamp

pages = Blueprint("decisions", __name__)


@pages.get("/runs/<run_id>/approval")
def approval(run_id: str) -> str | Response:
    run = found(run_id)
    if run.pending is None:
        return redirect(url_for("runs.show", run_id=run.id), 303)
    asker = run if run.pending.run == run.id else host.log.get(run.pending.run)
    return page("approval.html", run=run, pending=run.pending, asker=asker, most_files=MOST_FILES)


@pages.post("/runs/<run_id>/<any(approve, deny):verb>")
def decide(run_id: str, verb: str) -> Response:
    """The form names the call that it showed, and the host takes no other for it."""
    form = request.form
    asker, call, state = form["asker"], form.get("call", 0, int), form["state"]
    reason = form.get("reason", "").strip()

    def work(host: Host, errand: Errand) -> None:
        if verb == "approve":
            host.approve(asker, call=call, state=state, **errand.audience)
        else:
            host.deny(asker, reason, call=call, state=state, **errand.audience)

    return send(work, "runs.show", spends=True, run_id=run_id)


@pages.post("/runs/<run_id>/stop")
def stop(run_id: str) -> Response:
    shown = request.form["status"]

    def work(host: Host, errand: Errand) -> None:
        still(shown, host.log.get(run_id).status)
        host.jobs.stop(run_id)

    return send(work, "runs.show", spends=False, run_id=run_id)


@pages.post("/runs/<run_id>/resume")
def resume(run_id: str) -> Response:
    shown = request.form["stamp"]

    def work(host: Host, errand: Errand) -> None:
        still(shown, stamp(host.log.get(run_id)))
        host.jobs.resume(run_id, **errand.audience)

    return send(work, "runs.show", spends=True, run_id=run_id)
