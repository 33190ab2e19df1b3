"""Keep memory and the ledger in Postgres.

settings            where the database is
database            one connection, which waits out the loss of its server
schema.sql, texts   the tables; what Postgres cannot store as it is
session, ledger     holds, and writes that happen once; runs, receipts and shelves
substore, postings  records; which of them hold which terms
command, copying    `hermes postgres copy`
"""

import click
from pydantic import BaseModel

from hermes_hookspecs import Ledger, Substore, hookimpl

from .settings import Settings
lazy from .command import postgres
lazy from .ledger import PostgresLedger
lazy from .substore import PostgresSubstore

HERMES_CONTRACT = 1
HERMES_STORAGE = True


@hookimpl
def hermes_settings() -> type[BaseModel]:
    return Settings


@hookimpl
def hermes_ledger(settings: Settings) -> Ledger:
    url = settings.address()  # first, so that psycopg is not loaded where there is none
    return PostgresLedger(url)


@hookimpl
def hermes_substore(name: str, settings: Settings) -> Substore:
    url = settings.address()
    return PostgresSubstore(url, name)


@hookimpl
def hermes_command() -> click.Command:
    return postgres
