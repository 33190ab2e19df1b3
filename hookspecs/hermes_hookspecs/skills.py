"""Skills: instructions that an employee binds by name."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable


@dataclass(frozen=True)
class Skill:
    """A skill that loaded whole."""

    name: str
    description: str
    body: str
    source: str  # where it came from, for a person: a path or an address
    aliases: tuple[str, ...] = ()  # other names that find it
    folder: Path | None = None  # set only if it has reference files; the model may read them
    notes: tuple[str, ...] = ()  # flaws that did not stop it from loading


@dataclass(frozen=True)
class SkippedSkill:
    """A skill, or a whole place, that could not be loaded."""

    name: str  # empty for a place
    source: str
    reason: str


@runtime_checkable
class SkillSource(Protocol):
    """A place to find skills."""

    def find(self, names: Collection[str] | None) -> Iterable[Skill | SkippedSkill]:
        """Yield every skill that answers to one of the lower-case `names`, or all for None.

        Names match in any letter case. Yield those that share a name too, the winner first: the
        host reports the rest as shadowed.
        """
