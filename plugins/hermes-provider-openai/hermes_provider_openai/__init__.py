"""Reaches models through OpenAI's chat and responses protocols."""

from dataclasses import dataclass, replace

from hermes_hookspecs import Provider, hookimpl
from hermes_hookspecs.support.endpoint import ProviderSettings, Service
from hermes_hookspecs.support.streaming import Dialect, StreamingProvider

from .chat import chat
from .responses import RESPONSES


@dataclass(frozen=True)
class Plugin:
    """One entry point: a service, and the protocol that it speaks."""

    HERMES_CONTRACT = 1

    service: Service
    dialect: Dialect
    dialect_at_default_address: Dialect | None = None

    @hookimpl
    def hermes_settings(self) -> type[ProviderSettings]:
        return ProviderSettings

    @hookimpl
    def hermes_provider(self, name: str, settings: ProviderSettings) -> Provider:
        endpoint = self.service.endpoint(name, settings)
        if self.dialect_at_default_address and endpoint.base_url == self.service.base_url:
            return StreamingProvider(endpoint, self.dialect_at_default_address)
        return StreamingProvider(endpoint, self.dialect)


_OPENAI = Service("openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL")

# OpenAI's newer models refuse tools over chat, and most other servers speak only chat.
openai = Plugin(_OPENAI, chat("max_completion_tokens"), dialect_at_default_address=RESPONSES)
openai_responses = Plugin(replace(_OPENAI, name="openai-responses"), RESPONSES)
openrouter = Plugin(
    Service("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    chat("max_completion_tokens"),
)
ollama = Plugin(
    Service("ollama", "http://127.0.0.1:11434/v1", suffix="/v1", context=4096), chat("max_tokens")
)
llamacpp = Plugin(Service("llamacpp", "http://127.0.0.1:8080/v1", suffix="/v1"), chat("max_tokens"))
