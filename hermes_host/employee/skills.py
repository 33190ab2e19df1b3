"""Skills by name, from every plugin that supplies them."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from hermes_hookspecs import HermesError, InvalidInput, Skill, SkippedSkill

from ..finding import Finding
from ..plugins.plugin import SKILLS
from ..spelling import suggestion
lazy from ..host import Host, Warn


class Skills:
    """The skills that employees can bind."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def all(self) -> list[Skill]:
        """Return the skills that load and are not shadowed. The others are reported."""
        skills = []
        for found, fault in self._survey(None):
            if fault:
                self._host.warn(fault)
            elif isinstance(found, Skill):
                skills.append(found)
        return sorted(skills, key=lambda skill: skill.name.lower())

    def get(self, name: str) -> Skill:
        """Return one skill, or raise `InvalidInput`."""
        faults: list[str] = []
        skills = self.bind([name.lower()], faults.append)
        if not skills:
            raise InvalidInput(faults[-1])
        for fault in faults:
            self._host.warn(fault)
        return skills[0]

    def check(self, name: str | None = None) -> list[Finding]:
        """Report on one skill, or on all."""
        findings = []
        for found, fault in self._survey(None if name is None else [name.lower()]):
            if isinstance(found, SkippedSkill):
                findings.append(Finding(found.name or found.source, "error", fault))
            elif flaws := [fault] if fault else [f"{found.source}: {n}" for n in found.notes]:
                findings += [Finding(found.name, "warning", flaw) for flaw in flaws]
            else:
                findings.append(Finding(found.name, "ok", found.source))
        if name is not None and not findings:
            raise InvalidInput(_missing(name, self._known()))
        return findings

    def bind(self, names: Sequence[str], warn: Warn) -> list[Skill]:
        """Load these lower-case names in order, and report what is skipped or shadowed."""
        bound: list[Skill] = []
        for _, skill, faults in self.look_up(names):
            for fault in faults:
                warn(fault)
            if skill and skill not in bound:
                bound.append(skill)
        redact = self._host.redact
        return [replace(s, body=redact(s.body), description=redact(s.description)) for s in bound]

    def look_up(self, names: Sequence[str]) -> Iterator[tuple[str, Skill | None, list[str]]]:
        """Yield each name with its skill and its faults, all from one search.

        An empty name comes first, with the places that could not be searched.
        """
        by_name: dict[str, list[Skill | SkippedSkill]] = defaultdict(list)
        for each in self._find(names) if names else ():
            for name in dict.fromkeys(_names(each) or [""]):
                by_name[name].append(each)
        yield "", None, [_skipped(each) for each in by_name[""] if isinstance(each, SkippedSkill)]
        known = cache(self._known)
        for name in names:
            if not by_name[name]:
                yield name, None, [_missing(name, known())]
                continue
            winner, *losers = by_name[name]
            faults = [_shadowed(loser, winner) for loser in losers]
            if isinstance(winner, SkippedSkill):
                yield name, None, [*faults, _skipped(winner)]
            else:
                yield name, winner, faults

    def _survey(self, names: Collection[str] | None) -> Iterator[tuple[Skill | SkippedSkill, str]]:
        """Yield what is found, each with the reason that it cannot be bound, if any."""
        winners: dict[str, Skill | SkippedSkill] = {}
        for found in self._find(names):
            rivals = [winners.setdefault(name, found) for name in _names(found)]
            if isinstance(found, SkippedSkill):
                yield found, _skipped(found)
            else:
                reachable = any(rival is found for rival in rivals)
                yield found, "" if reachable else _shadowed(found, rivals[0])

    def _find(self, names: Collection[str] | None) -> Iterator[Skill | SkippedSkill]:
        host, registry = self._host, self._host.registry
        for name in registry.names(SKILLS):
            try:
                plugin = registry.select(SKILLS, name)
                source = registry.supply(SKILLS, plugin, name, home=host.home, paths=self.paths())
                with plugin.guard():
                    found = list(source.find(names))
                for each in found:
                    skipped = isinstance(each, SkippedSkill)
                    yield (
                        plugin.expect(each, SkippedSkill) if skipped else plugin.expect(each, Skill)
                    )
            except HermesError as error:
                yield SkippedSkill("", f"skills:{name}", str(error))

    def paths(self) -> list[Path]:
        """Return the configured folders. A relative one starts at the home, like its file."""
        configured = self._host.config.skills.get("paths", [])
        return [self._host.home / os.path.expanduser(path) for path in configured]

    def _known(self) -> set[str]:
        return {*_names(each) for each in self._find(None)}


def _names(found: Skill | SkippedSkill) -> list[str]:
    aliases = found.aliases if isinstance(found, Skill) else ()
    return [name.lower() for name in (found.name, *aliases) if name]


def _missing(name: str, known: set[str]) -> str:
    return f"the skill '{name}' was not found{suggestion(name, known)}"


def _skipped(skill: SkippedSkill) -> str:
    return f"skipped {skill.source}: {skill.reason}"


def _shadowed(loser: Skill | SkippedSkill, winner: Skill | SkippedSkill) -> str:
    return f"{loser.source} is shadowed by {winner.source}"
