"""What OpenCode writes. Its storage folder, its database and its exports share these shapes."""

from dataclasses import dataclass
from typing import Any

from msgspec import Struct, field


class Times(Struct, frozen=True):
    created: float | None = None
    completed: float | None = None


class Revert(Struct):
    message_id: str = field(name="messageID")
    part_id: str | None = field(default=None, name="partID")


class Session(Struct):
    id: str
    time: Times = Times()
    title: str | None = None
    directory: str | None = None
    project_id: str | None = field(default=None, name="projectID")
    parent_id: str | None = field(default=None, name="parentID")
    revert: Revert | None = None


class Info(Struct):
    role: str
    id: str = ""  # the database keeps ids in columns of their own
    time: Times = Times()
    summary: Any = None
    error: Any = None


class Input(Struct):
    command: object = None


class State(Struct):
    input: Input | str | list[Any] | None = None


class Part(Struct):
    type: str
    id: str = ""
    text: str | None = None
    synthetic: bool | None = None
    ignored: bool | None = None
    state: State | None = None


@dataclass
class Message:
    info: Info
    parts: list[Part]
