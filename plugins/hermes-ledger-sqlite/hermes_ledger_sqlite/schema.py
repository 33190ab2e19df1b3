"""The tables. A run's columns repeat the parts of its JSON that runs are selected and summed by."""

import sqlite3
from dataclasses import replace
from pathlib import Path

import msgspec

from hermes_hookspecs import HermesError, Run

FORMAT_VERSION = 2

_COLUMNS = "id, employee, status, kind, subject, is_root, day, usd, tokens, unpriced, json"
# An index has the other filters too, so that a run which fails one need not be read.
_SCHEMA = """
CREATE TABLE runs (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, employee TEXT NOT NULL,
    status TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT, is_root INTEGER NOT NULL,
    day TEXT NOT NULL, usd REAL NOT NULL, tokens INTEGER NOT NULL, unpriced INTEGER NOT NULL,
    json TEXT NOT NULL
);
CREATE INDEX by_employee ON runs (employee, position, status, kind, is_root);
CREATE INDEX by_status ON runs (status, position, employee, kind, is_root);
CREATE INDEX by_kind ON runs (kind, position, employee, status, is_root);
CREATE INDEX by_subject ON runs (subject, position) WHERE subject IS NOT NULL;
CREATE INDEX by_day ON runs (is_root, day, employee, usd, tokens, unpriced);
CREATE TABLE IF NOT EXISTS receipts (
    run TEXT NOT NULL, number INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (run, number)
);
CREATE TABLE entries (
    shelf TEXT NOT NULL, key TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (shelf, key)
) WITHOUT ROWID
"""
_STORE = (
    f"INSERT INTO runs ({_COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)"
    " ON CONFLICT (id) DO UPDATE SET status = ?3, usd = ?8, tokens = ?9, unpriced = ?10, json = ?11"
)


def store(database: sqlite3.Connection, run: Run) -> None:
    usage, json = run.usage, msgspec.json.encode(replace(run, receipts=())).decode()
    filed = (
        run.id,
        run.employee,
        run.status,
        run.kind,
        run.subject,
        not run.parent,
        run.started[:10],
    )
    cost = run.known_usd, usage.input_tokens + usage.output_tokens, usage.usd is None
    database.execute(_STORE, (*filed, *cost, json))


def prepare(database: sqlite3.Connection, path: Path) -> None:
    """Make the tables, or bring those of an earlier format up to date."""
    if _version(database, path) == FORMAT_VERSION:
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        if (version := _version(database, path)) == FORMAT_VERSION:  # another process was quicker
            return
        if version == 1:
            database.execute("ALTER TABLE runs RENAME TO old_runs")
        for statement in _SCHEMA.split(";"):
            database.execute(statement)
        if version == 1:
            for (json,) in database.execute("SELECT json FROM old_runs ORDER BY position"):
                store(database, msgspec.json.decode(json, type=Run))
            database.execute("DROP TABLE old_runs")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _version(database: sqlite3.Connection, path: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        known = f"this Hermes knows {FORMAT_VERSION}; upgrade Hermes"
        raise HermesError(f"{path} has format {version}, and {known}")
    return version
