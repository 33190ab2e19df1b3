"""What would keep an employee from doing all that its file says."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hermes_hookspecs import HermesError, InvalidInput

from ..finding import Finding
from ..spelling import suggestion
from ..turn.models import open_model
from ..workspace import Folder
from .connectors import Link, link_connectors

if TYPE_CHECKING:
    from ..host import Host
    from .definition import Employee
    from .roster import Reference

Fault = tuple[str, str]  # the key, and what is wrong with its value


def check_employee(host: Host, reference: Reference) -> list[Finding]:
    """An error is a mistake or a missing part. A warning is about something that has no effect."""
    try:
        employee = host.employees.get(reference)
    except InvalidInput as error:
        subject = Path(reference).stem.lower()
        return [Finding(subject, "error", line) for line in str(error).splitlines()]
    links = link_connectors(host, employee, Folder(Path.cwd(), host.home), host.warn, None)
    errors = [*_unbound(host, employee, links), *_unknown_tools(employee, links)]
    warnings = [*_models(host, employee), *idle_keys(employee), *_unseen(employee)]
    for name in employee.skills:
        faults: list[str] = []
        loads = host.skills.bind([name], faults.append)
        (warnings if loads else errors).extend(("skills", fault) for fault in faults)
    findings = [Finding(employee.id, "error", f"{employee.path}: {k}: {t}") for k, t in errors]
    findings += [Finding(employee.id, "warning", f"{employee.path}: {k}: {t}") for k, t in warnings]
    return findings or [Finding(employee.id, "ok", str(employee.path))]


def idle_keys(employee: Employee) -> Iterator[Fault]:
    """Yield the keys that are valid, but that nothing acts on."""
    if employee.permissions.ask:
        yield "permissions.ask", "Hermes cannot ask for approval, so these tools are not offered"
    if employee.permissions.paths is not None:
        yield "permissions.paths", "has no effect: the workspace has no tool that writes"
    if employee.delegates:
        yield "delegates", "has no effect: Hermes cannot hand work over"
    if employee.schedule:
        yield "schedule", "has no effect: Hermes runs nothing by itself"


def _unseen(employee: Employee) -> Iterator[Fault]:
    if "episodic" in employee.memory.substores and employee.id not in employee.agents:
        yield "memory.agents", f"it will not recall its own turns; add '{employee.id}'"


def _unbound(host: Host, employee: Employee, links: list[Link]) -> Iterator[Fault]:
    for link in links:
        if link.reason is not None:
            yield "connectors", f"'{link.name}' cannot be wired: {link.reason}"
    for name in employee.memory.substores:
        try:
            host.memory.chosen([name])
        except InvalidInput as error:
            yield "memory.substores", str(error)
    for name in employee.delegates:
        if name not in (ids := host.employees.ids()):
            yield "delegates", f"there is no employee '{name}'{suggestion(name, ids)}"


def _unknown_tools(employee: Employee, links: list[Link]) -> Iterator[Fault]:
    known = [tool.name for link in links for tool in link.tools]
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
