"""Times listing many automations, and a run as its journal grows. See docs/automations.md."""

import argparse
import random
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench import write

from hermes_hookspecs.testing.model import ScriptedModel
from hermes_host import Host

ZONES = ("UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata")
RULES = (
    "{minute} {hour} * * 1-5",
    "*/15 * * * *",
    "RRULE:FREQ=WEEKLY;BYHOUR={hour};BYMINUTE={minute};BYDAY=MO,FR",
    "DTSTART:20200101T000000Z\\nRRULE:FREQ=MINUTELY;INTERVAL=45",
    "DTSTART:20200101T000000Z\\nRRULE:FREQ=MONTHLY;BYDAY=-1FR;BYHOUR={hour}",
)
ENTRY = "## Run {:012x} · 2030-01-01T09:00:00Z · ok\n\n    model's words: " + "word " * 80 + "\n\n"


def milliseconds(work: Callable[[], object], rounds: int) -> float:
    """Return the median CPU time."""
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(1000 * (time.process_time() - start))
    return median(times)


def home_with(home: Path, count: int, url: str) -> Host:
    """Five automations to an employee, in all the shapes and zones above."""
    chance = random.Random(count)
    provider = f'[providers.instant]\nkind = "openai"\nbase_url = "{url}"'
    write(home / "config.toml", f'model = "instant/model"\n{provider}')
    for number in range(count):
        rule = chance.choice(RULES).format(minute=chance.randrange(60), hour=chance.randrange(24))
        write(home / f"employees/e{number // 5}.toml", '[soul]\nidentity = "You look around."')
        write(
            home / f"automations/a{number}/automation.toml",
            f'employee = "e{number // 5}"\nprompt = "Look."\nrrule = "{rule}"\n'
            f'timezone = "{chance.choice(ZONES)}"\ncwds = ["{home.parent}"]\nneeds_tools = false',
        )
    return Host(home)


def listing(host: Host, count: int) -> Iterator[str]:
    automations, ids = host.automations, (f"a{number}" for number in range(count))
    yield f"activate one: {milliseconds(lambda: automations.activate(next(ids)), count):.1f} ms"
    assert [each.status for each in automations.all()] == ["ACTIVE"] * count
    yield f"list all: {milliseconds(automations.all, 3):,.0f} ms"
    yield f"read the activations: {milliseconds(automations.activations, 9):.1f} ms"
    activations, now = automations.activations().values(), datetime.now(UTC)
    spent = milliseconds(lambda: [each.next_after(now) for each in activations], 3)
    yield f"all next times: {spent:,.0f} ms"


def running(host: Host, sizes: list[int]) -> Iterator[str]:
    def run() -> None:
        assert host.start("automation", {"id": "a0"}, online=True).status == "ok"

    plain = milliseconds(lambda: host.run("e0", "Look.", online=True), 41)
    yield f"a plain turn: {plain:.1f} ms"
    for size in sizes:
        write(host.home / "automations/a0/memory.md", "".join(map(ENTRY.format, range(size))))
        yield f"a run after {size:,} entries: {milliseconds(run, 21):.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="*", default=[100, 1_000, 10_000])
    parser.add_argument("--entries", type=int, nargs="+", default=[10, 10_000, 100_000])
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, ScriptedModel(cycle=True) as model:
        model.reply("All is well.")
        for count in options.counts:
            host = home_with(Path(scratch, str(count)), count, model.url)
            print(f"{count:,} automations: {'; '.join(listing(host, count))}", flush=True)
        host = home_with(Path(scratch, "journal"), 1, model.url)
        print("\n".join(running(host, options.entries)))


if __name__ == "__main__":
    main()
