"""Turns an employee's schedules into manifests."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from zlib import crc32

import tomlkit

from hermes_hookspecs import HermesError, InvalidInput
from hermes_hookspecs.support.files import write_atomically
from hermes_hookspecs.support.text import excerpt, read_text

from ..employee.check import wrong_schedules
from ..validation import MAX_FILE_BYTES
from ..workspace import existing_folder
from .manifest import FILE, Manifest, load_manifest, manifests_in
lazy from ..employee.definition import Employee
lazy from ..host import Host, Where

# kept: a person's edits are in the way. gone: the employee no longer has its schedule.
Outcome = Literal["preview", "written", "updated", "unchanged", "kept", "gone"]

_SEAL = "# Written by `hermes employee schedule`, which knows an edit by this checksum: "


@dataclass(frozen=True)
class Scheduled:
    """One manifest, and what became of it."""

    id: str
    name: str | None
    employee: str | None
    prompt: str
    status: str
    rrule: str
    timezone: str | None
    cwds: list[str]
    needs_tools: bool
    text: str  # of the file that the schedule gives; empty if that is gone
    outcome: Outcome
    path: str | None = None
    reason: str | None = None  # why it needs a person


def schedule(
    host: Host, employee: Employee, workspace: Where, out: Where, force: bool
) -> list[Scheduled]:
    if faults := [f"{employee.path}: {key}: {text}" for key, text in wrong_schedules(employee)]:
        raise InvalidInput("\n".join(faults))
    manifests = list(_manifests(host, employee, str(existing_folder(workspace).resolve())))
    if out is None:
        return [_scheduled(each, "preview") for each in manifests]
    folder = _destination(host, out)
    done = [_write(each, folder / each.id / FILE, bool(workspace), force) for each in manifests]
    return [*done, *_gone(employee, folder)]


def _manifests(host: Host, employee: Employee, workspace: str) -> Iterator[Manifest]:
    for number, each in enumerate(employee.schedule):
        yield Manifest(
            id=f"emp-{employee.id}-{number}",
            name=f"{employee.name or employee.id}: {excerpt(each.goal, 50)}",
            employee=host.employees.outside_file(employee) or employee.id,
            prompt=each.goal,
            rrule=each.cron,
            timezone=each.timezone,
            cwds=[workspace],
            needs_tools=each.needs_tools,
        )


def _destination(host: Host, out: str | os.PathLike[str]) -> Path:
    folder = Path(os.path.expanduser(out)).absolute()
    codex = os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex")
    if folder.resolve().is_relative_to(os.path.realpath(codex)):
        raise InvalidInput(f"{folder} is the Codex app's, and Hermes writes no manifest there")
    if folder.is_relative_to(host.home):
        host.prepare_home()
    return folder


def _write(new: Manifest, path: Path, moves: bool, force: bool) -> Scheduled:
    """Unless a workspace is named, one that is written again keeps the one that it has."""
    outcome: Outcome = "written"
    if os.path.lexists(path):
        try:
            old = load_manifest(path)
            new = new if moves or not old.cwds else new.model_copy(update={"cwds": old.cwds})
            if not (keys := [key for key, value in new if getattr(old, key) != value]):
                return _scheduled(new, "unchanged", path)
            is_ours = _is_sealed(read_text(path, MAX_FILE_BYTES)) and old.employee == new.employee
            obstacle = None if is_ours else f"{path} was edited, and differs in {', '.join(keys)}"
        except InvalidInput as error:
            obstacle = str(error)
        if obstacle and not force:
            return _scheduled(new, "kept", path, f"{obstacle}; it is kept, unless you add --force")
        outcome = "updated"
    try:
        write_atomically(path, _text(new).encode())
    except OSError as error:
        raise HermesError(f"cannot write {path}: {error.strerror}") from error
    return _scheduled(new, outcome, path)


def _gone(employee: Employee, folder: Path) -> Iterator[Scheduled]:
    for path in manifests_in(folder, f"emp-{employee.id}-"):
        number = re.fullmatch(rf"emp-{re.escape(employee.id)}-(\d+)", path.parent.name)
        if number and int(number[1]) >= len(employee.schedule):
            manifest = Manifest.model_construct(id=path.parent.name, prompt="", rrule="")
            with suppress(InvalidInput):
                manifest = load_manifest(path)
            reason = f"the schedule of {path} is gone; pause it, and delete its folder"
            yield _scheduled(manifest, "gone", path, reason)


def _scheduled(
    manifest: Manifest, outcome: Outcome, path: Path | None = None, reason: str | None = None
) -> Scheduled:
    keys = manifest.model_dump(exclude={"version", "created_at"})
    text = "" if outcome == "gone" else _text(manifest)
    file = str(path) if path else None
    return Scheduled(**keys, text=text, outcome=outcome, path=file, reason=reason)


def _text(manifest: Manifest) -> str:
    body = tomlkit.dumps(manifest.model_dump(exclude_none=True))
    return f"{body}{_SEAL}{crc32(body.encode()):08x}\n"


def _is_sealed(text: str) -> bool:
    body, _, checksum = text.rpartition(_SEAL)
    return checksum.strip() == f"{crc32(body.encode()):08x}"
