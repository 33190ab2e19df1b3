"""All that is decided before anything is spent. A preview and a turn share it, so they agree."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from hermes_hookspecs import Part, Record, Skill, Tool

from ..employee.connectors import Link, link_connectors
from ..memory.memory import Memory
from .claims import Evidence
from .conversation import Conversation
from .delegation import delegate_tools
from .order import Order
from .own_tools import own_tools
from .prompt import Prompt, build_prompt, measure, show_tools
from .recall import Recall
lazy from ..host import Host, Warn
lazy from ..memory.copies import recalled_ids

NOTHING_CHECKED = "no tool for files or services is wired, so nothing could be checked"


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


def make_plan(host: Host, order: Order, warn: Warn, online: ExitStack | None) -> Plan:
    """Gather what the employee binds. Whatever is skipped goes to `warn`."""
    employee = order.employee
    goal, secrets = host.redact.counted(order.goal)
    if secrets:
        warn("the goal held a secret, which was redacted")
    skills = host.skills.bind(employee.skills, warn)
    evidence = _first_evidence(order, goal, skills)
    recall = Recall(Memory(host, warn, writable=online is not None), employee, evidence)
    recalled = recall.search(order.topic or goal, only_relevant=True)
    links = link_connectors(host, employee, order.workspace, warn, online)
    tools = [*_connectors_tools(links, warn), *delegate_tools(host, order, warn)]
    can_check = bool(tools) or any(link.pending for link in links)
    if not can_check:
        warn(NOTHING_CHECKED)
    tools += own_tools(recall, employee, skills, host.home)
    identity = host.redact(employee.soul.identity)
    unwired = [link.name for link in links if link.reason is not None]
    unwired += [*link.unwired for link in links]
    shown, notes = recall.show(recalled), host.redact(order.notes)
    prompt = build_prompt(
        identity, skills, shown, notes, goal, can_check=can_check, unwired=unwired
    )
    conversation = Conversation(prompt, tools, order.earlier)
    if order.stored:
        conversation.go_on_from(order.stored)
        recall.shown_before(recalled_ids(order.stored))
    parts = _parts(prompt, tools, conversation)
    return Plan(skills, recalled, links, tools, prompt, parts, conversation, evidence)


def _connectors_tools(links: list[Link], warn: Warn) -> list[Tool]:
    for link in links:
        if link.reason is not None:
            warn(f"the connector '{link.name}' is unwired: {link.reason}")
        for tool, reason in link.unwired.items():
            warn(f"the tool {tool} is unwired: {reason}")
        if link.pending:
            warn(f"the tools of the connector '{link.name}' are known only with --online")
    return [*link.tools for link in links]


def _first_evidence(order: Order, goal: str, skills: list[Skill]) -> Evidence:
    evidence = Evidence(order.workspace.root)
    if order.parent and order.parent.evidence:
        # A model wrote this goal, so it shows only what that model had been shown.
        shown = (claim.text for claim in order.parent.evidence.check(goal) if claim.source)
        evidence.add(f"run {order.parent.run_id}", "\n".join(shown))
    else:
        evidence.add("the goal", goal)
    evidence.add("the soul", order.employee.soul.identity)
    for skill in skills:
        evidence.add(f"skill {skill.name}", skill.body)
    for run in order.earlier:
        if not run.parent:
            evidence.add(f"the goal of run {run.id}", run.goal)
        for receipt in run.receipts:
            evidence.add_receipt(receipt, f"receipt {receipt.number} of run {run.id}")
        for claim in run.claims:
            if claim.source and claim.source.startswith("record "):
                evidence.add(claim.source, claim.text)
    for receipt in order.stored.receipts if order.stored else ():
        evidence.add_receipt(receipt, f"receipt {receipt.number}")
    return evidence


def _parts(prompt: Prompt, tools: list[Tool], conversation: Conversation) -> tuple[Part, ...]:
    sections = {
        "tools": show_tools(tools) if tools else "",
        **prompt.stable,
        "earlier turns": conversation.earlier_text(),
        **prompt.changing,
    }
    return tuple(measure(name, text) for name, text in sections.items() if text)
