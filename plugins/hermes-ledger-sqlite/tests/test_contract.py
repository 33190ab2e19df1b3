import pytest

from hermes_hookspecs.testing.contracts import LedgerContract


class TestContract(LedgerContract):
    @pytest.fixture
    def plugin(self):
        return "ledger:sqlite"
