"""What a check reports."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    """One line of a check. The text of a warning or an error includes the fix."""

    subject: str
    level: Level
    text: str
