import pytest

from hermes_hookspecs import Unavailable
from hermes_hookspecs.testing.contracts import ConnectorContract


class TestContract(ConnectorContract):
    @pytest.fixture
    def plugin(self):
        return "connector:offline"


def test_it_wires_no_other_connector_and_says_why(hermes):
    with pytest.raises(Unavailable, match=r"^offline$"):
        hermes.host().plugins.supply("connector:offline", name="workspace")
