import pytest

from hermes_hookspecs.testing.contracts import ProviderContract


class TestContract(ProviderContract):
    @pytest.fixture(params=["openai", "openai-responses", "openrouter", "ollama"])
    def plugin(self, hermes, request):
        return hermes.use(f"provider:{request.param}", base_url=hermes.model.reply("Hello.").url)
