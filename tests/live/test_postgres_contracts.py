"""hermes-postgres passes the same contracts as the default ledger and substore."""

import pytest

from hermes_hookspecs.testing.contracts import LedgerContract, SubstoreContract

from .postgres import database, postgres  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.live


class TestLedger(LedgerContract):
    @pytest.fixture
    def plugin(self, database):
        return "ledger:postgres"


class TestSubstore(SubstoreContract):
    @pytest.fixture
    def plugin(self, database):
        return "substore:postgres"
