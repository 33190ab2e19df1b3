"""Tries a fleet under kills, at full speed and at rest. See plugins/hermes-fleet/README.md.

It reads /proc, so it needs Linux. Postgres comes from micromamba, into HERMES_LIVE_CACHE.
"""

import argparse
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import ROOT

sys.path += [str(ROOT / "tests/live"), str(ROOT / "plugins/hermes-connector-github/tests")]

import fleet_chaos
import fleet_speed
from fleet_site import Site
from postgres import Postgres

SECTIONS = {"chaos": fleet_chaos.measure, "speed": fleet_speed.measure, "idle": fleet_speed.idle}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--schedules", type=int, default=1000)
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}")
    cache = os.environ.get("HERMES_LIVE_CACHE") or ROOT / ".tox/live-cache"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        servers = [] if options.only == "postgres" else [None]
        if options.only != "sqlite":
            servers.append(stack.enter_context(Postgres.running(cache)))
        os.environ.clear()
        os.environ.update(HOME=str(folder), PATH=os.defpath, LANG="C.UTF-8")
        print("| What | Hermes | Beside | Result | Target |\n|---|---|---|---|---|")
        for section in options.sections or SECTIONS:
            for server in servers:
                SECTIONS[section](lambda server=server: Site(folder, server), options)


if __name__ == "__main__":
    main()
