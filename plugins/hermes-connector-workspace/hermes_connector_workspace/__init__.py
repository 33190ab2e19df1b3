"""Reads and changes the files of the workspace, and runs commands in it."""

from hermes_hookspecs import Connector, Shell, Workspace, hookimpl
from hermes_hookspecs.support.tools import tool

from .shell import shell_tools
from .tools import WorkspaceTools
from .writing import writing_tools

HERMES_CONTRACT = 1


@hookimpl
def hermes_connector(workspace: Workspace, shell: Shell) -> Connector:
    tools = WorkspaceTools(workspace)
    reading = [tool(each, effect="read") for each in (tools.list, tools.read, tools.search)]
    return Connector([*reading, *writing_tools(workspace), *shell_tools(workspace, shell)])
