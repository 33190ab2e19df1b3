"""All that is decided before anything is spent. A preview and a turn share it, so they agree."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hermes_hookspecs import InvalidInput, Part, Record, Run, Skill, Tool

from ..employee.connectors import Link, link_connectors
from ..memory.memory import Memory
from ..memory.shown import MEMORY_TOOLS
from ..workspace import Folder, open_workspace
from .claims import Evidence
from .conversation import Conversation, earlier_runs
from .models import preferences
from .own_tools import own_tools
from .prompt import Prompt, build_prompt, measure, show_tools
from .recall import Recall

if TYPE_CHECKING:
    from ..employee.definition import Employee
    from ..host import Host, Warn

MAX_GOAL_LENGTH = 4_000_000
NOTHING_CHECKED = "no tool for files or services is wired, so nothing could be checked"


@dataclass(frozen=True)
class Order:
    """What was asked for."""

    employee: Employee
    goal: str
    workspace: Folder
    models: list[str]  # in order of preference
    earlier: list[Run]  # the conversation that it continues, oldest first
    memory_write: bool


@dataclass(frozen=True)
class Plan:
    """What the model will be given, and what its answer will be held against."""

    skills: list[Skill]
    recalled: Sequence[Record]
    links: list[Link]
    tools: list[Tool]
    prompt: Prompt
    parts: tuple[Part, ...]
    conversation: Conversation
    evidence: Evidence


def make_order(
    host: Host,
    reference: str | os.PathLike[str],
    goal: str,
    model: str | None = None,
    workspace: str | os.PathLike[str] | None = None,
    resume: str | None = None,
    memory_write: bool = True,
) -> Order:
    """Check what was asked for, or raise `InvalidInput`."""
    employee = host.employees.get(reference)
    if not 0 < len(goal.strip()) <= MAX_GOAL_LENGTH:
        raise InvalidInput(f"the goal must have 1 to {MAX_GOAL_LENGTH:,} characters")
    earlier = [] if resume is None else earlier_runs(host, employee, resume)
    if earlier:
        model, workspace = model or earlier[-1].model, workspace or earlier[-1].workspace
    folder = open_workspace(workspace, host.home, employee)
    models = preferences(host, employee, model)
    return Order(employee, goal.strip(), folder, models, earlier, memory_write)


def make_plan(host: Host, order: Order, warn: Warn, online: ExitStack | None) -> Plan:
    """Gather what the employee binds. Whatever is skipped goes to `warn`."""
    employee = order.employee
    goal, secrets = host.redact.counted(order.goal)
    if secrets:
        warn("the goal held a secret, which was redacted")
    skills = host.skills.bind(employee.skills, warn)
    evidence = _first_evidence(order, goal, skills)
    recall = Recall(Memory(host, warn, writable=online is not None), employee, evidence)
    recalled = recall.search(goal, only_relevant=True)
    links = link_connectors(host, employee, order.workspace, warn, online)
    tools = _permitted_tools(employee, links, warn)
    can_check = bool(tools) or any(link.pending for link in links)
    if not can_check:
        warn(NOTHING_CHECKED)
    tools += own_tools(recall, employee, skills, host.home)
    identity = host.redact(employee.soul.identity)
    unwired = [link.name for link in links if link.reason is not None]
    prompt = build_prompt(
        identity, skills, recall.show(recalled), goal, can_check=can_check, unwired=unwired
    )
    conversation = Conversation(prompt, tools, order.earlier)
    parts = _parts(prompt, tools, conversation)
    return Plan(skills, recalled, links, tools, prompt, parts, conversation, evidence)


def _permitted_tools(employee: Employee, links: list[Link], warn: Warn) -> list[Tool]:
    """The one place that decides what an employee may call."""
    permissions = employee.permissions
    tools = []
    for link in links:
        if link.reason is not None:
            warn(f"the connector '{link.name}' is unwired: {link.reason}")
        if link.pending:
            warn(f"the tools of the connector '{link.name}' are known only with --online")
        for tool in link.tools:
            if tool.name in permissions.ask:
                warn(f"{tool.name} is not offered: Hermes cannot ask for approval")
            elif tool.effect == "read" or tool.name in permissions.allow:
                tools.append(tool)
    return tools


def _first_evidence(order: Order, goal: str, skills: list[Skill]) -> Evidence:
    evidence = Evidence(order.workspace.root)
    evidence.add("the goal", goal)
    evidence.add("the soul", order.employee.soul.identity)
    for skill in skills:
        evidence.add(f"skill {skill.name}", skill.body)
    for run in order.earlier:
        evidence.add(f"the goal of run {run.id}", run.goal)
        for receipt in run.receipts:
            if receipt.tool not in MEMORY_TOOLS:
                evidence.add_receipt(receipt, f"receipt {receipt.number} of run {run.id}")
        for claim in run.claims:
            if claim.source and claim.source.startswith("record "):
                evidence.add(claim.source, claim.text)
    return evidence


def _parts(prompt: Prompt, tools: list[Tool], conversation: Conversation) -> tuple[Part, ...]:
    sections = {
        "tools": show_tools(tools) if tools else "",
        **prompt.stable,
        "earlier turns": conversation.earlier_text(),
        **prompt.changing,
    }
    return tuple(measure(name, text) for name, text in sections.items() if text)
