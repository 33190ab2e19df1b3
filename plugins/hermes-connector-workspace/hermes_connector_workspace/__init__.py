"""Lists, reads and searches the files of the workspace."""

from hermes_hookspecs import Connector, Shell, Workspace, hookimpl
from hermes_hookspecs.support.tools import tool

from .shell import shell_tools
from .tools import WorkspaceTools

HERMES_CONTRACT = 1


@hookimpl
def hermes_connector(workspace: Workspace, shell: Shell) -> Connector:
    tools = WorkspaceTools(workspace)
    reading = [tool(each, effect="read") for each in (tools.list, tools.read, tools.search)]
    return Connector([*reading, *shell_tools(workspace, shell)])
