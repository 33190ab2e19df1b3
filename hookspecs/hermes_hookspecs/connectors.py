"""Connectors: the tools that an employee works with."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from .sandboxes import Ran


@dataclass(frozen=True)
class ToolResult:
    """What a tool found. The host makes the receipt."""

    text: str  # counts as evidence for the answer, so do not repeat the arguments in it
    ok: bool = True
    opened: tuple[str, ...] = ()  # paths and addresses that the call really opened
    exit_code: int | None = None  # of a command that it ran


@dataclass(frozen=True)
class Change:
    """What a call would do, for the person who is asked to approve it."""

    shown: str  # such as a diff; the host shows the arguments itself
    state: str  # of what it would change, such as a hash. If that differs later, approval is void


@dataclass(frozen=True)
class Tool:
    """One thing that a model may call. `hermes_hookspecs.support.tools` makes one of a function.

    Each call has a thread of its own, and calls that only read run side by side.
    """

    name: str  # a verb; the model sees <connector>_<verb>
    description: str
    parameters: dict[str, Any]  # the JSON Schema of an object
    effect: Literal["read", "write"]  # a write runs only with the employee's permission
    run: Callable[[Mapping[str, Any]], ToolResult]  # validates the arguments itself
    # Changes nothing. Raises `HermesError` if the call could not succeed, so nobody is asked.
    preview: Callable[[Mapping[str, Any]], Change] | None = None
    # Called only if the employee may use the tool. Raises `Unavailable` to leave it unwired.
    check: Callable[[], object] | None = None
    # Given the arguments and the time of a write that was cut short: its result if it took effect,
    # or None if it is safe to run again. If it raises `HermesError` or is absent, a person decides.
    look_up: Callable[[Mapping[str, Any], str], ToolResult | None] | None = None


@dataclass(frozen=True)
class Occurrence:
    """Something that happened outside, and may start a job."""

    key: str  # the same each time that it is reported, and for nothing else
    name: str  # such as issue_labelled
    text: str  # for the job's goal. A stranger may have written it
    facts: Mapping[str, str] = field(default_factory=dict)  # to choose by, such as `label`


@dataclass(frozen=True)
class Polled:
    occurrences: Sequence[Occurrence]  # the oldest first
    cursor: str


@dataclass(frozen=True)
class Connector:
    """The tools that the settings alone decide, and a way to get any others."""

    tools: Sequence[Tool] = ()
    # Entered only online, and left when the turn ends.
    connect: Callable[[], AbstractContextManager[Sequence[Tool]]] | None = None
    address: str | None = None  # of what its tools act on, such as a repository's web page
    events: Sequence[str] = ()  # the names that its occurrences can have
    # What happened since the cursor, but for its own tools' writes. It may repeat itself. Without
    # a cursor it reports nothing, and gives the one for now.
    poll: Callable[[str | None], Polled] | None = None


class Workspace(Protocol):
    """The folder that a turn works in, with the host's rules for it."""

    @property
    def root(self) -> Path:
        """The folder, with links resolved."""

    def resolve(self, path: str) -> Path:
        """Return the real path for a model's `path`, which need not exist.

        Raise `Denied` if it, or a link on its way, leads outside or to something hidden.
        """

    def resolve_for_writing(self, path: str) -> Path:
        """The same, and raise `Denied` too if the employee's `paths` do not cover it."""

    def hides(self, path: str) -> bool:
        """Say whether a walk must pass over this entry: a secret, `.git` or the Hermes home.

        `path` is absolute, in a real folder that is not hidden itself. Links are not followed.
        """


class Shell(Protocol):
    """Runs commands in the workspace: always in a sandbox, and within the employee's `paths`."""

    def check(self) -> None:
        """Raise `Unavailable`, with the fix, if no sandbox works here."""

    def run(self, command: str, seconds: float) -> Ran:
        """Run a line of shell. It is ended after `seconds`, or when the turn ends."""


class Notes(Protocol):
    """Small JSON values that a connector keeps in the ledger, such as what it is about to write.

    All who share the ledger see them. `memory forget` does not: keep ids and digests, not words.
    """

    def now(self) -> str:
        """Return the time, by the clock that a write's time for `look_up` comes from."""

    def get(self, key: str) -> Any:
        """Return the value, or None."""

    def update(self, key: str, change: Callable[[Any], Any]) -> None:
        """Store what `change` makes of the value, atomically. It may be called more than once."""


def faults_of(connector: str, tools: Sequence[object]) -> list[str]:
    """Say what is wrong with a connector's tools. The host wires none that has a fault."""
    faults, names = [], set()
    for tool in tools:
        if not isinstance(tool, Tool):
            faults.append(f"one of its tools is {type(tool).__name__}, not Tool")
            continue
        name = f"{connector}_{tool.name}"
        rules = {
            "a name of 1 to 64 letters, digits, '-' and '_'": re.fullmatch(
                r"[\w-]{1,64}", name, re.A
            ),
            "a name of its own": name not in names,
            "a description": isinstance(tool.description, str) and tool.description.strip(),
            "the effect 'read' or 'write'": tool.effect in ("read", "write"),
            "the JSON Schema of an object": _is_object_schema(tool.parameters),
            "a function to run": callable(tool.run),
        }
        faults += [f"the tool {name} needs {rule}" for rule, kept in rules.items() if not kept]
        names.add(name)
    return faults


def _is_object_schema(schema: object) -> bool:
    try:
        json.dumps(schema, allow_nan=False, ensure_ascii=False).encode()
    except TypeError, ValueError:
        return False
    return isinstance(schema, dict) and schema.get("type") == "object"
