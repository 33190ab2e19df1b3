"""Finds Agent Skills in folders."""

from collections.abc import Sequence
from pathlib import Path

from hermes_hookspecs import SkillSource, hookimpl

from .discovery import Root
from .source import FolderSkills

HERMES_CONTRACT = 1

_USUAL_PLACES = ("~/.hermes/skills", "~/.agents/skills", "~/.claude/skills", "~/.codex/skills")


@hookimpl
def hermes_skills(home: Path, paths: Sequence[Path]) -> SkillSource:
    return FolderSkills(
        [
            Root(home / "skills"),
            *(Root(path, configured=True) for path in paths),
            *(Root(Path(place)) for place in _USUAL_PLACES),
        ]
    )
