"""Whether this machine has what a job needs."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from hermes_hookspecs import Brief, InvalidInput, Unavailable
lazy from hermes_host import Host


def plan(host: Host, kind: str, request: Mapping[str, Any]) -> Brief:
    """By hand, a missing skill is a warning. Here nobody would read that."""
    brief, names = host.jobs.plan(kind, request), []
    with suppress(InvalidInput):  # a job's spender need not be an employee
        names = host.employees.get(request.get("employee") or brief.employee).skills
    faults: list[str] = []
    if len(host.skills.bind(names, faults.append)) < len(names) and faults:
        raise Unavailable(f"'{brief.employee}' lacks a skill here: {'; '.join(faults)}")
    return brief


def anchored(request: Mapping[str, Any], kind: str, brief: Brief) -> dict[str, Any]:
    """Return the request so that it means the same in a worker's working directory."""
    paths = {} if kind == "automation" else {"workspace": brief.workspace}
    for key in ("employee", "folder", "workspace"):
        text = str(request.get(key) or "")
        is_id = key == "employee" and os.sep not in text and not text.lower().endswith(".toml")
        if text and not is_id:
            paths.setdefault(key, os.path.abspath(os.path.expanduser(text)))
    return {**request, **paths}
