"""What one employee binds, asked of the host anew each time. It knows nothing of MCP."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from hermes_hookspecs import HermesError, InvalidInput, Skill, Tool, ToolResult
from hermes_hookspecs.support.tools import tool
from hermes_host import Host

_INCOMPLETE = "[This may be incomplete: the server's standard error has a warning.]"


class Library:
    """Making one raises `InvalidInput` if there is no such employee."""

    def __init__(
        self, home: str | os.PathLike[str], employee: str, warn: Callable[[str], object]
    ) -> None:
        self._host = Host(home, warn=self._note)
        self._employee = employee
        self._config: bytes | None = None
        self._warn = warn
        self._warned: set[str] = set()
        self._warnings = 0
        self.employee_id = self._host.employees.get(employee).id

    def skills(self) -> list[Skill]:
        self._follow_config()
        return self._host.employees.skills(self._employee)

    def skill(self, name: str) -> Skill:
        skills = {each.name.lower(): each for each in self.skills()}
        if name.lower() not in skills:
            raise InvalidInput(f"there is no such skill; there are: {', '.join(skills) or 'none'}")
        return skills[name.lower()]

    def tools(self, *, skills: bool = True) -> list[Tool]:
        self._follow_config()
        return [*self._host.employees.tools(self._employee, skills=skills), *self._skill_tools]

    def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        """Run a tool. Whatever is refused or goes wrong is a failed result."""
        try:
            # Finding skills takes as long as a search, so a call of memory does without.
            offered = self.tools(skills=name not in ("memory_search", "memory_open"))
            tools = {each.name: each for each in offered}
            if name not in tools:
                raise InvalidInput(f"there is no such tool; there are: {', '.join(tools)}")
            before = self._warnings
            result = tools[name].run(arguments)
        except HermesError as error:
            return ToolResult(str(error), ok=False)
        if self._warnings == before:
            return result
        # A warning may name what is not bound, so the client only hears that there is one.
        return replace(result, text=f"{result.text}\n{_INCOMPLETE}")

    def _follow_config(self) -> None:
        """A reload scans for plugins and loads them again, which takes longer than a search."""
        try:
            config = (self._host.home / "config.toml").read_bytes()
        except OSError as error:
            config = str(error).encode()
        if config != self._config:
            self._config = config
            self._host.reload()

    @cached_property
    def _skill_tools(self) -> list[Tool]:
        def skill_list() -> str:
            """List your skills: instructions for kinds of work. Each says when it applies."""
            entries = ({"name": s.name, "description": s.description} for s in self.skills())
            return (
                "\n".join(json.dumps(e, ensure_ascii=False) for e in entries) or "There are none."
            )

        def skill_get(name: str) -> str:
            """Get the instructions of one of your skills."""
            return self.skill(name).body

        return [tool(skill_list, effect="read"), tool(skill_get, effect="read")]

    def _note(self, warning: str) -> None:
        """Each request meets the same faults again, and the log needs each once."""
        self._warnings += 1
        if warning not in self._warned:
            self._warned.add(warning)
            self._warn(warning)
