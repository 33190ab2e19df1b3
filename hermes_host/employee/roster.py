"""The employees of a home."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template

from hermes_hookspecs import HermesError, InvalidInput, Skill, Tool
from hermes_hookspecs.support.files import names_in, write_atomically

from ..names import plain_name
from ..spelling import suggestion
from .definition import Employee, Limits, load_employee
lazy from ..automation.scheduling import Scheduled, schedule
lazy from ..finding import Finding
lazy from ..host import Host
lazy from ..turn.own_tools import lent_tools
lazy from .check import check_employees
lazy from .connectors import Connectors, report_connectors
lazy from .explain import Explanation, explain
lazy from .portrait import Portrait, portray

type Reference = str | os.PathLike[str]  # an id, or the path of a file

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Listed:
    """An employee's file, whether or not it loads."""

    id: str
    name: str | None
    path: str
    status: str  # ok or broken
    error: str | None = None


class Employees:
    """Finds, writes and examines employees."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.folder = host.home / "employees"

    def ids(self) -> list[str]:
        return sorted(self._files())

    def all(self) -> list[Listed]:
        """Return every employee. One that is broken is listed with its error."""
        listed = []
        for employee_id, paths in sorted(self._files().items()):
            try:
                name = _load_one(paths).name or employee_id
                listed.append(Listed(employee_id, name, str(paths[0]), "ok"))
            except InvalidInput as error:
                listed.append(Listed(employee_id, None, str(paths[0]), "broken", str(error)))
        return listed

    def get(self, reference: Reference) -> Employee:
        """Load an employee by its id, or from a path."""
        return self._find(reference, lambda id: self._files(f"{id}.toml"))

    def finder(self) -> Callable[[Reference], Employee]:
        """Return a `get` for loading many, which lists the folder only once."""
        files = cache(self._files)
        return lambda reference: self._find(reference, lambda id: files())

    def _find(
        self, reference: Reference, files_for: Callable[[str], dict[str, list[Path]]]
    ) -> Employee:
        text = os.fspath(reference)
        if text.lower().endswith(".toml") or Path(text).name != text:
            return load_employee(Path(text).expanduser().absolute())
        files = files_for(text.lower())
        if text.lower() not in files:
            hint = suggestion(text, self._files())
            raise InvalidInput(f"there is no employee '{text}' in {self.folder}{hint}")
        return _load_one(files[text.lower()])

    def outside_file(self, employee: Employee) -> str | None:
        """Return its path if it is not this home's own, since two such files may share an id."""
        inside = employee.path.parent.resolve() in (self.folder.resolve(), _HERE.resolve())
        return None if inside else str(employee.path.resolve())

    def how_to_bind(self, agent: str, *substores: str) -> str | None:
        """If no employee would see these records, say so, with the lines to add."""
        files, unbound = self._files(), set(substores)
        own = None
        for paths in sorted(files.values(), key=lambda paths: paths != files.get(agent)):
            with suppress(InvalidInput):
                employee = _load_one(paths)
                own = employee if employee.id == agent else own
                if agent in employee.agents:
                    unbound -= set(employee.memory.substores)
                if not unbound:
                    return None
        wanted = dict.fromkeys([*(own.memory.substores if own else ()), *substores])
        lines = [f"substores = {json.dumps(list(wanted))}"]
        if not own or agent not in own.agents:
            agents = [*(own.agents if own else ()), agent]
            lines.append(f"agents = {json.dumps(agents, ensure_ascii=False)}")
        where = files[agent][0] if agent in files else "an employee's file"
        fix = f"Under [memory] in {where}, set: {' and '.join(lines)}"
        return f"no employee binds these records. {fix}"

    def new(self, employee_id: str) -> Employee:
        """Write a commented file that runs as it is."""
        employee_id = plain_name(employee_id.removesuffix(".toml"))
        path = self.folder / f"{employee_id}.toml"
        if taken := [p for p in self._files().get(employee_id, ()) if p.parent == self.folder]:
            raise InvalidInput(f"{taken[0]} exists already; edit it, or choose another id")
        limits = "\n".join(f"# {key} = {each.default}" for key, each in Limits.model_fields.items())
        template = Template((_HERE / "template.toml").read_text(encoding="utf-8"))
        self._host.prepare_home()
        try:
            write_atomically(path, template.substitute(id=employee_id, limits=limits).encode())
        except OSError as error:
            raise HermesError(f"cannot write {path}: {error.strerror}") from error
        return load_employee(path)

    def check(self, reference: Reference | None = None) -> list[Finding]:
        """Find what is wrong with one employee, or with all."""
        references = self.ids() if reference is None else [os.fspath(reference)]
        return list(check_employees(self._host, references))

    def connectors(
        self, reference: Reference, *, online: bool = False, workspace: Reference | None = None
    ) -> Connectors:
        """Say which of its connectors are wired, and why the others are not."""
        return report_connectors(self._host, self.get(reference), workspace, online)

    def explain(
        self, reference: Reference, goal: str, *, workspace: Reference | None = None
    ) -> Explanation:
        """Walk through the turn that this goal would start."""
        return explain(self._host, reference, goal, workspace)

    def portrait(
        self, reference: Reference, goal: str, *, workspace: Reference | None = None
    ) -> Portrait:
        """Return a preview, its explanation, and the skills and connectors that it rests on."""
        return portray(self._host, reference, goal, workspace)

    def schedule(
        self,
        reference: Reference,
        *,
        workspace: Reference | None = None,
        out: Reference | None = None,
        force: bool = False,
    ) -> list[Scheduled]:
        """Return a paused manifest for each of its schedules and, with `out`, write them there.

        Only `force` overwrites one that a person has edited.
        """
        return schedule(self._host, self.get(reference), workspace, out, force)

    def skills(self, reference: Reference) -> list[Skill]:
        """Return the skills that it binds, as its turns get them."""
        return self._host.skills.bind(self.get(reference).skills, self._host.warn)

    def tools(self, reference: Reference, *, skills: bool = True) -> list[Tool]:
        """Return the tools that read its bound memory and, with `skills`, its skills' files."""
        host, employee = self._host, self.get(reference)
        bound = host.skills.bind(employee.skills, host.warn) if skills else []
        return lent_tools(host, employee, bound)

    def _files(self, ending: str = ".toml") -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for entry in names_in(self.folder):
            if entry.lower().endswith(ending) and not entry.startswith("."):
                files.setdefault(entry[:-5].lower(), []).append(self.folder / entry)
        return {"reviewer": [_HERE / "reviewer.toml"]} | files


def _load_one(paths: list[Path]) -> Employee:
    if len(paths) > 1:
        raise InvalidInput(f"{paths[0]} and {paths[1]} have the same id; rename one")
    return load_employee(paths[0])
