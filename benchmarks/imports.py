"""`hermes import`, beside claude-code-log's lightest mode, and as its input grows."""

import random
import shutil
from dataclasses import replace
from pathlib import Path

import turns
from bench import Job, install, medians, ms, race, row
from conversations import Writer

from hermes_hookspecs.testing.model import ScriptedModel

PEER = "claude-code-log"
LIGHTEST = ["--all-projects", "-j", "1", "-f", "md", "--depth", "assistant", "--combined", "no"]


def measure(work: Path, hermes: Path) -> None:
    ours = importing(hermes, work / "50", 50)
    copy = work / "copy"  # the peer writes into the folder that it reads

    def fresh_copy() -> None:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(ours.home / "projects", copy / ".claude" / "projects")

    program = install(work, PEER, f"{PEER}==1.7.0") / PEER
    theirs = Job([program, *LIGHTEST], copy, before=fresh_copy)
    race("Import 50 MB", ours, PEER, theirs, 10, rounds=5)
    again = replace(ours, expect="\n0 new messages", before=lambda: None)
    race("Again, unchanged", again, PEER, replace(theirs, before=lambda: None), 2)


def measure_growth(work: Path, hermes: Path) -> None:
    small, large = (importing(hermes, work / f"growth-{size}", size) for size in (100, 1000))
    few, many = medians(small, large, rounds=1)
    row(
        "Import 1 GB",
        ms(many),
        f"100 MB: {ms(few)}",
        f"{many / few:.1f}× as long",
        "linear",
        many < 12 * few,
    )
    peak, less = large.megabytes(), small.megabytes()
    row("Its peak memory", f"{peak:.0f} MB", f"100 MB: {less:.0f} MB", "", "100 MB", peak < 100)
    query = "the error in the test file that we run"
    with ScriptedModel(cycle=True).reply(turns.ANSWER) as model:
        turn = turns.our_turn(hermes, small.home, model).command
        turns.our_turn(hermes, large.home, model)
        commands = {
            "`memory search`": [hermes, "memory", "search", query, "--agent", "worker-0"],
            "`memory list --limit 5`": [hermes, "memory", "list", "--limit", "5"],
            "A turn": [query if part == turns.GOAL else part for part in turn],
        }
        for what, command in commands.items():
            few, many = medians(Job(command, small.home), Job(command, large.home), rounds=21)
            more = many / few - 1
            row(
                f"{what} after 1 GB",
                ms(many),
                f"100 MB: {ms(few)}",
                f"{more:+.0%}",
                "flat",
                more < 0.1,
            )


def importing(hermes: Path, home: Path, megabytes: int) -> Job:
    Writer(random.getrandbits(32)).write(home / "projects", megabytes)
    command = [hermes, "import", "projects", "--agent", "worker-0", "--write"]
    return Job(command, home, "written", lambda: shutil.rmtree(home / "hermes", ignore_errors=True))
