"""The connector that wires nothing."""

from hermes_hookspecs import Connector, Unavailable, hookimpl

HERMES_CONTRACT = 1


@hookimpl
def hermes_connector(name: str) -> Connector:
    """Under its own name it is a connector without tools. For any other, it declines."""
    if name != "offline":
        raise Unavailable("offline")
    return Connector()
