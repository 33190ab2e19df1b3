"""The tool that runs commands."""

from hermes_hookspecs import Shell, Tool, Workspace


def shell_tools(workspace: Workspace, shell: Shell) -> list[Tool]:
    return []
