"""Lists, reads and searches the files of the workspace."""

from hermes_hookspecs import Connector, Workspace, hookimpl
from hermes_hookspecs.support.tools import tool

from .tools import WorkspaceTools

HERMES_CONTRACT = 1


@hookimpl
def hermes_connector(workspace: Workspace) -> Connector:
    tools = WorkspaceTools(workspace)
    return Connector([tool(each, effect="read") for each in (tools.list, tools.read, tools.search)])
