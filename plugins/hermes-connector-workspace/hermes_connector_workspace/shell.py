"""The tool that runs commands."""

import os
import re
from typing import Annotated

from pydantic import Field

from hermes_hookspecs import Denied, Shell, Tool, ToolResult, Workspace
from hermes_hookspecs.support.tools import tool

# Quoted text, and bare words. A colon ends one, as in tests/test_a.py::test_b.
_WORD = re.compile(r"""(?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s"'`;&|<>()=:]+""")
_MAX_WORDS = 200


def shell_tools(workspace: Workspace, shell: Shell) -> list[Tool]:
    def run(
        command: Annotated[str, Field(min_length=1)],
        seconds: Annotated[int, Field(ge=1, le=3600)] = 120,
    ) -> ToolResult:
        """Run a shell command in the workspace, in a sandbox without network. Git is read-only.
        Only the workspace's files outlast the command."""
        ran = shell.run(command, seconds)
        ending = (
            f"stopped; its limit was {seconds} s" if ran.stopped else f"exit code {ran.exit_code}"
        )
        return ToolResult(
            f"[{ending}]\n{ran.output}".rstrip(),
            ok=not ran.stopped,
            opened=_paths_in(command, workspace),
            exit_code=ran.exit_code or int(ran.stopped),
        )

    return [tool(run, effect="write", name="shell", check=shell.check)]


def _paths_in(command: str, workspace: Workspace) -> tuple[str, ...]:
    def is_there(word: str) -> bool:
        try:
            return os.path.exists(workspace.root / word) and workspace.resolve(word).exists()
        except Denied:
            return False

    words = list(dict.fromkeys(_WORD.findall(command)))
    return tuple(filter(is_there, words[:_MAX_WORDS]))
