"""Times the ledger as it fills. See plugins/hermes-postgres/README.md."""

import argparse
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from statistics import median
from tempfile import TemporaryDirectory

from stores import add_store_option, cpu_seconds, host_with

from hermes_hookspecs import Receipt, Run, Usage
from hermes_host import Host

PROMPT = " ".join(f"word{number * 7919 % 1000}" for number in range(400))


def a_run(number: int) -> Run:
    """A thousand a day, by twenty employees. One in a thousand waits, and one in ten is a loop."""
    at = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(days=number / 1000)
    status = "ok" if number % 1000 else "waiting"
    run = Run(f"r{number}", f"e{number % 20}", "Go.", status, f"{at:%Y-%m-%dT%H:%M:%SZ}")
    filed = {"kind": "turn" if number % 10 else "loop", "subject": f"s{number % 500}"}
    return replace(run, prompt=PROMPT, usage=Usage(900, 50, usd=0.01), **filed)


def uses(host: Host, size: int) -> dict:
    log, numbers = host.log, iter(range(size, 2 * size))

    def turn() -> None:
        run = a_run(next(numbers))
        with log.hold(run.id):
            log.find(run.id)
            log.save(replace(run, status="running"))
            for result in ("", "done"):
                log.save_receipt(run.id, Receipt(1, "tool", {}, "ok", result, run.started))
                log.save(replace(run, status="running"))
            log.save(run)

    return {
        "the newest 20": log.newest,
        "of an employee": lambda: log.newest("e7"),
        "that wait": lambda: log.newest(status="waiting", roots=True),
        "that wait, of an employee": lambda: log.newest("e7", status="waiting"),
        "of a subject": lambda: log.newest(kind="turn", subject="s7"),
        "a page far back": lambda: log.newest(before="r100"),
        "the last day's spending": lambda: log.spending(a_run(size - 1).started[:10]),
        "all spending": lambda: log.spending("2030-01-01"),
        "an update": lambda: log.shelf("s", int).update("n", lambda n: (n or 0) + 1),
        "a turn with one call": turn,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="?", default=100_000, help="how many runs")
    add_store_option(parser)
    options = parser.parse_args()
    with TemporaryDirectory() as home, host_with(options.store, home) as host:
        for number in range(options.size):
            host.log.save(a_run(number))
        for name, use in uses(host, options.size).items():
            began, times = cpu_seconds(), []
            for _ in range(30):
                start = time.perf_counter()
                use()
                times.append(time.perf_counter() - start)
            cpu = (cpu_seconds() - began) / len(times)
            print(f"{name}: {1000 * median(times):.1f} ms, {1000 * cpu:.1f} ms of CPU", flush=True)


if __name__ == "__main__":
    main()
