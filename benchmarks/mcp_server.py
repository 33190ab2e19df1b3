"""`hermes mcp serve`: its start, beside an empty server on the SDK, and a search's round trip."""

import json
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from bench import ROOT, install, ms, row, write
from search import BATCH, message, queries

from hermes_host import Host

BARE_SERVER = "from mcp.server import MCPServer; MCPServer('bare').run()"
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
EMPLOYEE = """\
skills = ["release"]
[soul]
identity = "You look after releases."
[memory]
substores = ["episodic", "semantic", "decision", "transcript"]
"""


def measure(work: Path, hermes: Path) -> None:
    """The server is no default plugin, so it gets an environment of its own."""
    measure_installed(work, install(work, "mcp", ROOT, ROOT / "plugins/hermes-server-mcp"))


def measure_installed(work: Path, programs: Path) -> None:
    serve = [programs / "hermes", "mcp", "serve", "ada"]
    for size in (100, 100_000):
        home = furnished(work / f"mcp-{size}", size)
        commands = serve, [programs / "python", "-c", BARE_SERVER]
        rounds = [[seconds_to_start(each, home) for each in commands] for _ in range(22)][1:]
        ours, bare = map(median, zip(*rounds, strict=True))
        what, more = f"`mcp serve` lists its tools, with {size:,} records", ours - bare
        row(
            what,
            ms(ours),
            f"an empty server: {ms(bare)}",
            f"{more * 1000:+.0f} ms",
            "+150 ms",
            more < 0.15,
        )

        served, direct = search_times(serve, home, size)
        more = median(served) - median(direct)
        ours_shown = f"{ms(median(served))}, p95 {ms(quantiles(served, n=20)[-1])}"
        beside = f"`Host.search`: {ms(median(direct))}"
        row(
            "A search through it",
            ours_shown,
            beside,
            f"{more * 1000:+.0f} ms",
            "+10 ms",
            more < 0.01,
        )


def furnished(home: Path, size: int) -> Path:
    write(home / "employees/ada.toml", EMPLOYEE)
    write(home / "skills/release/SKILL.md", "---\nname: release\ndescription: Tags.\n---\nTag it.")
    store = Host(home).memory.store("transcript")
    for start in range(0, size, BATCH):
        store.append([message(number) for number in range(start, min(size, start + BATCH))])
    return home


@contextmanager
def connected(command: list[str | Path], home: Path) -> Iterator[tuple[Callable, int]]:
    """Speak the protocol by hand, so that no client's work is timed."""
    variables = {"HOME": str(home), "HERMES_HOST_HOME": str(home), "PATH": os.defpath}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=variables, cwd=home, text=True, **pipes) as server:

        def send(**fields: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **fields}), file=server.stdin, flush=True)

        def ask(method: str, **params: object) -> dict:
            send(id=time.monotonic_ns(), method=method, params=params)
            return json.loads(server.stdout.readline())["result"]

        ask("initialize", **HELLO)
        send(method="notifications/initialized")
        yield ask, server.pid


def seconds_to_start(command: list[str | Path], home: Path) -> float:
    started = time.perf_counter()
    with connected(command, home) as (ask, _):
        ask("tools/list")
        return time.perf_counter() - started


def search_times(command: list[str | Path], home: Path, size: int) -> tuple[list[float], ...]:
    make_query = queries(size, random.Random(size))["8 words of a record"]
    search = partial(Host(home).search, agent="ada", limit=8)
    served, direct = [], []
    with connected(command, home) as (ask, _):
        for query, _ in (make_query() for _ in range(101)):
            started = time.perf_counter()
            result = ask("tools/call", name="memory_search", arguments={"query": query})
            between = time.perf_counter()
            search(query)
            direct.append(time.perf_counter() - between)
            served.append(between - started)
            assert '"origin"' in result["content"][0]["text"], result
    return served[1:], direct[1:]
