"""Reads all that a home stores, through the public API."""

import json
import shutil
from pathlib import Path

import msgspec

from hermes_fleet import Fleet

VERSIONS = sorted(path.parent.name for path in Path(__file__).parent.glob("*/contents.json"))


def read_whole(host):
    runs, status = list(host.log.scan()), Fleet(host).status()
    contents = {
        "runs": runs,
        "steps": [host.jobs.describe(run).steps for run in runs],
        "spending": host.log.spending("2000-01-01"),
        "records": {name: host.memory.newest(name) for name in host.memory.substores()},
        "found": [each.id for each in host.search("Tuesdays", agent="ada")],
        "automations": [(each.id, each.status) for each in host.automations.all()],
        "activations": host.automations.activations(),
        "journal": host.automations.journal("emp-ada-0"),
        "queue": [job.id for job in status.next],
        "skills": [skill.body for skill in host.employees.skills("ada")],
    }
    return json.loads(msgspec.json.encode(contents))


def lay_out(hermes, version):
    """Copy that version's home into the scratch one, and return its folder."""
    folder = Path(__file__).parent / version
    shutil.copytree(folder / "home", hermes.home, dirs_exist_ok=True)
    return folder


def assert_opens_whole(host, folder):
    stored = json.loads((folder / "contents.json").read_text())
    assert _without_additions(read_whole(host), stored) == stored


def _without_additions(now, then):
    """A later version may know more keys."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: _without_additions(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(_without_additions, now, then, strict=False))
    return now
