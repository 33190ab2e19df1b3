"""Keeps each substore in <home>/memory/<substore>.jsonl, with a disposable index beside it."""

from pathlib import Path

from hermes_hookspecs import Substore, hookimpl

from .store import JsonlSubstore

HERMES_CONTRACT = 1


@hookimpl
def hermes_substore(name: str, home: Path, writable: bool) -> Substore:
    return JsonlSubstore(home / "memory" / f"{name}.jsonl", writable)
