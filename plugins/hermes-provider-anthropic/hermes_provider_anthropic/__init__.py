"""Reaches models through Anthropic's messages protocol."""

from hermes_hookspecs import Provider, hookimpl
from hermes_hookspecs.support.endpoint import ProviderSettings, Service
from hermes_hookspecs.support.streaming import StreamingProvider

from .messages import MESSAGES

HERMES_CONTRACT = 1

_ANTHROPIC = Service(
    "anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "/v1"
)


@hookimpl
def hermes_settings() -> type[ProviderSettings]:
    return ProviderSettings


@hookimpl
def hermes_provider(name: str, settings: ProviderSettings) -> Provider:
    return StreamingProvider(_ANTHROPIC.endpoint(name, settings), MESSAGES)
