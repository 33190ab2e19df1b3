"""What makes a plugin's command look and behave like the built-in ones. These names are public."""

from . import wording
from .console import Console, say, warn
from .session import exit_status, limit_option, reports, text_argument
from .watching import watch

__all__ = [
    "Console",
    "exit_status",
    "limit_option",
    "reports",
    "say",
    "text_argument",
    "warn",
    "watch",
    "wording",
]
