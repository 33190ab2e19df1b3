"""Selects plugins by name and loads them on first use. The only module that calls pluggy."""

import io
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout, suppress
from pathlib import Path
from threading import RLock
from typing import Any

import pluggy
lazy from pydantic import BaseModel

from hermes_hookspecs import CONTRACT_VERSION, HermesError, InvalidInput, Unavailable, hooks

from .plugins import discovery
from .plugins.offline import without_network
from .plugins.plugin import KINDS, SUBSTORE, BrokenPlugin, Kind, Plugin
from .spelling import suggestion
lazy from .config import Config
lazy from .validation import validate


class Registry:
    """The plugins of one host."""

    def __init__(self, config: Config, config_path: Path, given: Mapping[str, object]) -> None:
        self._config = config
        self._config_path = config_path
        self._loaded: dict[Plugin, pluggy.HookRelay | HermesError] = {}
        self._lock = RLock()
        kinds = {kind.group: kind for kind in KINDS.values()}
        points = discovery.installed()
        found = (
            Plugin(kinds[p.group], p.name, p.load, p.about) for p in points if p.group in kinds
        )
        self.strays = [point for point in points if point.group not in kinds]
        self.plugins = [plugin for plugin in found if plugin.id not in given]
        self.plugins += [_given(plugin_id, module) for plugin_id, module in given.items()]

    def names(self, kind: Kind[Any]) -> list[str]:
        """Return the names that enabled plugins of this kind supply, sorted."""
        return sorted({p.name for p in self.plugins if p.kind is kind and not self.is_disabled(p)})

    def is_disabled(self, plugin: Plugin) -> bool:
        return any(map(plugin.answers_to, self._config.disabled_plugins))

    def rivalry(self, kind: Kind[Any], name: str) -> str | None:
        """Say so if several plugins supply this name. The order of installing never decides."""
        rivals = [p for p in self._named(kind, name) if not self.is_disabled(p)]
        if len(rivals) < 2:
            return None
        both = " and ".join(sorted(plugin.distribution for plugin in rivals))
        fix = "drop one with `hermes plugin disable DISTRIBUTION`"
        return f"{both} both supply the {kind.name} '{name}'; {fix}"

    def select(self, kind: Kind[Any], name: str, default: str | None = None) -> Plugin:
        """Return the plugin that serves `name`: its table's `kind`, else `default` or itself."""
        wanted = str(self._table(kind, name).get("kind") or default or name).lower()
        if rivalry := self.rivalry(kind, wanted):
            raise HermesError(rivalry)
        named = self._named(kind, wanted)
        if enabled := [plugin for plugin in named if not self.is_disabled(plugin)]:
            return enabled[0]
        if named:
            raise Unavailable(f"{named[0]} is disabled; run `hermes plugin enable {named[0].id}`")
        known = {*self.names(kind), *self._config.tables(kind.group)} - {wanted, name}
        fix = f"hermes-{kind.name}-{wanted} would"
        if self._table(kind, name):
            fix += f"; or set kind under [{kind.group}.{name}]"
        raise Unavailable(
            f"no installed plugin supplies the {kind.name} '{wanted}' "
            f"({fix}){suggestion(wanted, known)}"
        )

    def supply[T](
        self, kind: Kind[T], plugin: Plugin, name: str, table: str = "", **arguments: object
    ) -> T:
        """Call the plugin's hook for `name`, with the settings in its table or in `table`."""
        settings = self.settings(plugin, table or name)
        supplied = self._call(plugin, kind.hook, name=name, settings=settings, **arguments)
        if not isinstance(supplied, kind.returns):
            given, wanted = type(supplied).__name__, kind.returns.__name__
            raise BrokenPlugin(plugin, f"{kind.hook} returned {given}, which is no {wanted}")
        return supplied  # type: ignore[no-any-return]

    def settings_model(self, plugin: Plugin) -> type[BaseModel] | None:
        model = self._call(plugin, "hermes_settings")
        if model is None:
            return None
        if isinstance(model, type) and issubclass(model, BaseModel):
            return model
        raise BrokenPlugin(plugin, "hermes_settings must return a pydantic model class")

    def settings(self, plugin: Plugin, name: str) -> BaseModel | None:
        """Validate the table `name`, or else one that it shares, against the plugin's model."""
        model = self.settings_model(plugin)
        nothing: tuple[str, dict[str, Any]] = f"{plugin.kind.group}.{name}", {}
        under, table = next(self._filled_tables(plugin, name, model), nothing)
        if model is None:
            if table:
                raise InvalidInput(
                    f"{self._config_path}: unknown key '{under}.{next(iter(table))}'; "
                    f"{plugin.id} has no settings"
                )
            return None
        with plugin.guard():
            return validate(model, table, self._config_path, under)

    def is_storage(self, name: str) -> bool:
        """Say whether this substore plugin only keeps substores, and adds none of its own."""
        with suppress(HermesError):  # a broken one is reported when its substore is used
            for plugin in self._named(SUBSTORE, name):
                if not self.is_disabled(plugin) and self._relay(plugin):
                    return bool(getattr(plugin.load(), "HERMES_STORAGE", False))
        return False

    def _filled_tables(
        self, plugin: Plugin, name: str, model: type[BaseModel] | None
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        """A substore falls back on its plugin's table. Namesakes with one model share a table."""
        places = [(plugin, name)]
        if plugin.kind is SUBSTORE or name == plugin.name:
            others = (p for p in self.plugins if p.name == plugin.name and not self.is_disabled(p))
            places += [(each, each.name) for each in (plugin, *others)]
        for each, title in places:
            table = {k: v for k, v in self._table(each.kind, title).items() if k != "kind"}
            if table and (each is plugin or (model and self.settings_model(each) is model)):
                yield f"{each.kind.group}.{title}", table

    def _named(self, kind: Kind[Any], name: str) -> list[Plugin]:
        return [plugin for plugin in self.plugins if plugin.kind is kind and plugin.name == name]

    def _table(self, kind: Kind[Any], name: str) -> dict[str, Any]:
        return self._config.tables(kind.group).get(name, {})

    def _call(self, plugin: Plugin, hook: str, **arguments: object) -> object:
        relay = self._relay(plugin)
        with plugin.guard(), without_network():
            return getattr(relay, hook)(**arguments)

    def _relay(self, plugin: Plugin) -> pluggy.HookRelay:
        with self._lock:
            if plugin not in self._loaded:
                try:
                    self._loaded[plugin] = _load(plugin)
                except HermesError as error:  # kept, since a second import would not repeat it
                    self._loaded[plugin] = error
        if isinstance(relay := self._loaded[plugin], HermesError):
            raise relay
        return relay


def _load(plugin: Plugin) -> pluggy.HookRelay:
    """Each plugin gets a manager of its own, so none can wrap, shadow or invalidate another."""
    with plugin.guard():
        with without_network(), redirect_stdout(io.StringIO()) as printed:
            module = plugin.load()
        if printed.getvalue():
            raise BrokenPlugin(plugin, "it prints while it loads, which would corrupt output")
        if (version := getattr(module, "HERMES_CONTRACT", 1)) != CONTRACT_VERSION:
            cause = f"it is made for contract {version!r}, and this Hermes has {CONTRACT_VERSION}"
            raise BrokenPlugin(plugin, cause)
        manager = pluggy.PluginManager("hermes")
        manager.add_hookspecs(hooks)
        try:
            manager.register(module, plugin.id)
            manager.check_pending()
        except pluggy.PluginValidationError as error:
            raise BrokenPlugin(plugin, " ".join(str(error).split())) from error
    if not getattr(manager.hook, plugin.kind.hook).get_hookimpls():
        raise BrokenPlugin(plugin, f"it has no {plugin.kind.hook} marked with @hookimpl")
    return manager.hook


def _given(plugin_id: str, module: object) -> Plugin:
    kind, _, name = plugin_id.partition(":")
    if kind not in KINDS or not name:
        raise InvalidInput(f"'{plugin_id}' is not KIND:NAME{suggestion(kind, KINDS)}")
    return Plugin(KINDS[kind], name, lambda: module, lambda field: {"Name": "given"}.get(field, ""))
