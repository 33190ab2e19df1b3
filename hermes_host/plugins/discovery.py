"""Finds installed plugins without importing any. `--help` runs this, so it stays light."""

import site
from importlib.util import find_spec

from importlib_metadata import EntryPoint, entry_points

PREFIX = "hermes_host."

# No plugin may take these names. Each is `command` in the module of that name in cli/.
BUILT_IN_COMMANDS = {
    "run": "Preview an employee's turn, or run it with --online.",
    "employee": "List, write, check and explain employees.",
    "skill": "List, show and check skills.",
    "memory": "List, add and search what employees remember.",
    "log": "Read past runs and their receipts.",
    "plugin": "List, install, switch, check and write plugins.",
    "doctor": "Check the whole installation, and say how to mend it.",
    "completion": "Print the completion script for a shell.",
}


def installed() -> list[EntryPoint]:
    """Return the entry point of every plugin."""
    # The wheel carries the default plugins in a folder of their own: see hatch_build.py.
    if defaults := find_spec("hermes_host_defaults"):
        for folder in defaults.submodule_search_locations or ():
            site.addsitedir(folder)
    return [point for point in entry_points() if point.group.startswith(PREFIX)]


def about(point: EntryPoint, field: str) -> str:
    """Return a field of its distribution's metadata. It parses a file, so ask only if needed."""
    metadata = point.dist.metadata if point.dist else None
    return str(metadata.get(field) or "") if metadata else ""
