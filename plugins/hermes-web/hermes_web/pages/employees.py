"""Employees, and what goes into the prompt of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from flask import Blueprint, abort, request

from ..office import host, warn
from ..rendering import page

pages = Blueprint("employees", __name__)

SAMPLE_GOAL = "Say what you can do."


@dataclass(frozen=True)
class Source:
    """Something that feeds a part of the prompt, or would if it were bound or wired."""

    name: str
    state: Literal["on", "not bound", "unwired", "missing", "broken"] = "on"
    note: str = ""


@pages.get("/employees")
def index() -> str:
    listed = host.employees.all()
    rows = [
        (
            each,
            None if each.error else host.employees.get(each.id),
            next(iter(host.log.newest(each.id, 1, receipts=False)), None),
        )
        for each in listed
    ]
    return page("employees.html", rows=rows)


@pages.get("/employees/<name>")
def show(name: str) -> str:
    if name not in host.employees.ids() or name.endswith(".toml"):  # the host would take a path
        abort(404, f"There is no employee '{name}'.")
    goal = request.args.get("goal", "").replace("\r\n", "\n").strip()
    portrait = host.employees.portrait(name, goal or SAMPLE_GOAL)
    for warning in portrait.preview.warnings:
        warn(warning)
    return page(
        "employee.html",
        **vars(portrait),
        goal=goal,
        sample=SAMPLE_GOAL,
        picture=_picture(portrait),
        sections=host.log.sections(portrait.preview),
    )


def _picture(portrait: Any) -> list[tuple[str, list[Source], int]]:
    """Return each part of the request, with its sources and its tokens."""
    employee = portrait.employee
    loaded = {name.lower() for each in portrait.skills for name in (each.name, *each.aliases)}
    bound = employee.memory.substores
    sources = {
        "tools": list(_tools(portrait)),
        "soul": [Source(employee.path.name)],
        "skills": [Source(each, "on" if each in loaded else "missing") for each in employee.skills],
        "rules": [Source("Hermes")],
        "memory": [_substore(n, bound) for n in dict.fromkeys(bound + host.memory.substores())],
        "goal": [Source("you")],
    }
    tokens = dict.fromkeys(sources, 0)
    for part in portrait.preview.parts:
        tokens["skills" if part.name.startswith("skill ") else part.name] += part.tokens
    return [(part, sources[part], tokens[part]) for part in sources]


def _tools(portrait: Any) -> Iterator[Source]:
    lent = {*each.tools for each in portrait.connectors.wired}
    for each in portrait.connectors.wired:
        verbs = ", ".join(tool.removeprefix(f"{each.name}_") for tool in each.tools)
        yield Source(each.name, note=verbs or "no tool is known before it is connected")
    yield from (Source(each.name, "unwired", each.reason) for each in portrait.connectors.unwired)
    if own := [tool for tool in portrait.preview.tools if tool not in lent]:
        yield Source("Hermes", note=", ".join(own))


def _substore(name: str, bound: list[str]) -> Source:
    if name not in bound:
        return Source(name, "not bound")
    fault = host.memory.read_only().fault_of(name)
    return Source(name, "broken", fault) if fault else Source(name)
