"""The shell that a connector is given."""

import os
from dataclasses import replace
from functools import cached_property
from threading import Event, Lock

from hermes_hookspecs import Command, Confinement, HermesError, Place, Ran, Sandbox, Unavailable

from ..plugins.plugin import SANDBOX, Plugin
from .writable import narrower
lazy from ..host import Host
lazy from ..workspace import Folder
lazy from .reach import Reach

__all__ = ["ConfinedShell", "choose_sandbox", "narrower", "sandbox_for"]

OUTPUT_BYTES = 16_000
_DEFAULTS = ("bubblewrap", "srt")
# `pytest | tail` must not pass for a success. `pipefail` would also fail `yes | head` (141), and
# change what runs after it.
_FAIL_WITH_THE_PIPE = (
    """trap 'set -- $? "${PIPESTATUS[@]}"; [ $# -lt 3 ] || for code; do """
    """case $code in 0|141) ;; *) exit $code;; esac; done' EXIT\n"""
)


def choose_sandbox(host: Host, confinement: Confinement) -> tuple[Plugin, Sandbox]:
    """Return the first that can enforce this. If none can, raise `Unavailable` with the fixes."""
    reasons = []
    for name in [host.config.sandbox.lower()] if host.config.sandbox else _DEFAULTS:
        try:
            plugin = host.registry.select(SANDBOX, name)
            sandbox = host.registry.supply(SANDBOX, plugin, name)
            with plugin.guard():
                sandbox.check(confinement)
            return plugin, sandbox
        except HermesError as error:
            reasons.append(str(error))
    raise Unavailable(". Or: ".join(reasons))


def sandbox_for(host: Host, place: Place) -> tuple[Plugin, Sandbox]:
    return choose_sandbox(host, Confinement(place.folder, {}, [place.folder], hosts=place.hosts))


class ConfinedShell:
    """Making one costs nothing, since every connector of every turn gets one."""

    def __init__(self, host: Host, workspace: Folder) -> None:
        self._host = host
        self._workspace = workspace
        self._closed = Event()
        self._running = Lock()  # one command could change what was just worked out for another

    def check(self) -> None:
        """Raise `Unavailable`, with the fix, if commands cannot be confined here."""
        _ = self._reach, self._chosen

    def run(self, command: str, seconds: float, stdin: str = "", stop: Event | None = None) -> Ran:
        """Run a line of shell in the sandbox."""
        arguments = ["/bin/sh", "-c", "--", command]
        if os.path.exists("/bin/bash"):
            arguments = ["/bin/bash", "-c", "--", _FAIL_WITH_THE_PIPE + command]
        request = Command(arguments, seconds, OUTPUT_BYTES, stdin.encode(), stop or self._closed)
        with self._running:
            if self._closed.is_set():
                raise HermesError("the turn has ended, so the command was not run")
            reach, (plugin, sandbox) = self._reach, self._chosen
            notes: list[str] = []
            with reach.confinement(notes.append) as confinement, plugin.guard():
                ran = plugin.expect(sandbox.run(request, confinement), Ran)
        return replace(ran, output="\n".join([ran.output, *notes]))

    def close(self) -> None:
        """End the commands that are still running, wait for that, and run no more."""
        self._closed.set()
        with self._running:
            pass

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self._workspace, self._host.home)

    @cached_property
    def _chosen(self) -> tuple[Plugin, Sandbox]:
        return sandbox_for(self._host, self._workspace.place or Place(self._workspace.root))
