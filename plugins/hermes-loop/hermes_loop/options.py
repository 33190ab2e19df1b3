"""What a loop may be asked for. The names are those of the command's options."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, get_origin

import msgspec
from msgspec import Meta

from hermes_hookspecs import InvalidInput
from hermes_hookspecs.support.keys import variable_name
from hermes_hookspecs.support.patterns import plain_pattern

from .agents import Agent

MAX_USD = 1_000_000
MAX_MINUTES = 7 * 24 * 60

Text = Annotated[str, Meta(pattern=r"\A[^\0]*\Z", min_length=1, max_length=10_000)]
Count = Annotated[int, Meta(ge=1, le=1000)]

_HOST = r"(\*\.)?[\w-]+(\.[\w-]+)*(:\d{1,5})?|\[[\da-f:]+\](:\d{1,5})?"
_NUMBERS = {
    "max_attempts": "a whole number from 1 to 1,000",
    "max_failures": "a whole number from 1 to 1,000",
    "max_usd": f"a number above 0, and at most {MAX_USD:,}",
    "max_minutes": f"a number above 0, and at most {MAX_MINUTES:,}",
    "max_depth": "1, 2 or 3",
    "parallel": "a whole number from 1 to 16",
}
# These name no package, address or code: they install what the base commit itself declares.
_INSTALL = re.compile(
    r"(uv sync|(poetry|pdm|pipenv|bundle|p?npm|yarn|bun) install|npm ci|cargo fetch|go mod download"
    r"|uv venv|python3? -m venv \.?venv"
    r"|(uv |\.?venv/bin/(python -m )?)pip install (-r \w[\w/-]*\.txt|(-e )?\.))"
    r"( (-q|--(quiet|frozen|locked|dev|all-extras|all-groups|frozen-lockfile|ignore-scripts)))*"
)
_SWITCH = {"yes": True, "on": True, "no": False, "off": False}


class Options(msgspec.Struct, frozen=True):
    worker: Text | None = None
    command: Text | None = None
    verify: Text | None = None
    setup: Text | None = None
    base: Text | None = None
    path: tuple[Text, ...] = ()
    protect: tuple[Text, ...] = ()
    ask: tuple[Text, ...] = ()
    allow_host: tuple[Text, ...] = ()
    pass_env: tuple[Text, ...] = ()
    checker: tuple[Text, ...] = ()
    reflect: bool = False
    orchestrator: Text | None = None
    parallel: Annotated[int, Meta(ge=1, le=16)] = 4
    max_depth: Annotated[int, Meta(ge=1, le=3)] = 2
    max_attempts: Count = 10
    max_failures: Count = 3
    max_usd: Annotated[float, Meta(gt=0, le=MAX_USD)] = 5.0
    max_minutes: Annotated[float, Meta(gt=0, le=MAX_MINUTES)] = 60.0
    pull_request: bool = False
    borrowed: tuple[Text, ...] = ()  # the names of what a prompt file or a model supplied

    @property
    def agent(self) -> Agent | None:
        return Agent(self.command) if self.command else None

    @property
    def hosts(self) -> tuple[str, ...]:
        """Those that the worker may reach."""
        return (*self.allow_host, *(self.agent.hosts if self.agent else ()))

    @property
    def is_setup_online(self) -> bool:
        """A stranger's line could send the repository away, or call this machine's services."""
        is_plain = all(map(_INSTALL.fullmatch, (self.setup or "").split(" && ")))
        return "setup" not in self.borrowed or (is_plain and not self.pass_env)


_TYPES = {field.name: field.type for field in msgspec.structs.fields(Options)}


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the options that have a value, each as its type, or raise `InvalidInput`."""
    values = {}
    for name, value in given.items():
        if name not in _TYPES:
            hints = (f"; did you mean '{each}'?" for each in get_close_matches(name, _TYPES, 1))
            raise InvalidInput(f"a loop has no option '{name}'{''.join(hints)}")
        if value not in (None, (), []):
            try:
                values[name] = _value(name, value)
            except (ValueError, InvalidInput) as error:
                raise InvalidInput(f"{flag(name)}: {error}") from error
    return values


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _value(name: str, value: Any) -> Any:
    kind = _TYPES[name]
    is_list = get_origin(kind) is tuple
    if isinstance(value, str):
        value = value.strip()
        value = [value] if is_list else _SWITCH.get(value.lower(), value) if kind is bool else value
    try:
        value = msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        other = "true or false" if kind is bool else "text that is not empty"
        raise ValueError(f"it must be {_NUMBERS.get(name, other)}") from None
    if name in ("path", "protect", "ask"):
        value = map(plain_pattern, value)
    elif name == "pass_env":
        value = map(variable_name, value)
    elif name == "allow_host" and not all(re.fullmatch(_HOST, host) for host in value):
        raise ValueError("it must be a host, such as api.example.com or *.example.com:443")
    return tuple(dict.fromkeys(value)) if is_list else value
