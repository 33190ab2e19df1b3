"""What all commands share: the host, the common options, and errors without tracebacks."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from typing import Any, NoReturn

import click

from hermes_hookspecs import HermesError, InvalidInput

from ..host import Host
from ..plugins.discovery import BUILT_IN_COMMANDS
from ..spelling import suggestion
from .console import Console, say, warn
lazy from ..plugins.plugin import COMMAND
lazy from ..redaction import Redactor

NEEDS_A_PERSON = 3
_INSTALLED_APART = {
    "fleet": "hermes-fleet",
    "mcp": "hermes-server-mcp",
    "postgres": "hermes-postgres",
    "web": "hermes-web",
}

goal_option = click.option(
    "--goal", required=True, metavar="TEXT", help="What to do; - reads standard input."
)
call_option = click.option(
    "--call", type=int, metavar="N", help="Only if the call that waits is still this one."
)
workspace_option = click.option(
    "--workspace", metavar="DIR", help="The folder to work in. [default: the working directory]"
)


def exit_status(status: str) -> int:
    """Return what a command exits with when its work has this status."""
    return {"preview": 0, "ok": 0, "done": 0, "queued": 0, "failed": 1}.get(status, NEEDS_A_PERSON)


def limit_option(default: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    limits = click.IntRange(1, 10**9)
    return click.option("--limit", type=limits, metavar="N", default=default, show_default=True)


def reports(function: Callable[..., int | None]) -> Callable[..., None]:
    """Give a command `--json`, `--home` and `--debug`, and pass it the host and a console.

    What it returns is the exit status.
    """

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
    @click.option("--home", metavar="DIR", help="Where Hermes keeps its files.")
    @click.option("--debug", is_flag=True, help="Show a traceback with an error.")
    @wraps(function)
    def command(as_json: bool, home: str | None, debug: bool, **parameters: Any) -> None:
        context = click.get_current_context()
        common = context.find_root().params
        common.update(home=home or common["home"], debug=debug or common["debug"])
        context.meta["console"] = console = Console(as_json)
        context.exit(int(function(host_of(context), console, **parameters) or 0))

    return command


def host_of(context: click.Context) -> Host:
    root = context.find_root()
    if not isinstance(root.obj, Host):
        root.obj = Host(root.params.get("home"), warn=warn)
    return root.obj


def completing(names: Callable[[Host], Iterable[str]]) -> Callable[..., list[str]]:
    """Return a shell completer. It must stay silent, whatever is wrong with the home."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        home = context.params.get("home") or context.find_root().params.get("home")
        with suppress(HermesError, OSError):
            found = names(Host(home, warn=lambda text: None))
            return sorted(name for name in found if name.startswith(typed) and name.isprintable())
        return []

    return complete


employees = completing(lambda host: host.employees.ids())
agent_option = click.option(
    "--agent", required=True, shell_complete=employees, help="Whose records: an employee's id."
)


def text_argument(text: str) -> str:
    """Return the text, or standard input for "-"."""
    if text != "-":
        return text
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise InvalidInput("standard input is not UTF-8 text") from error


def plugin_command(context: click.Context, name: str) -> click.Command | None:
    """Load the one plugin that supplies this command."""
    registry = host_of(context).registry
    if context.resilient_parsing:  # the shell is completing, and must hear of no error
        with suppress(HermesError):
            return registry.supply(COMMAND, registry.select(COMMAND, name), name)
        return None
    if not any(plugin.kind is COMMAND and plugin.name == name for plugin in registry.plugins):
        hint = suggestion(name, [*BUILT_IN_COMMANDS, *registry.names(COMMAND), *_INSTALLED_APART])
        if name in _INSTALLED_APART:
            hint = f" yet; run `hermes plugin install {_INSTALLED_APART[name]}`"
        raise click.UsageError(f"there is no command '{name}'{hint}", context)
    context.meta["plugin"] = plugin = registry.select(COMMAND, name)
    return registry.supply(COMMAND, plugin, name)


def exit_with(context: click.Context, error: Exception) -> NoReturn:
    """Tell the error as a message, with no traceback."""
    message = Redactor(os.environ)(_message(error, context.meta.get("plugin")))
    for line in message.splitlines():
        say(f"error: {line}", "red")
    if (console := context.meta.get("console")) and console.as_json:
        console.json({"error": message})
    context.exit(2 if isinstance(error, InvalidInput) else 1)


def _message(error: Exception, plugin: object) -> str:
    if isinstance(error, HermesError | OSError):
        return str(error)
    culprit = f"the plugin {plugin} is broken" if plugin else "Hermes met a fault of its own"
    return f"{culprit}: {type(error).__name__}: {error} (--debug shows where)"
