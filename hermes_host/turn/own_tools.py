"""The host's own tools. They guard the binding, so no plugin supplies them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from hermes_hookspecs import Denied, Skill, Tool, ToolResult
from hermes_hookspecs.support.paging import page, page_of_file
from hermes_hookspecs.support.tools import tool

from ..employee.definition import Employee
from ..host import Host
from ..workspace import Folder
from .claims import Evidence
from .recall import Recall


def own_tools(
    recall: Recall, employee: Employee, skills: Sequence[Skill], home: Path
) -> list[Tool]:
    """Return those that have anything to read."""
    tools = _memory_tools(recall) if employee.memory.substores else []
    return [*tools, _skill_tool(skills, home)] if any(each.folder for each in skills) else tools


def lent_tools(host: Host, employee: Employee, skills: Sequence[Skill]) -> list[Tool]:
    """Return the same for use outside a turn, where no toolbox redacts what they give."""

    def redacted(tool: Tool, arguments: Mapping[str, Any]) -> ToolResult:
        result = tool.run(arguments)
        return replace(result, text=host.redact(result.text))

    recall = Recall(host.memory, employee, Evidence())
    tools = own_tools(recall, employee, skills, host.home)
    return [replace(tool, run=partial(redacted, tool)) for tool in tools]


def _memory_tools(recall: Recall) -> list[Tool]:
    """Let the model search what is bound. It cannot name an agent or a substore."""

    def memory_search(query: str) -> str:
        """Search your memory by keywords."""
        return recall.show(recall.search(query)) or "Nothing was found."

    def memory_open(id: str) -> str:
        """Read a recalled record whole, with the exchange around it."""
        return recall.open(id)

    return [tool(memory_search, effect="read"), tool(memory_open, effect="read")]


def _skill_tool(skills: Sequence[Skill], home: Path) -> Tool:
    """Let the model read the reference files of bound skills."""
    folders = {skill.name.lower(): skill.folder.resolve() for skill in skills if skill.folder}

    def read(skill: str, path: str = ".", start: Annotated[int, Field(ge=1)] = 1) -> ToolResult:
        """Read a file, or list a folder, that belongs to one of your skills."""
        if (root := folders.get(skill.lower())) is None:
            raise Denied(f"the skills with files are: {', '.join(folders)}")
        # A skill may lie in the home; the home must not be reached from a skill that holds it.
        folder = Folder(root, home if home.resolve().is_relative_to(root) else None)
        real = folder.resolve(path)
        if real.is_dir():
            entries = sorted(entry for entry in real.iterdir() if not folder.hides(str(entry)))
            names = (e.relative_to(root).as_posix() + "/" * e.is_dir() for e in entries)
            text = page(names, start)
        else:
            text = page_of_file(real, start)
        return ToolResult(text, opened=(real.relative_to(root).as_posix(),))

    return tool(read, effect="read", name="skill_read")
