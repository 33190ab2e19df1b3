import pytest

from hermes_hookspecs.testing.contracts import ConnectorContract


class TestContract(ConnectorContract):
    @pytest.fixture
    def plugin(self):
        return "connector:workspace"
