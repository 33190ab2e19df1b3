"""`hermes plugin`."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec

import click
import tomlkit

from ..host import Host
from ..plugins.catalog import Described, Setting
from ..plugins.plugin import KINDS
from ..terminal.console import Console, say
from ..terminal.session import completing, reports

name_argument = click.argument(
    "name", shell_complete=completing(lambda host: (p.id for p in host.registry.plugins))
)


@click.group("plugin")
def command() -> None:
    """List, install, switch, check and write plugins.

    NAME is a plugin's name, KIND:NAME, or a distribution.

    \b
    Example:
      hermes plugin new connector jira
    """


@command.command("list")
@reports
def list_(host: Host, console: Console) -> None:
    """List the plugins, and say which are disabled or broken.

    \b
    Example:
      hermes plugin list --json
    """
    _list(console, host.plugins.all())


@command.command()
@name_argument
@reports
def show(host: Host, console: Console, name: str) -> None:
    """Describe a plugin, and print its settings with their defaults.

    \b
    Example:
      hermes plugin show ollama
    """
    found = host.plugins.show(name)
    as_text = "\n\n".join(map(_description, found))
    console.report(found[0] if len(found) == 1 else found, lambda: console.write(as_text))


@command.command()
@name_argument
@reports
def check(host: Host, console: Console, name: str) -> bool:
    """Load a plugin, call its hook, and try all of the contract that only reads.

    \b
    Example:
      hermes plugin check workspace
    """
    return console.findings(host.plugins.check(name))


@command.command()
@name_argument
@reports
def enable(host: Host, console: Console, name: str) -> None:
    """Switch a disabled plugin on again.

    \b
    Example:
      hermes plugin enable connector:workspace
    """
    _list(console, host.plugins.enable(name))


@command.command()
@name_argument
@reports
def disable(host: Host, console: Console, name: str) -> None:
    """Switch a plugin off. It is then never imported.

    \b
    Example:
      hermes plugin disable connector:workspace
    """
    _list(console, host.plugins.disable(name))


@command.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path())
@click.option("-e", "--editable", is_flag=True, help="Use a folder in place, as you edit it.")
@click.option("--from", "wheels", metavar="DIR", help="Find names among these wheels.")
@reports
def install(
    host: Host, console: Console, sources: Sequence[str], editable: bool, wheels: str | None
) -> bool:
    """Install a folder, a wheel or a git URL into Hermes's own environment.

    The name of one of Hermes's own plugins installs it from where Hermes came from.

    \b
    Example:
      hermes plugin install hermes-transcript-chatgpt
      hermes plugin install --editable ./hermes-connector-jira
    """
    installed = host.plugins.install(sources, editable=editable, wheels=wheels)
    say(f"Installed: {', '.join(installed)}")
    added = [each for each in host.plugins.all() if each.distribution in installed]
    if not added:
        say("No plugin is among them. The names of Hermes's own begin with hermes-.", "dim")
    _list(console, added)
    return any(each.status == "broken" for each in added)


@command.command()
@name_argument
@reports
def uninstall(host: Host, console: Console, name: str) -> None:
    """Remove a plugin's distribution. What it stored stays.

    \b
    Example:
      hermes plugin uninstall hermes-connector-jira
    """
    removed = host.plugins.uninstall(name)
    console.report({"distribution": removed}, lambda: console.write(f"Removed {removed}."))


@command.command(epilog=f"The kinds: {', '.join(KINDS)}.")
@click.argument("kind", shell_complete=completing(lambda host: KINDS))
@click.argument("name")
@reports
def new(host: Host, console: Console, kind: str, name: str) -> None:
    """Write ./hermes-KIND-NAME: a small plugin that works, with tests that pass.

    \b
    Example:
      hermes plugin new connector jira
    """
    folder = host.plugins.new(kind, name)
    console.report({"path": folder.absolute()}, lambda: console.write(str(folder)))
    say(f"Install it:  hermes plugin install --editable ./{folder}", "dim")
    missing = " ".join(each for each in ("pytest", "jsonschema") if not find_spec(each))
    first = f"hermes plugin install {missing} && " if missing else ""
    say(f"Test it:     {first}{shlex.quote(sys.executable)} -m pytest {folder}", "dim")


def _list(console: Console, plugins: list[Described]) -> None:
    rows = (
        (p.kind, p.name, p.status, f"{p.distribution} {p.version}", p.reason or "") for p in plugins
    )
    console.listing(plugins, ("kind", "name", "status", "distribution", "note"), rows, "")


def _description(plugin: Described) -> str:
    """As TOML, ready to be pasted into config.toml."""
    status = f"{plugin.status}: {plugin.reason}" if plugin.reason else plugin.status
    heading = [f"{plugin.kind}:{plugin.name}, from {plugin.distribution} {plugin.version}"]
    lines = [
        f"# {line}" for text in (*heading, plugin.summary, status) for line in text.splitlines()
    ]
    if not plugin.settings:
        return "\n".join([*lines, "# It has no settings."] if plugin.status == "ok" else lines)
    lines.append(f"[{plugin.table}]")
    for each in plugin.settings:
        notes = " ".join([each.description, f"({each.type}{', required' * each.required})"]).strip()
        lines += [f"# {' '.join(notes.split())}", _assignment(each)]
    return "\n".join(lines)


def _assignment(setting: Setting) -> str:
    values = tomlkit.array()  # an array writes a table on one line
    with suppress(ValueError):  # TOML has no None
        values.append(setting.default)
        return f"{setting.name} = {values.as_string()[1:-1]}"
    return f"# {setting.name} ="
