"""The connector that wires nothing."""

from hermes_hookspecs import Connector, Unavailable, hookimpl

HERMES_CONTRACT = 1


@hookimpl
def hermes_connector(name: str) -> Connector:
    if name == "offline":
        raise Unavailable("offline")
    raise Unavailable(f'it is switched off by kind = "offline" under [connectors.{name}]')
