import pytest

from hermes_hookspecs.testing.contracts import ProviderContract


class TestContract(ProviderContract):
    @pytest.fixture
    def plugin(self, hermes):
        return hermes.use("provider:anthropic", base_url=hermes.model.reply("Hello.").url)
