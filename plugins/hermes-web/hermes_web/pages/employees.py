"""Employees, and what goes into the prompt of each."""

from dataclasses import dataclass
from typing import Literal

from flask import Blueprint, abort, request

from hermes_hookspecs import HermesError, Run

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
    preview = host.run(name, goal or SAMPLE_GOAL)
    for warning in preview.warnings:
        warn(warning)
    return page(
        "employee.html",
        employee=host.employees.get(name),
        goal=goal,
        sample=SAMPLE_GOAL,
        preview=preview,
        picture=_picture(name, preview),
        sections=host.log.sections(preview),
        steps=host.employees.explain(name, goal or SAMPLE_GOAL).steps,
    )


def _picture(name: str, preview: Run) -> list[tuple[str, list[Source], int]]:
    """Return each part of the request, with its sources and its tokens."""
    employee = host.employees.get(name)
    tools = [_connector(each, preview) for each in employee.connectors]
    tools += [Source(each, note="a delegate") for each in employee.delegates]
    if own := [each for each in preview.tools if each.startswith(("memory_", "skill_"))]:
        tools.append(Source("Hermes", note=", ".join(own)))
    loaded = {n.lower() for each in host.employees.skills(name) for n in (each.name, *each.aliases)}
    bound = employee.memory.substores
    sources = {
        "tools": tools,
        "soul": [Source(employee.path.name)],
        "skills": [Source(each, "on" if each in loaded else "missing") for each in employee.skills],
        "rules": [Source("Hermes")],
        "memory": [
            _substore(each, bound) for each in dict.fromkeys(bound + host.memory.substores())
        ],
        "goal": [Source("you")],
    }
    tokens = dict.fromkeys(sources, 0)
    for part in preview.parts:
        tokens["skills" if part.name.startswith("skill ") else part.name] += part.tokens
    return [(part, sources[part], tokens[part]) for part in sources]


def _connector(name: str, preview: Run) -> Source:
    try:
        host.connector(name)
    except HermesError as error:
        return Source(name, "unwired", str(error))
    own = [tool.removeprefix(f"{name}_") for tool in preview.tools if tool.startswith(f"{name}_")]
    return Source(name, note=", ".join(own) or "its tools are known only in an online run")


def _substore(name: str, bound: list[str]) -> Source:
    if name not in bound:
        return Source(name, "not bound")
    fault = host.memory.read_only().fault_of(name)
    return Source(name, "broken", fault) if fault else Source(name)
