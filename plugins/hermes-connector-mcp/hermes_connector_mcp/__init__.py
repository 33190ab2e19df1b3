"""Makes any MCP server a connector."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hermes_hookspecs import Connector, Tool, hookimpl

from .settings import Settings
lazy from .session import open_session
lazy from .tools import offered_tools

HERMES_CONTRACT = 1


@hookimpl
def hermes_settings() -> type[Settings]:
    return Settings


@hookimpl
def hermes_connector(name: str, settings: Settings) -> Connector:
    target = settings.target(name)

    @contextmanager
    def connect() -> Iterator[Sequence[Tool]]:
        with open_session(target, settings) as session:
            yield offered_tools(name, settings, session.listed, session.call)

    return Connector(connect=connect)
