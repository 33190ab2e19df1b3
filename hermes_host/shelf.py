"""Small values that all who share a ledger share, such as activations and daily spend."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from hermes_hookspecs import HermesError, Ledger

from .plugins.plugin import Plugin
lazy from .host import Host


@dataclass(frozen=True)
class Shelf[T]:
    """Values by key. They are stored as JSON, so `holds` is a dataclass or a plain type."""

    name: str
    holds: type[T]
    _ledger: Ledger
    _plugin: Plugin
    _prepare: Callable[[], object]

    def get(self, key: str) -> T | None:
        return self._read(key).get(key)

    def all(self) -> dict[str, T]:
        return self._read(None)

    def update(self, key: str, change: Callable[[T | None], T | None]) -> T | None:
        """Store and return what `change` makes of the value, atomically. None means no value.

        `change` may be called more than once. Keep it quick, and do not use the ledger in it.
        """
        changed: T | None = None

        def rewrite(text: str | None) -> str | None:
            nonlocal changed
            changed = change(None if text is None else self._decoded(key, text))
            return None if changed is None else msgspec.json.encode(changed).decode()

        self._prepare()
        with self._plugin.guard():
            self._ledger.update(self.name, key, rewrite)
        return changed

    def _read(self, key: str | None) -> dict[str, T]:
        with self._plugin.guard():
            return {
                k: self._decoded(k, text) for _, k, text in self._ledger.entries(self.name, key)
            }

    def _decoded(self, key: str, text: str) -> T:
        try:
            return msgspec.json.decode(text, type=self.holds)
        except msgspec.DecodeError as error:
            raise HermesError(f"the ledger's entry {self.name}/{key} is wrong: {error}") from error


@dataclass(frozen=True)
class ConnectorNotes:
    """A connector plugin's own shelf. The ledger is not opened unless it is used."""

    _host: Host
    _plugin: Plugin

    def now(self) -> str:
        return self._host.now()

    def get(self, key: str) -> Any:
        return self._shelf().get(key)

    def update(self, key: str, change: Callable[[Any], Any]) -> None:
        self._shelf().update(key, change)

    def _shelf(self) -> Shelf[Any]:
        return self._host.log.shelf(self._plugin.id, object)
