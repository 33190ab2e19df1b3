"""What would keep an employee from doing all that its file says."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from hermes_hookspecs import HermesError, InvalidInput, Skill

from ..automation.timetable import Timetable
from ..finding import Finding
from ..memory.shown import MEMORY_TOOLS
from ..sandbox.shell import narrower
from ..spelling import suggestion
from ..turn.models import open_model
from ..turn.toolbox import DELEGATE
from ..workspace import open_workspace
from .connectors import Link, link_connectors
lazy from ..host import Host
lazy from .definition import Employee

type Fault = tuple[str, str]  # the key, and what is wrong with its value
type Get = Callable[[str], Employee]


def check_employees(host: Host, references: Sequence[str]) -> Iterator[Finding]:
    """An error is a mistake or a missing part. A warning is about something that has no effect."""
    get = cache(host.employees.finder())
    names: set[str] = set()
    for reference in references:
        with suppress(InvalidInput):
            names.update(get(reference).skills)
    skills = {name: (skill, faults) for name, skill, faults in host.skills.look_up(list(names))}
    ids = host.employees.ids()
    for reference in references:
        try:
            employee = get(reference)
        except InvalidInput as error:
            subject = Path(reference).stem.lower()
            yield from (Finding(subject, "error", line) for line in str(error).splitlines())
        else:
            yield from _check(host, employee, skills, list(_delegates(employee, ids, get)))


def _check(
    host: Host,
    employee: Employee,
    skills: Mapping[str, tuple[Skill | None, list[str]]],
    delegates: list[Fault],
) -> list[Finding]:
    workspace = open_workspace(None, host.home, employee)
    links = link_connectors(host, employee, workspace, host.warn, None)
    errors = [*_unbound(host, employee, links), *delegates, *_unknown_tools(employee, links)]
    errors += wrong_schedules(employee)
    warnings = [*_models(host, employee), *_unseen(employee)]
    if any(tool.check for link in links for tool in link.tools):
        fault = "is not a whole folder, so the shell cannot write there; the other tools can"
        warnings += [("permissions.paths", f"'{each}' {fault}") for each in narrower(workspace)]
    for name in ("", *employee.skills) if employee.skills else ():
        skill, faults = skills[name]
        (errors if name and not skill else warnings).extend(("skills", each) for each in faults)
    findings = [Finding(employee.id, "error", f"{employee.path}: {k}: {t}") for k, t in errors]
    findings += [Finding(employee.id, "warning", f"{employee.path}: {k}: {t}") for k, t in warnings]
    return findings or [Finding(employee.id, "ok", str(employee.path))]


def wrong_schedules(employee: Employee) -> Iterator[Fault]:
    for number, each in enumerate(employee.schedule):
        try:
            Timetable(each.cron, each.timezone or "UTC")
        except InvalidInput as error:
            yield f"schedule[{number}]", str(error)


def _unseen(employee: Employee) -> Iterator[Fault]:
    if "episodic" in employee.memory.substores and employee.id not in employee.agents:
        yield "memory.agents", f"it will not recall its own turns; add '{employee.id}'"


def _unbound(host: Host, employee: Employee, links: list[Link]) -> Iterator[Fault]:
    for link in links:
        if link.reason is not None:
            yield "connectors", f"'{link.name}' cannot be wired: {link.reason}"
        for tool, reason in link.unwired.items():
            yield "permissions", f"{tool} cannot be wired: {reason}"
    for name in employee.memory.substores:
        try:
            host.memory.chosen([name])
        except InvalidInput as error:
            yield "memory.substores", str(error)


def _delegates(employee: Employee, ids: list[str], get: Get) -> Iterator[Fault]:
    for name in employee.delegates:
        if name not in ids:
            yield "delegates", f"there is no employee '{name}'{suggestion(name, ids)}"
    if cycle := _cycle(get, [employee.id], employee.delegates, set()):
        yield "delegates", f"this is a cycle, and its last step is refused: {' → '.join(cycle)}"


def _cycle(get: Get, path: list[str], delegates: list[str], seen: set[str]) -> list[str] | None:
    """Return a way from the first employee back to itself."""
    for name in delegates:
        if name == path[0]:
            return [*path, name]
        if name not in seen:
            seen.add(name)
            with suppress(InvalidInput):
                if cycle := _cycle(get, [*path, name], get(name).delegates, seen):
                    return cycle
    return None


def _unknown_tools(employee: Employee, links: list[Link]) -> Iterator[Fault]:
    known = [
        *MEMORY_TOOLS,
        "skill_read",
        DELEGATE,
        *(*link.known for link in links),
    ]
    unknowable = tuple(f"{link.name}_" for link in links if link.pending or link.reason)
    for key, names in (("allow", employee.permissions.allow), ("ask", employee.permissions.ask)):
        for name in names:
            if name not in known and not name.startswith(unknowable):
                fault = f"none of its connectors has the tool '{name}'{suggestion(name, known)}"
                yield f"permissions.{key}", fault


def _models(host: Host, employee: Employee) -> Iterator[Fault]:
    for name in employee.soul.model_preferences:
        try:
            open_model(host, name)
        except HermesError as error:
            yield "soul.model_preferences", f"{name} is not available: {error}"
