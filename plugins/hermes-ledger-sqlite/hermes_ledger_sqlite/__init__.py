"""Keeps runs and receipts in <home>/ledger.db."""

from pathlib import Path

from hermes_hookspecs import Ledger, hookimpl

from .ledger import SqliteLedger

HERMES_CONTRACT = 1


@hookimpl
def hermes_ledger(home: Path) -> Ledger:
    return SqliteLedger(home)
