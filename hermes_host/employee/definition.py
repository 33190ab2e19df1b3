"""The employee file."""

import sys
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PrivateAttr, StringConstraints
lazy import tomlkit

from hermes_hookspecs import Ceiling, InvalidInput
from hermes_hookspecs.support.patterns import plain_pattern

from ..config import ModelName, checked_by
from ..names import plain_name
from ..validation import Table, read_toml, validate

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Name = Annotated[str, checked_by(plain_name)]
_folded_once_each = AfterValidator(lambda names: list(dict.fromkeys(map(str.lower, names))))
Names = Annotated[list[Name], _folded_once_each]


class Soul(Table):
    identity: Text
    model_preferences: list[ModelName] = Field([])


class Binding(Table):
    substores: Names = Field([])
    agents: Names | None = None  # None: its own


class Permissions(Table):
    allow: list[Text] = Field([])
    ask: list[Text] = Field([])
    paths: list[Annotated[Text, checked_by(plain_pattern)]] | None = (
        None  # None: the whole workspace
    )


class Limits(Table):
    steps: int = Field(25, gt=0)
    tokens: int = Field(500_000, gt=0)
    usd: float = Field(1.0, gt=0, allow_inf_nan=False)
    seconds: float = Field(600, gt=0, le=7 * 24 * 3600)

    @property
    def ceiling(self) -> Ceiling:
        return Ceiling(self.usd, self.tokens, self.seconds)

    @classmethod
    def within(cls, ceiling: Ceiling) -> Self:
        """Return a job's limits. Its turns count their own steps."""
        return validate(cls, {**vars(ceiling), "steps": sys.maxsize}, Path("the job's ceiling"))


class Schedule(Table):
    cron: Text
    goal: Text
    timezone: Text | None = None  # None: that of the machine on which it is activated
    needs_tools: bool = True  # without a successful call, a run is `unverified`


class Employee(Table):
    """A soul, skills, a memory binding, connectors and schedules."""

    name: Text | None = None
    skills: Annotated[list[Text], _folded_once_each] = Field([])
    connectors: Names = Field([])
    delegates: Names = Field([])
    soul: Soul
    memory: Binding = Field(default_factory=Binding.model_construct)
    permissions: Permissions = Field(default_factory=Permissions.model_construct)
    limits: Limits = Field(default_factory=Limits.model_construct)
    schedule: list[Schedule] = Field([])

    _path: Path = PrivateAttr()

    @property
    def path(self) -> Path:
        return self._path

    @property
    def id(self) -> str:
        return self._path.stem.lower()

    @property
    def agents(self) -> list[str]:
        """Whose records it sees."""
        return [self.id] if self.memory.agents is None else self.memory.agents

    def as_json(self) -> dict[str, Any]:
        """Return the definition with every default filled in."""
        whole = self.model_dump()
        whole["memory"]["agents"] = self.agents
        return {"id": self.id, "path": str(self.path), **whole, "name": self.name or self.id}

    def as_toml(self) -> str:
        """Return the same as a file that would load."""
        whole = self.model_dump(exclude_none=True)
        whole["memory"]["agents"] = self.agents
        return f"# {self.path}\n{tomlkit.dumps(whole)}"


def load_employee(path: Path) -> Employee:
    """Read a file, or raise `InvalidInput`."""
    try:
        plain_name(path.stem)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    table = read_toml(path)
    if "soul" not in map(str.lower, table):
        table["soul"] = {}  # so that the error names the one key that is needed
    employee = validate(Employee, table, path)
    employee._path = path
    return employee
