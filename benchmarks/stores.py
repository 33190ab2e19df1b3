"""Lets a benchmark keep its records in a Postgres of its own."""

import argparse
import os
import runpy
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hermes_host import Host

ROOT = Path(__file__).parents[1]

_servers: list[str] = []  # process ids


def add_store_option(parser: argparse.ArgumentParser) -> None:
    about = "postgres is installed with micromamba, into HERMES_LIVE_CACHE"
    parser.add_argument("--store", choices=["default", "postgres"], default="default", help=about)


@contextmanager
def host_with(store: str, home: str | Path) -> Iterator[Host]:
    host = Host(home)
    if store == "default":
        yield host
        return
    cache = os.environ.get("HERMES_LIVE_CACHE") or ROOT / ".tox/live-cache"
    with runpy.run_path(ROOT / "tests/live/postgres.py")["Postgres"].running(cache) as server:
        os.environ["HERMES_POSTGRES_URL"] = server.new_database()
        _servers.append((server.data / "postmaster.pid").read_text().split()[0])
        host.config = host.config.model_copy(update={"ledger": store, "substore": store})
        yield host


def cpu_seconds() -> float:
    """Return this process's, and on Linux that of the server's processes that answer it."""
    total = time.process_time()
    for server in _servers:
        with suppress(OSError):
            for child in Path(f"/proc/{server}/task/{server}/children").read_text().split():
                with suppress(OSError):
                    if b"127.0.0.1" in Path(f"/proc/{child}/cmdline").read_bytes():
                        total += int(Path(f"/proc/{child}/schedstat").read_text().split()[0]) / 1e9
    return total
