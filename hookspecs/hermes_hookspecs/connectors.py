"""Connectors: the tools that an employee works with."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class ToolResult:
    """What a tool found. The host makes the receipt."""

    text: str  # counts as evidence for the answer, so do not repeat the arguments in it
    ok: bool = True
    opened: tuple[str, ...] = ()  # paths and addresses that the call really opened


@dataclass(frozen=True)
class Tool:
    """One thing that a model may call. `hermes_hookspecs.support.tools` makes one of a function."""

    name: str  # a verb; the model sees <connector>_<verb>
    description: str
    parameters: Mapping[str, Any]  # the JSON Schema of an object
    effect: Literal["read", "write"]  # a write runs only with the employee's permission
    run: Callable[[Mapping[str, Any]], ToolResult]  # validates the arguments itself


@dataclass(frozen=True)
class Connector:
    """The tools that the settings alone decide, and a way to get any others."""

    tools: Sequence[Tool] = ()
    # Entered only online, and left when the turn ends.
    connect: Callable[[], AbstractContextManager[Sequence[Tool]]] | None = None


class Workspace(Protocol):
    """The folder that a turn works in, with the host's rules for it."""

    @property
    def root(self) -> Path:
        """The folder, with links resolved."""

    def resolve(self, path: str) -> Path:
        """Return the real path for a model's `path`, which need not exist.

        Raise `Denied` if it, or a link on its way, leads outside or to something hidden.
        """

    def hides(self, path: str) -> bool:
        """Say whether a walk must pass over this entry: a secret, `.git` or the Hermes home.

        `path` is absolute, in a real folder that is not hidden itself. Links are not followed.
        """
