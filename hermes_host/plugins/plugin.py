"""One plugin, and the boundary that keeps its faults its own."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, is_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

import click
import msgspec

import hermes_hookspecs as contract
from hermes_hookspecs import HermesError


class BrokenPlugin(HermesError):
    """A plugin broke the contract."""

    def __init__(self, plugin: Plugin, cause: str) -> None:
        super().__init__(f"the plugin {plugin} is broken: {cause}")
        self.cause = cause


@dataclass(frozen=True)
class Kind[T]:
    """A kind of plugin, whose hook returns a `T`."""

    name: str
    group: str  # of entry points, and of tables in config.toml
    returns: Any

    @property
    def hook(self) -> str:
        return f"hermes_{self.name}"


SKILLS: Kind[contract.SkillSource] = Kind("skills", "skills", contract.SkillSource)
CONNECTOR: Kind[contract.Connector] = Kind("connector", "connectors", contract.Connector)
SUBSTORE: Kind[contract.Substore] = Kind("substore", "substores", contract.Substore)
LEDGER: Kind[contract.Ledger] = Kind("ledger", "ledgers", contract.Ledger)
TRANSCRIPT: Kind[contract.Transcript] = Kind("transcript", "transcripts", contract.Transcript)
DISTILLER: Kind[contract.Distiller] = Kind("distiller", "distillers", contract.Distiller)
PROVIDER: Kind[contract.Provider] = Kind("provider", "providers", contract.Provider)
SANDBOX: Kind[contract.Sandbox] = Kind("sandbox", "sandboxes", contract.Sandbox)
JOB: Kind[contract.JobKind] = Kind("job", "jobs", contract.JobKind)
COMMAND: Kind[click.Command] = Kind("command", "commands", click.Command)
OBSERVER: Kind[contract.Observer] = Kind("observer", "observers", Callable)

KINDS: dict[str, Kind[Any]] = {
    kind.name: kind
    for kind in (
        SKILLS,
        CONNECTOR,
        SUBSTORE,
        LEDGER,
        TRANSCRIPT,
        DISTILLER,
        PROVIDER,
        SANDBOX,
        JOB,
        COMMAND,
        OBSERVER,
    )
}


@dataclass(frozen=True)
class Plugin:
    """A plugin that was found. Nothing of it runs until `load` is called."""

    kind: Kind[Any]
    name: str
    load: Callable[[], object]
    about: Callable[[str], str]  # a field of its distribution's metadata

    @property
    def id(self) -> str:
        return f"{self.kind.name}:{self.name}"

    @property
    def distribution(self) -> str:
        return self.about("Name")

    def answers_to(self, name: str) -> bool:
        """Say whether this is its id, its name or its distribution."""
        if ":" in name:
            return name.lower() == self.id
        return name.lower() == self.name or same_distribution(name, self.distribution)

    def __str__(self) -> str:
        return f"{self.id} ({self.distribution})"

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Run the plugin's code. Whatever goes wrong in it comes out as a `HermesError`."""
        try:
            yield
        except HermesError, KeyboardInterrupt, GeneratorExit:
            raise
        except SystemExit as error:
            raise BrokenPlugin(self, f"it called sys.exit({error.code!r})") from error
        except BaseException as error:
            raise BrokenPlugin(self, f"{type(error).__name__}: {error}") from error

    @contextmanager
    def entered[T](
        self, manager: Callable[[], AbstractContextManager[T]], warn: Callable[[str], object]
    ) -> Iterator[T]:
        """Use the plugin's context manager. It can neither hide an error nor add one."""
        stack = ExitStack()
        with self.guard():
            value = stack.enter_context(manager())
        try:
            yield value
        finally:
            try:
                with self.guard():
                    stack.close()
            except HermesError as error:
                warn(str(error))

    def expect[T](self, value: object, expected: type[T]) -> T:
        """Return a copy of what the plugin gave, checked down to the types of its fields."""
        if not isinstance(value, expected):
            raise BrokenPlugin(self, f"it gave {type(value).__name__}, not {expected.__name__}")
        try:
            return msgspec.convert(_unpacked(value), expected)
        except msgspec.ValidationError as error:
            raise BrokenPlugin(self, f"it gave a wrong {expected.__name__}: {error}") from error


def same_distribution(one: str, other: str) -> bool:
    """Compare names as installers do."""
    return re.split(r"[-_.]+", one.lower()) == re.split(r"[-_.]+", other.lower())


def _unpacked(value: Any) -> Any:
    """msgspec trusts an instance of the right class, and checks only what it builds itself."""
    if hasattr(value, "__dataclass_fields__"):
        given = dict(vars(value))
        for name in _holders(value.__class__):
            given[name] = _unpacked(given[name])
        return given
    return [_unpacked(item) for item in value] if isinstance(value, list | tuple) else value


@cache
def _holders(record: Any) -> list[str]:
    """Return the fields that are meant to hold other records."""

    def holds(annotation: Any) -> bool:
        return is_dataclass(annotation) or any(map(holds, get_args(annotation)))

    return [name for name, annotation in get_type_hints(record).items() if holds(annotation)]
