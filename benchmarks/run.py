"""Measures Hermes beside its peers, and prints one table. docs/speed.md has the method."""

import argparse
import tempfile
from pathlib import Path

import calls
import homes
import imports
import mcp_server
import sandbox
import turns
import workspace
from bench import ROOT, install

SECTIONS = {
    "turn": turns.measure,
    "plugins": turns.measure_plugins,
    "import": imports.measure,
    "gigabyte": imports.measure_growth,
    "calls": calls.measure,
    "sandbox": sandbox.measure,
    "mcp": mcp_server.measure,
    "workspace": workspace.measure,
    "homes": homes.measure,  # last, as it has a table of its own and clears the environment
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
    sections = parser.parse_args().sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        hermes = install(Path(folder), "hermes", ROOT) / "hermes"
        print("| What | Hermes | Beside | Result | Target |\n|---|---|---|---|---|")
        for section in sections:
            SECTIONS[section](Path(folder), hermes)


if __name__ == "__main__":
    main()
