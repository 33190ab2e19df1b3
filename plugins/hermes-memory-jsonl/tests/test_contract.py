import pytest

from hermes_hookspecs.testing.contracts import SubstoreContract


class TestContract(SubstoreContract):
    @pytest.fixture
    def plugin(self):
        return "substore:jsonl"
