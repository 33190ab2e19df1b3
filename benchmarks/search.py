"""Times appending, search and `newest` as one agent's memory grows. See docs/recall.md."""

import argparse
import random
import resource
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate, batched, product
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from stores import add_store_option, cpu_seconds, host_with

from hermes_hookspecs import Record
from hermes_hookspecs.support.words import STOP_WORDS
from hermes_host import Host

BATCH = 2_000
SESSION = 40  # messages
QUERIES = 100  # of each kind

_SYLLABLES = [a + b for a, b in product("bdfgklmnprtvz", ("an", "ek", "ip", "ot", "ub"))]
# As in real text, a word's frequency falls with its rank, and stop words lead.
STOP = sorted(word for word in STOP_WORDS if word.isascii())[:50]
WORDS = random.Random(0).sample(["".join(each) for each in product(_SYLLABLES, repeat=3)], 50_000)
VOCABULARY = STOP + WORDS
FREQUENCIES = list(accumulate(1 / (rank + 2) for rank in range(len(VOCABULARY))))


def prose(chance: random.Random, length: int) -> str:
    return " ".join(chance.choices(VOCABULARY, cum_weights=FREQUENCIES, k=length))


def identifier(number: int) -> str:
    return f"parse{WORDS[number % 50].title()}Total{number}"


def message(number: int) -> Record:
    """Most are a line or two, and some run to pages. One in a hundred has an identifier."""
    chance = random.Random(number)
    text = prose(chance, 1 + int(chance.lognormvariate(3.2, 1.1)))
    text += "." if number % 100 else f" {identifier(number)}?"
    at = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=20 * number)
    links, role = (f"session:{number // SESSION}",), "assistant" if number % 2 else "user"
    record_id, stamp = f"import-{chance.getrandbits(96):024x}", f"{at:%Y-%m-%dT%H:%M:%SZ}"
    return Record(record_id, "ada", "transcript", stamp, text, "observed", 1.0, links, role)


def queries(size: int, chance: random.Random) -> dict[str, Callable[[], tuple[str, str | None]]]:
    """Return makers of each kind of query, which also give the id to be found, if there is one."""

    def exact() -> tuple[str, str]:
        number = chance.randrange(0, size, 100)
        return f"{prose(chance, 12)} {identifier(number)}", message(number).id

    def remembered() -> tuple[str, str]:
        numbers = iter(partial(chance.randrange, size), None)
        record = next(each for each in map(message, numbers) if 150 < len(each.text) < 600)
        return " ".join(chance.sample(record.text.split(), 8)), record.id

    return {
        "8 words of a record": remembered,
        "identifier in a question": exact,
        "3 common words": lambda: (" ".join(chance.sample(WORDS[:100], 3)), None),
        "40 common words": lambda: (" ".join(chance.sample(VOCABULARY[:200], 40)), None),
        "100 KB of text": lambda: (prose(chance, 14_000), None),
    }


def timed(work: Callable[[], object]) -> tuple[float, object]:
    start = cpu_seconds()
    result = work()
    return 1000 * (cpu_seconds() - start), result


def measure(host: Host, size: int) -> Iterator[str]:
    for kind, make in queries(size, random.Random(size)).items():
        times, found = [], []
        for query, wanted in (make() for _ in range(QUERIES)):
            elapsed, matches = timed(partial(host.search, query, agent="ada"))
            times.append(elapsed)
            found += [wanted in [match.id for match in matches]] if wanted else []
        share = f", found {sum(found)} of {len(found)}" if found else ""
        yield f"{kind}: p50 {median(times):.0f} ms, p95 {quantiles(times, n=20)[-1]:.0f} ms{share}"
    newest = partial(host.memory.newest, "transcript", agent="ada", limit=5)
    yield f"newest: p50 {median(timed(newest)[0] for _ in range(QUERIES)):.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--home", type=Path, help="keep the store in this folder")
    add_store_option(parser)
    options, stored = parser.parse_args(), 0
    with TemporaryDirectory() as scratch, host_with(options.store, options.home or scratch) as host:
        store = host.memory.store("transcript")
        for size in sorted(options.sizes):
            messages, elapsed = map(message, range(stored, size)), 0.0
            for batch in batched(messages, BATCH, strict=False):
                elapsed += timed(partial(store.append, batch))[0]
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            each = 1000 * elapsed / max(1, size - stored)
            print(f"{size:,} records: {each:.0f} µs of CPU an append, at most {peak} MB")
            for line in measure(host, stored := size):
                print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
