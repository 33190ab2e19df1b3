"""Sandboxes: a command, run within limits that the operating system enforces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Protocol, runtime_checkable

ANY_HOST = "*"  # among `hosts`: as much of the network as the sandbox can open


@dataclass(frozen=True)
class Confinement:
    """All that a command may reach, besides the system's programs and scratch folders.

    Of nested paths the innermost decides, except that nothing protected is ever writable. What is
    protected or hidden cannot be moved, not even with a folder above it.
    """

    folder: Path  # where it starts
    environment: Mapping[str, str]  # the sandbox adds a scratch HOME and TMPDIR, and its proxy
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    protected: Sequence[Path] = ()  # within those, yet only readable
    hidden: Sequence[Path] = ()  # within those, yet neither readable nor writable
    hosts: Sequence[str] = ()  # without any, there is no network
    # What to show, read-only, in place of these files. A sandbox that cannot do so ignores it.
    stand_ins: Mapping[Path, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Command:
    """What to run, and for how long."""

    arguments: Sequence[str]
    seconds: float
    output_bytes: int  # of more, the start and the end are kept, with a line that says so
    stdin: bytes = b""
    stop: Event | None = None  # once it is set, the command is ended


@dataclass(frozen=True)
class Ran:
    """How a command ended. None of its processes is left."""

    exit_code: int
    output: str  # standard output and error, as they came
    stopped: bool = False  # it was ended, at its time limit or by `stop`; `exit_code` is not 0


@runtime_checkable
class Sandbox(Protocol):
    """A way to confine commands. Several threads may use it at once."""

    def check(self, confinement: Confinement) -> None:
        """Raise `Unavailable`, with the fix, if it cannot enforce all of this on this machine."""

    def run(self, command: Command, confinement: Confinement) -> Ran:
        """Run the command. If the sandbox itself fails, raise `HermesError`; never run it bare."""
