"""Finds installed plugins without importing any. `--help` runs this, so it stays light."""

import os
import re
import site
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from typing import NamedTuple

PREFIX = "hermes_host."

# No plugin may take these names. Each is `command` in the module of that name in cli/.
BUILT_IN_COMMANDS = {
    "run": "Preview an employee's turn, or run it with --online.",
    "approve": "Approve the call or change that a run waits on.",
    "deny": "Refuse the call or change that a run waits on.",
    "employee": "List, write, check and explain employees.",
    "skill": "List, show and check skills.",
    "memory": "List, add, search and forget what employees remember.",
    "import": "Make past conversations an employee's memory.",
    "automation": "List, activate, pause and run scheduled work.",
    "log": "Read past runs and their receipts.",
    "plugin": "List, install, switch, check and write plugins.",
    "doctor": "Check the whole installation, and say how to mend it.",
    "completion": "Print the completion script for a shell.",
}


class Point(NamedTuple):
    """An entry point of ours."""

    group: str  # without the prefix; empty if the distribution's list cannot be read
    name: str
    load: Callable[[], object]
    distribution: Distribution

    def about(self, field: str) -> str:
        """Return a one-line field of the metadata. It reads a file, so ask only if needed."""
        # `distribution.metadata` imports a mail parser, which adds a fifth to `--help`.
        with suppress(OSError, ValueError):
            read = self.distribution.read_text
            headers = (read("METADATA") or read("PKG-INFO") or "").partition("\n\n")[0]
            if line := re.search(rf"(?mi)^{field}:(.*)", headers):
                return line[1].strip()
        return ""


def installed() -> list[Point]:
    """Return the entry point of every plugin."""
    # The wheel carries the default plugins in a folder of their own: see hatch_build.py.
    if defaults := find_spec("hermes_host_defaults"):
        for folder in defaults.submodule_search_locations or ():
            site.addsitedir(folder)
    points: dict[object, Point] = {}
    # A missing entry, such as Python's own zip, would be tried as an archive, and that is slow.
    for distribution in distributions(path=[p for p in sys.path if os.path.exists(p or ".")]):
        try:
            ours = [each for each in distribution.entry_points if each.group.startswith(PREFIX)]
        except OSError, TypeError, ValueError:
            points[distribution] = Point("", "", object, distribution)
            continue
        for each in ours:  # of two copies, the first on the path is the one that Python imports
            point = Point(
                each.group.removeprefix(PREFIX), each.name.lower(), each.load, distribution
            )
            points.setdefault((each.group, each.name, each.value), point)
    return list(points.values())
