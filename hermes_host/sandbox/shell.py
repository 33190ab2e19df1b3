"""The shell that a connector is given."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hermes_hookspecs import Ran, Unavailable

if TYPE_CHECKING:
    from ..host import Host
    from ..workspace import Folder


class ConfinedShell:
    """Making one costs nothing, since every connector of every turn gets one."""

    def __init__(self, host: Host, workspace: Folder) -> None:
        self._host = host
        self._workspace = workspace

    def check(self) -> None:
        raise Unavailable("no sandbox is installed")

    def run(self, command: str, seconds: float) -> Ran:
        raise Unavailable("no sandbox is installed")

    def close(self) -> None:
        """End the commands that are still running, wait for that, and run no more."""
