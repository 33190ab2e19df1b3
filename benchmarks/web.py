"""Times every page of `hermes web` in a large home. See plugins/hermes-web/README.md."""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from http.cookiejar import CookieJar
from itertools import batched
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.parse import quote, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from bench import write
from search import BATCH, message, prose

from hermes_hookspecs import Claim, Part, Pending, Receipt, Run, Usage
from hermes_host import Host

TARGET_MS = 100
EMPLOYEES = ["ada", *(f"employee-{number}" for number in range(1, 20))]
DAYS = 30
LOOP = "f" * 12
EMPLOYEE = """connectors = ["workspace"]
[soul]
identity = "You are being timed."
[memory]
substores = ["episodic", "semantic", "decision", "transcript"]
"""
SCHEDULE = '[[schedule]]\ncron = "{} 9 * * 1-5"\ngoal = "Look around."\n'
STATUSES = {"ok": 900, "unverified": 60, "failed": 25, "stopped": 14, "waiting": 1}


def run_id(number: int) -> str:
    return f"{number:012x}"


def a_run(number: int, count: int) -> Run:
    """A turn with a prompt of 2 KB and three receipts. One in five is an automation's."""
    chance, text = random.Random(number), prose(random.Random(number % 100), 250)
    at = f"{datetime.now(UTC) - timedelta(DAYS) * (1 - number / count):%Y-%m-%dT%H:%M:%SZ}"
    (status,) = chance.choices(list(STATUSES), list(STATUSES.values()))
    employee, call = chance.choice(EMPLOYEES), {"path": "src/a.py"}
    run = Run(run_id(number), employee, text[:70], status, at, at, prompt=text)
    if number % 5 == 0:
        run = replace(run, kind="automation", subject=f"emp-{employee}-0")
    if status == "waiting":
        run = replace(run, pending=Pending(run.id, 4, "workspace_write", call, text, "state"))
    return replace(
        run,
        parts=(Part("soul", len(text), 500),),
        answer=f"See src/a.py. {text[:600]}",
        claims=(Claim("src/a.py", "path", "receipt 1"),),
        receipts=tuple(Receipt(n, "workspace_read", call, "ok", text[:800], at) for n in (1, 2, 3)),
        usage=Usage(9_000, 400, usd=chance.random() / 10),
    )


def huge_runs(count: int, megabytes: int) -> Iterator[Run]:
    """One with 100 receipts of the greatest length, and one that waits with a long diff."""
    run, lines = a_run(count, count), "+total = subtotal(lines) * (1 + tax) - discount\n" * 2_100
    receipts = (replace(run.receipts[0], number=n, result=lines) for n in range(1, 101))
    yield replace(run, id="outputs", status="ok", pending=None, receipts=tuple(receipts))
    files = range(10 * megabytes)
    diff = "".join(f"diff --git a/{n} b/{n}\n@@ -0,0 +1,2100 @@\n{lines}" for n in files)
    yield replace(run, id="diff", status="waiting", pending=Pending("diff", 4, "a", {}, diff, "s"))


def run_loop(host: Host) -> None:
    """A real one: ten attempts, each with a long diff and a check that fails at length."""
    write((project := host.home.parent / "project") / "notes", "")
    for words in (["init"], ["add", "."], ["commit", "--message", "Start"]):
        git = ["git", "-C", project, "-c", "user.name=A", "-c", "user.email=a@example.test"]
        subprocess.run([*git, *words], check=True, capture_output=True)
    request = {"goal": "Count.", "workspace": str(project), "max_failures": 10}
    request |= {"command": "sh -c 'seq 5000 >> notes'", "verify": "seq 20000; false"}
    assert host.start("loop", request, online=True, id=LOOP).status == "blocked"


def furnish(host: Host, runs: int, records: int) -> None:
    for name in EMPLOYEES:
        schedules = "".join(map(SCHEDULE.format, range(5)))
        write(host.home / "employees" / f"{name}.toml", EMPLOYEE + schedules)
        host.employees.schedule(name, workspace=host.home.parent, out=host.home / "automations")
    for number in range(runs):
        host.log.replace(a_run(number, runs))
    run_loop(host)
    messages = map(message, range(records))
    for batch in batched(messages, BATCH, strict=False):
        host.memory.store("transcript").append(batch)
    for number in range(20):
        worker = {"machine": "m", "pid": 1, "started": host.now(), "jobs": [run_id(number)]}
        host.log.shelf("fleet-workers", dict).update(str(number), lambda old, new=worker: new)


Pages = dict[str, Callable[[], str]]  # makers of addresses, so that no two requests need be alike


def usual_pages(runs: int, records: int, employees: list[str]) -> Pages:
    chance = random.Random()
    pick, whom = chance.randrange, lambda: chance.choice(employees)
    return {
        "Today": lambda: "",
        "Today, any later page": lambda: f"?before={run_id(pick(runs))}",
        "Today, filtered": lambda: f"?employee={whom()}&status={chance.choice(list(STATUSES))}",
        "A run": lambda: f"runs/{run_id(pick(runs))}",
        "Employees": lambda: "employees",
        "An employee, with a preview": lambda: f"employees/ada?goal={quote(prose(chance, 12))}",
        "Memory, any page": lambda: f"memory?before.transcript={message(pick(records)).id}",
        "A search": lambda: f"memory?q={quote(prose(chance, 6))}",
        "A conversation": lambda: f"memory/record?id={message(pick(records)).id}",
        "Automations": lambda: "automations",
        "An automation": lambda: f"automations/emp-{whom()}-0",
        "The fleet": lambda: "fleet",
    }


def hard_pages(read: Callable[[str], str]) -> Pages:
    more = re.search(r"text=\w+", read("runs/diff/approval"))[0]
    return {
        "Today, where nothing matches": lambda: "?employee=ada&status=queued&kind=turn",
        "A run with 10 MB of output": lambda: "runs/outputs",
        "An approval with a huge diff": lambda: "runs/diff/approval",
        "More of that diff": lambda: f"runs/diff/approval?{more}&from={random.randrange(10**6)}",
        "A loop of ten attempts": lambda: f"runs/{LOOP}",
    }


def cpu_ms(pid: int) -> float:
    """Of all of its threads. Unlike the clock, it does not count other programs' work."""
    return 1000 * time.clock_gettime(~pid << 3 | 2)  # Linux's id of that process's clock


@contextmanager
def served(program: list[str | Path], home: Path) -> Iterator[tuple[Callable[[str], str], int]]:
    """Give a function that reads a page, and the server's process id."""
    command = [*program, "web", "--json", "--home", home]
    browser = build_opener(HTTPCookieProcessor(CookieJar()), ProxyHandler({}))
    place = {"cwd": home.parent, "env": {"HOME": str(home.parent), "PATH": os.defpath}}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, **streams, **place) as server:
        url = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")["url"]

        def read(address: str) -> str:
            with browser.open(urljoin(url, address or ".")) as reply:
                return reply.read().decode()

        try:
            read(url)
            yield read, server.pid
        finally:
            server.terminate()


def measure(home: Path, runs: int, records: int, rounds: int) -> None:
    with served([sys.executable, "-m", "hermes_host"], home) as (read, pid):
        print("| Page | p50 | p95 | p95 of CPU | Size |\n|---|---|---|---|---|")
        for name, make in (usual_pages(runs, records, EMPLOYEES) | hard_pages(read)).items():
            report(name, [timed(read, make(), pid) for _ in range(rounds + 1)][1:])


def timed(read: Callable[[str], str], address: str, pid: int) -> tuple[float, float, int]:
    began, used = time.perf_counter(), cpu_ms(pid)
    size = len(read(address))
    return 1000 * (time.perf_counter() - began), cpu_ms(pid) - used, size


def report(name: str, samples: list[tuple[float, float, int]]) -> None:
    clock, cpu, sizes = zip(*samples, strict=True)
    slow, busy = (quantiles(each, n=20, method="inclusive")[-1] for each in (clock, cpu))
    times = f"{median(clock):.0f} ms | {slow:.0f} ms{': MISSED' * (slow >= TARGET_MS)}"
    print(f"| {name} | {times} | {busy:.0f} ms | {max(sizes) // 1000} KB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--diff-mb", type=int, default=2, help="a loop asks about at most 2")
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--keep", type=Path, help="make the home in this folder, or use it again")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        home = Path(options.keep or scratch).absolute() / "home"
        os.environ.clear()
        os.environ.update(HOME=str(home.parent), PATH=os.defpath)
        if not home.exists():
            furnish(Host(home), options.runs, options.records)
        for run in huge_runs(options.runs, options.diff_mb):
            Host(home).log.replace(run)
        measure(home, options.runs, options.records, options.rounds)
        began = time.process_time()
        Host(home).memory.forget([message(0).id])
        print(f"Behind its page, a preview of forgetting takes {time.process_time() - began:.1f} s")


if __name__ == "__main__":
    main()
