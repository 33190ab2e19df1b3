"""A scratch home with its own database and workers, for fleet.py."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

import tomlkit
from bench import write

from hermes_fleet import Fleet
from hermes_host import Host

WORK = ("-m", "hermes_host", "fleet", "work", "--online")


class Site:
    def __init__(self, folder: Path, server: Any) -> None:
        self.server = server
        self.name = "Postgres" if server else "SQLite"
        self.url = server.new_database() if server else ""
        self.folder = Path(mkdtemp(dir=folder))
        self.home, self.workspace = self.folder / "home", self.folder / "workspace"
        self.workspace.mkdir()
        self.workers: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        os.environ.update(HERMES_HOST_HOME=str(self.home), HERMES_POSTGRES_URL=self.url)
        return self

    def __exit__(self, *error: object) -> None:
        for worker in self.workers:
            worker.kill()
            worker.wait()

    def configure(self, fleet: dict[str, Any], **keys: Any) -> None:
        shared = {"ledger": "postgres", "substore": "postgres"} if self.server else {}
        config = {**shared, **keys, "commands": {"fleet": fleet}}
        write(self.home / "config.toml", tomlkit.dumps(config))
        self.host = Host(self.home)
        self.fleet = Fleet(self.host)

    def employee(self, name: str, **keys: Any) -> None:
        definition = {**keys, "soul": {"identity": "You are being measured."}}
        write(self.home / f"employees/{name}.toml", tomlkit.dumps(definition))

    def submit(self, employee: str, goal: str) -> str:
        request = {"employee": employee, "goal": goal, "workspace": str(self.workspace)}
        return self.fleet.submit("turn", request).id

    def start(self, count: int, *arguments: str) -> None:
        with (self.folder / "log").open("a") as log:
            for _ in range(count):
                command = [sys.executable, "-P", *(arguments or WORK)]
                self.workers.append(subprocess.Popen(command, stdout=log, stderr=log))

    def drain(self) -> None:
        self.until(
            lambda: {w.pid for w in self.workers} <= {w.pid for w in self.fleet.status().workers}
        )
        for worker in self.workers:
            worker.terminate()
        assert not any(worker.wait() for worker in self.workers), self.log[-3000:]
        self.workers = []

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    def until(self, condition: Callable[[], object], pause: float = 0.1) -> None:
        deadline = time.monotonic() + 900
        while not condition():
            if time.monotonic() > deadline or any(each.poll() for each in self.workers):
                sys.exit(f"the fleet is stuck, or a worker has failed:\n{self.log[-3000:]}")
            time.sleep(pause)

    def workers_cpu(self) -> float:
        return sum(_seconds(_stat(worker.pid)[11:13]) for worker in self.workers)

    def server_cpu(self) -> float:
        if not self.server:
            return 0
        chief = (self.server.data / "postmaster.pid").read_text().split()[0]
        stats = {name: _stat(name) for name in os.listdir("/proc") if name.isdigit()}
        mine = (stat for name, stat in stats.items() if chief in (name, *stat[1:2]))
        return sum(_seconds(stat[11:15]) for stat in mine)


def _stat(pid: int | str) -> list[str]:
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return []


def _seconds(ticks: list[str]) -> float:
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
