"""Memory: browse, search, read a conversation, and forget."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, g, request
from werkzeug import Response

from hermes_hookspecs import HermesError, InvalidInput, Record
from hermes_hookspecs.support.words import terms
from hermes_host import Host

from ..errands import Errand
from ..folding import Mark
from ..office import digest, host, send, still, warn
from ..rendering import here, page

pages = Blueprint("memory", __name__)

RECORDS = 30
AROUND = 12  # messages on either side
_GLANCE = 600  # characters of a record in a list


@pages.get("/memory")
def index() -> str:
    memory, asked = host.memory.read_only(), request.args
    query, agent, substore = (asked.get(key, "").strip() for key in ("q", "agent", "substore"))
    agents, substores, older = memory.agents(), memory.substores(), None
    if substore and substore not in substores:
        abort(404, f"There is no substore '{substore}'.")
    if query:
        whose, where = [agent] if agent else agents, [substore] if substore else substores
        shown: list[tuple[Record, str]] = [
            (each, each.match) for each in memory.search(query, whose, where, RECORDS)
        ]
    else:
        records = _newest(substore, agent)
        shown = [(each, _beginning(each.text)) for each in records[:RECORDS]]
        if len(records) > RECORDS:
            older = here(**{f"before.{each.substore}": each.id for each, _ in shown})
    wanted = set(terms(query))
    return page(
        "memory.html",
        shown=[(each, text, _words(text, wanted)) for each, text in shown],
        older=older,
        most=RECORDS,
        query=query,
        agent=agent,
        agents=agents,
        substore=substore,
        substores=substores,
    )


@pages.get("/memory/record")
def record() -> str:
    """A message is shown in its conversation, and a distilled record beside what it quotes."""
    wanted = request.args["id"]
    try:
        records = host.memory.read_only().show(wanted, around=AROUND)
    except InvalidInput:
        abort(404, f"There is no record '{wanted}'. It may have been forgotten.")
    this = next(each for each in records if each.id == wanted)
    talk = [each for each in records if each.role]
    centre = wanted if this.role else this.associated("from")
    place = next((n for n, each in enumerate(talk) if each.id == centre), 0)
    return page(
        "record.html",
        record=this,
        centre=centre,
        talk=[(each, _quote(each, this) if each.id == centre else []) for each in talk],
        has_earlier=place == AROUND,
        has_later=len(talk) - place > AROUND,
    )


@pages.post("/memory/forget")
def forget() -> Response:
    """Even a preview follows the words through every run, so both are errands."""
    which: dict[str, Any] = {key: request.args.get(key) for key in ("session", "agent")}
    ids, shown = request.args.getlist("id")[:1], request.form.get("shown")

    def work(host: Host, errand: Errand) -> None:
        doomed = host.memory.forget(ids, **which)
        if shown is None:
            errand.result = {
                "doomed": replace(doomed, records=[]),
                "first": [each.id for each in doomed.records],
                "shown": digest(doomed.ids, doomed.runs),
            }
            return
        still(shown, digest(doomed.ids, doomed.runs))
        gone = host.memory.forget(ids, write=True, **which)
        errand.result = {"gone": replace(gone, records=[])}

    return send(work, ".forgetting", spends=False, id=ids, **which)


@pages.get("/memory/forget")
def forgetting() -> str:
    """A preview keeps no words, since they may be forgotten by other means while it is open."""
    result, memory = g.errand.result if g.errand else {}, host.memory.read_only()
    try:
        first = result.get("first", ())
        records = [each for id in first for each in memory.show(id, around=0) if each.id == id]
    except InvalidInput:
        result, records = {}, []
    return page("forget.html", result=result, records=records)


def _newest(substore: str, agent: str) -> list[Record]:
    """One substore that cannot be read leaves the way to the others open."""
    memory, asked = host.memory.read_only(), request.args
    before = {name: last for name in memory.substores() if (last := asked.get(f"before.{name}"))}
    try:
        return memory.newest(substore, agent=agent or None, limit=RECORDS + 1, before=before)
    except HermesError as error:
        warn(str(error))
        return []


def _beginning(text: str) -> str:
    return re.sub(r"\n\s+", "\n", text[:_GLANCE].strip()) + "…" * (len(text) > _GLANCE)


def _words(text: str, wanted: set[str]) -> list[Mark]:
    found = re.finditer(r"\w+", text) if wanted else ()
    return [Mark(*word.span(), "found") for word in found if wanted.intersection(terms(word[0]))]


def _quote(message: Record, distilled: Record) -> Sequence[Mark]:
    if not distilled.quote or (start := message.text.find(distilled.quote)) < 0:
        return []
    return [Mark(start, start + len(distilled.quote), "found")]
