"""The plugins of a host: listing, checking, switching, installing and writing them."""

import inspect
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, get_type_hints

lazy from pydantic_core import to_jsonable_python

from hermes_hookspecs import HermesError, InvalidInput, Unavailable

from ..config import set_config_key
from ..finding import Finding
from ..sandbox.shell import ConfinedShell
from ..shelf import ConnectorNotes
from ..spelling import suggestion
from ..workspace import Folder
from . import discovery, probe, scaffold
from .plugin import KINDS, BrokenPlugin, Plugin, same_distribution
lazy from ..host import Host
lazy from . import installer


@dataclass(frozen=True)
class Setting:
    name: str
    type: str
    required: bool
    default: Any
    description: str


@dataclass(frozen=True)
class Described:
    distribution: str
    version: str
    kind: str
    name: str
    status: str  # ok, disabled or broken
    reason: str | None = None  # why it is broken, or what it needs before it can serve
    summary: str = ""
    table: str = ""  # of config.toml
    settings: tuple[Setting, ...] = ()


class Plugins:
    """A plugin is named by KIND:NAME, by its name alone, or by its distribution."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def all(self) -> list[Described]:
        """Load each enabled plugin and call its hook, to see whether it works."""
        registry = self._host.registry
        described = [self._describe(plugin) for plugin in registry.plugins]
        groups = [discovery.PREFIX + kind.group for kind in KINDS.values()]
        for point in registry.strays:
            group, reason = discovery.PREFIX + point.group, "its entry_points.txt cannot be read"
            if point.group:
                reason = f"no hook reads the group '{group}'{suggestion(group, groups)}"
            distribution = point.about("Name"), point.about("Version")
            described.append(Described(*distribution, point.group, point.name, "broken", reason))
        return sorted(described, key=lambda each: (each.kind, each.name, each.distribution))

    def show(self, name: str) -> list[Described]:
        """Describe each plugin that the name means."""
        return [self._describe(plugin) for plugin in self._named(name)]

    def check(self, name: str) -> list[Finding]:
        """Load it, call its hook, and try all of the contract that changes nothing."""
        findings = []
        for plugin in self._named(name):
            try:
                findings.append(Finding(str(plugin), "ok", self._probe(plugin)))
            except BrokenPlugin as error:
                findings.append(Finding(str(plugin), "error", self._host.redact(error.cause)))
            except HermesError as error:
                text = self._host.redact(f"not checked further: {error}")
                findings.append(Finding(str(plugin), "warning", text))
        return findings

    def supply(self, plugin_id: str, **arguments: object) -> Any:
        """Call one plugin's hook as a turn would, with any of its arguments replaced."""
        return self._supply(self._one(plugin_id), arguments)

    def settings(self, plugin_id: str) -> Any:
        """Return one plugin's settings as its hook gets them, or raise what is wrong with them."""
        plugin = self._one(plugin_id)
        return self._host.registry.settings(plugin, plugin.name)

    def enable(self, name: str) -> list[Described]:
        """Take it off `disabled_plugins` in config.toml."""
        entries = self._host.config.disabled_plugins
        stale = name in entries and not self._find(name)  # uninstalled while it was disabled
        plugins = [] if stale else self._named(name)
        kept = [e for e in entries if e != name and not any(p.answers_to(e) for p in plugins)]
        # An entry that goes may have stood for other plugins too, which stay off.
        registry = self._host.registry
        others = [p for p in registry.plugins if registry.is_disabled(p) and p not in plugins]
        self._set_disabled(kept + [p.id for p in others if not any(map(p.answers_to, kept))])
        return [] if stale else self.show(name)

    def disable(self, name: str) -> list[Described]:
        """Add it to `disabled_plugins` in config.toml. It is then never imported."""
        first = self._named(name)[0]
        whole = same_distribution(name, first.distribution)
        entry = first.distribution if whole else self._one(name).id
        self._set_disabled(list(dict.fromkeys([*self._host.config.disabled_plugins, entry])))
        return self.show(name)

    def install(
        self, sources: Sequence[str], *, editable: bool = False, wheels: str | None = None
    ) -> list[str]:
        """Install paths, wheels, git URLs or names into Hermes's own environment.

        A name is looked up in `wheels`, a folder; without it, a hermes-* name is looked up where
        Hermes came from. Return the names of the distributions.
        """
        installed = installer.install(sources, editable, wheels)
        self._host.reload()
        return installed

    def uninstall(self, name: str) -> str:
        """Remove a distribution, and return its name."""
        distribution = self._one(name).distribution if self._find(name) else name
        installer.uninstall(distribution)
        self._host.reload()
        return distribution

    def new(self, kind: str, name: str, parent: str | os.PathLike[str] = ".") -> Path:
        """Write a small, complete distribution, and return its folder."""
        return scaffold.write(kind, name, Path(parent))

    def _describe(self, plugin: Plugin) -> Described:
        status, reason, settings = "ok", None, []
        if self._host.registry.is_disabled(plugin):
            status = "disabled"
        else:
            try:
                settings = self._settings(plugin)
                self._probe(plugin, deep=False)
            except BrokenPlugin as error:
                status, reason = "broken", self._host.redact(error.cause)
            except HermesError as error:
                reason = self._host.redact(str(error))
        return Described(
            plugin.distribution,
            plugin.about("Version"),
            plugin.kind.name,
            plugin.name,
            status,
            reason,
            plugin.about("Summary"),
            f"{plugin.kind.group}.{plugin.name}",
            tuple(settings),
        )

    def _probe(self, plugin: Plugin, *, deep: bool = True) -> str:
        registry = self._host.registry
        if registry.is_disabled(plugin):
            raise Unavailable(f"it is disabled; run `hermes plugin enable {plugin.id}`")
        if rivalry := registry.rivalry(plugin.kind, plugin.name):
            raise BrokenPlugin(plugin, rivalry)
        return probe.examine(plugin, self._supply(plugin, {"writable": False}), deep=deep)

    def _supply(self, plugin: Plugin, replaced: dict[str, Any]) -> Any:
        host = self._host
        workspace = Folder(Path.cwd(), host.home)
        usual: dict[str, Any] = {
            "name": plugin.name,
            "host": host,
            "home": host.home,
            "paths": host.skills.paths(),
            "workspace": workspace,
            "shell": ConfinedShell(host, workspace),
            "notes": ConnectorNotes(host, plugin),
            "writable": True,
        }
        return host.registry.supply(plugin.kind, plugin, table=plugin.name, **usual | replaced)

    def _settings(self, plugin: Plugin) -> list[Setting]:
        model = self._host.registry.settings_model(plugin)
        settings = []
        with plugin.guard():
            for name, field in model.model_fields.items() if model else ():
                required = field.is_required()
                default = None if required else field.get_default(call_default_factory=True)
                kind = _written(field.annotation)
                default = to_jsonable_python(default, fallback=str)
                about = field.description or ""
                settings.append(Setting(field.alias or name, kind, required, default, about))
        return settings

    def _find(self, name: str) -> list[Plugin]:
        return [plugin for plugin in self._host.registry.plugins if plugin.answers_to(name)]

    def _named(self, name: str) -> list[Plugin]:
        if found := self._find(name):
            return sorted(found, key=str)
        known = [n for p in self._host.registry.plugins for n in (p.id, p.name, p.distribution)]
        raise InvalidInput(f"there is no plugin '{name}'{suggestion(name, known)}")

    def _one(self, name: str) -> Plugin:
        first, *others = found = self._named(name)
        if others and not all(same_distribution(name, plugin.distribution) for plugin in found):
            choices = ", ".join(map(str, found))
            raise InvalidInput(f"'{name}' could mean {choices}; name one, or its distribution")
        return first

    def _set_disabled(self, entries: list[str]) -> None:
        if entries != self._host.config.disabled_plugins:
            self._host.prepare_home()
            set_config_key(self._host.config_path, "disabled_plugins", entries)
            self._host.reload()


def _written(annotation: Any) -> str:
    """Return a type as its author would write it, without the validators in it."""
    bare = get_type_hints(SimpleNamespace(__annotations__={"it": annotation}))["it"]
    return inspect.formatannotation(bare).replace("typing.", "")
