"""`automation.toml`: ours, and the Codex app's."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from hermes_hookspecs import InvalidInput
from hermes_hookspecs.support.files import names_in
from hermes_hookspecs.support.times import moment

from ..employee.definition import Text
from ..validation import Table, read_toml, validate
from .timetable import Timetable
from .zones import machine_zone

FILE = "automation.toml"
VERSION = 1

# The Codex app's keys that Hermes does not act on.
_THEIRS = {
    "execution_environment",
    "kind",
    "model",
    "notification_policy",
    "reasoning_effort",
    "target",
    "target_thread_id",
    "updated_at",
}


def _milliseconds(written: object) -> int:
    text = str(written).strip()
    if (time := moment(float(text) if text.replace(".", "", 1).isdecimal() else text)) is None:
        raise ValueError("it is no time")
    return round(time.timestamp() * 1000)


class Manifest(Table):
    version: int = VERSION
    id: Text
    name: str | None = None
    employee: Text | None = None  # an id or a path; the Codex app's have none
    prompt: Text
    status: Text = "PAUSED"  # what the file says, which makes nothing fire
    rrule: Text  # or cron
    timezone: Text | None = None
    cwds: list[Text] = Field([])
    needs_tools: bool = True
    created_at: Annotated[int, BeforeValidator(_milliseconds)] | None = None

    @property
    def says_active(self) -> bool:
        return self.status.upper() == "ACTIVE"

    def timetable(self, path: Path, zone: str | None = None) -> Timetable:
        """Return its times: in its own zone, else in this one, else in the machine's."""
        try:
            return Timetable(self.rrule, self.timezone or zone or machine_zone(), self.created_at)
        except InvalidInput as error:
            raise InvalidInput(f"{path}: its schedule is wrong: {error}") from None

    def employee_at(self, path: Path) -> str:
        """Return its employee's id or file. A relative path starts at the manifest."""
        if self.employee is None:
            fix = 'add employee = "ID" to a copy, or run it by hand with --employee ID'
            raise InvalidInput(f"{path} names no employee; {fix}")
        is_file = "/" in self.employee or self.employee.lower().endswith(".toml")
        return str(path.parent / os.path.expanduser(self.employee)) if is_file else self.employee

    def workspace_at(self, path: Path) -> str:
        """Return its one folder, which never depends on the caller's."""
        if len(self.cwds) != 1:
            fix = "list one, or run it by hand with --workspace DIR"
            raise InvalidInput(
                f"{path}: a run needs one folder, and cwds has {len(self.cwds)}; {fix}"
            )
        if not os.path.isabs(folder := os.path.expanduser(self.cwds[0])):
            raise InvalidInput(f"{path}: cwds must hold an absolute path")
        return folder


def load_manifest(path: Path) -> Manifest:
    """Read a file, or raise `InvalidInput`."""
    table = read_toml(path)
    keys = {key.lower(): key for key in table}
    if table.get(keys.get("version", ""), VERSION) != VERSION:
        raise InvalidInput(f"{path}: this Hermes reads only version = {VERSION}")
    # The app may add keys at any time. In a manifest for Hermes, a strange key is a slip.
    ignored = _THEIRS if "employee" in keys else keys.keys() - Manifest.model_fields.keys()
    table = {key: value for key, value in table.items() if key.lower() not in ignored}
    manifest = validate(
        Manifest, table if "id" in keys else {"id": path.parent.name, **table}, path
    )
    if manifest.id.lower() != path.parent.name.lower():
        raise InvalidInput(f"{path}: its id must be its folder's name")
    return manifest


def manifests_in(folder: Path, prefix: str = "") -> list[Path]:
    names = names_in(folder)
    paths = (folder.joinpath(n, FILE) for n in names if n.startswith(prefix) and n[0] != ".")
    return [path for path in paths if _may_exist(path)]


def _may_exist(path: Path) -> bool:
    """One in a folder that cannot be entered is reported, not passed over."""
    return os.path.lexists(path) or (path.parent.is_dir() and not os.access(path.parent, os.X_OK))
