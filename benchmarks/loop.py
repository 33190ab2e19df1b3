"""Times a loop's own cost for each attempt, and child loops side by side. See docs/loops.md."""

import argparse
import json
import os
import subprocess
import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from hermes_hookspecs import CallStarted, Event
from hermes_hookspecs.testing.model import ScriptedModel
from hermes_host import Host

ATTEMPTS = 12
THINKING = 0.5  # seconds that the worker sleeps; they are taken off the wall time
# It edits three files and adds one, as an agent might.
WORKER = "for f in src/p0/m0/f[12].py README.md src/$RANDOM.txt; do echo $RANDOM >> $f; done"


def make_repository(folder: Path, files: int) -> None:
    """Ten files of half a kilobyte to a folder, three folders deep."""
    paths = ["README.md", *(f"src/p{n // 500}/m{n // 10}/f{n}.py" for n in range(files - 1))]
    stream = "commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\n"
    texts = ((path, f"# {path}\n" * 20) for path in paths)
    stream += "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in texts)
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    subprocess.run(
        ["git", "-C", folder, "fast-import", "--quiet"], input=stream.encode(), check=True
    )


def clocks() -> tuple[float, float]:
    """Return the wall time, and the CPU time of this process and its children."""
    return time.perf_counter(), sum(os.times()[:4])


def per_attempt(scratch: Path, files: int) -> str:
    """From one worker's start to the next, with a check that fails at once."""
    make_repository(repository := scratch / f"files-{files}", files)
    marks = [clocks()]

    def mark(event: Event) -> None:
        if isinstance(event, CallStarted) and event.tool == "work":
            marks.append(clocks())

    request = {
        "goal": "Go.",
        "workspace": str(repository),
        "base": "main",
        "path": ["src", "README.md"],
    }
    request |= {
        "command": f"sleep {THINKING}; {WORKER}",
        "verify": "false",
        "max_attempts": ATTEMPTS,
        "max_failures": 99,
    }
    run = Host(scratch / "home").start("loop", request, online=True, on_event=mark)
    assert len(marks) == ATTEMPTS + 1, run.reason
    once, *attempts = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(marks)]
    first, *later = [(wall - THINKING, cpu) for wall, cpu in attempts]
    usual = tuple(map(median, zip(*later, strict=True)))
    cells = (f"{wall:.2f} s ({cpu:.2f} s CPU)" for wall, cpu in (once, first, usual))
    return f"| {files:,} | {' | '.join(cells)} |"


def side_by_side(scratch: Path, workers: int, seconds: float) -> float:
    """Time a whole loop whose parts' workers each wait, and then write a file."""
    make_repository(repository := scratch / f"parts-{workers}", 100)
    parts = [
        {"goal": f"sleep {seconds}; touch part{n}", "path": [f"part{n}"]} for n in range(workers)
    ]
    with ScriptedModel() as model:
        model.reply(json.dumps({"parts": parts}))
        provider = f'[providers.local]\nkind = "openai"\nbase_url = "{model.url}"\n'
        (home := scratch / f"home-{workers}").mkdir()
        (home / "config.toml").write_text(f'model = "local/scripted"\n{provider}')
        request = {"goal": "Go.", "workspace": str(repository), "base": "main", "parallel": workers}
        request |= {"command": "head -1 | sh", "orchestrator": "reviewer", "verify": "ls part0"}
        began = time.perf_counter()
        run = Host(home).start("loop", request, online=True)
    assert run.status == "done", run.reason
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[1_000, 10_000, 100_000])
    parser.add_argument("--wait", type=float, default=5, help="seconds; 0 leaves that part out")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        os.environ["XDG_CACHE_HOME"] = f"{name}/cache"
        print("| Files | Making the folders, once | The first attempt | Each later one |")
        print("|---|---|---|---|")
        for files in arguments.files:
            print(per_attempt(Path(name), files), flush=True)
        if arguments.wait:
            # The first only loads the code.
            waits = {2: 0, 1: arguments.wait, 8: arguments.wait}
            _, one, eight = (side_by_side(Path(name), *each) for each in waits.items())
            print(f"\nOne worker {one:.2f} s, eight {eight:.2f} s: {eight / one:.2f} times as long")


if __name__ == "__main__":
    main()
