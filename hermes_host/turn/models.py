"""Chooses a model, and asks it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from hermes_hookspecs import HermesError, Provider, Reply, Request, Unavailable
from hermes_hookspecs.support.text import well_formed

from ..names import MODEL_EXAMPLES, split_model
from ..plugins.plugin import PROVIDER, BrokenPlugin, Plugin
from ..spelling import suggestion
from .prices import Facts, look_up
lazy from ..employee.definition import Employee
lazy from ..host import Host, Warn


@dataclass(frozen=True)
class Model:
    """A model whose provider has all that it needs."""

    name: str  # PROVIDER/MODEL
    plugin: Plugin
    provider: Provider
    facts: Facts

    @property
    def id(self) -> str:
        """The provider's own name for it."""
        return split_model(self.name)[1]

    def ask(self, request: Request, on_text: Callable[[str], object]) -> Reply:
        """Stream one reply. What `on_text` raises is not held against the plugin."""
        for piece in self._pieces(request):
            if not isinstance(piece, str):
                return self.plugin.expect(piece, Reply)
            on_text(well_formed(piece))
        raise BrokenPlugin(self.plugin, "its stream ended without a Reply")

    def _pieces(self, request: Request) -> Iterator[object]:
        with self.plugin.guard():
            yield from self.provider.stream(request)


def preferences(host: Host, employee: Employee | None, asked: str | None = None) -> list[str]:
    """Return the one that was asked for, else the employee's own, else the configured one."""
    if asked is not None:
        return ["/".join(split_model(asked))]
    own = employee.soul.model_preferences if employee else []
    return own or ([host.config.model] if host.config.model else [])


def open_model(host: Host, name: str) -> tuple[Plugin, Provider]:
    """Return its provider, or raise a `HermesError` that says what is missing. No call is made."""
    provider, _ = split_model(name)
    known = {p.name for p in host.registry.plugins if p.kind is PROVIDER} | {*host.config.providers}
    if provider not in known:
        fix = "to add a server, set kind and base_url under [providers.NAME] in config.toml"
        raise Unavailable(f"there is no provider '{provider}' ({fix}){suggestion(provider, known)}")
    plugin = host.registry.select(PROVIDER, provider)
    return plugin, host.registry.supply(PROVIDER, plugin, provider)


def available_models(
    host: Host, names: Sequence[str], warn: Warn, *, remember: bool
) -> Iterator[Model]:
    """Yield the models that can be asked, in order, and say why each other one is passed over."""
    for name in names:
        try:
            plugin, provider = open_model(host, name)
            with plugin.guard():
                base_url = plugin.expect(provider.base_url, str)
                context = plugin.expect(getattr(provider, "context", None) or 0, int)
        except HermesError as error:
            warn(f"{name} is not available: {error}")
        else:
            facts = look_up(host, name, base_url, remember=remember)
            own = host.config.models.get(name)
            if context and not (own and own.context):
                facts = Facts(facts.price, context)
                warn(
                    f"{name} is taken to hold {context:,} tokens, since its server may cut more in "
                    f'silence. If it holds more, set `context` under [models."{name}"]'
                )
            yield Model(name, plugin, provider, facts)


def first_model(host: Host, models: Iterator[Model], reasons: Sequence[str]) -> Model:
    """Take the first, or raise a `HermesError` that says what to set.

    `reasons` is where `models` reports those that it passes over.
    """
    if (model := next(models, None)) is None:
        raise HermesError("\n".join(reasons) or how_to_choose(host))
    return model


def how_to_choose(host: Host) -> str:
    return (
        f"no model is chosen. Pass --model PROVIDER/MODEL, such as {MODEL_EXAMPLES}.\n"
        f'To keep the choice, put model = "PROVIDER/MODEL" in {host.config_path}'
    )
