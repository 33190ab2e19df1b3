"""`hermes` itself. It imports a command only to run it, so that `--help` is quick."""

import gc
import os
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click
lazy from click.shell_completion import CompletionItem

from ..plugins import discovery
from ..plugins.discovery import BUILT_IN_COMMANDS as BUILT_IN
lazy from ..terminal.session import exit_with, plugin_command


class Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_summaries())

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in BUILT_IN:
            module = name + "_" * iskeyword(name)
            command: click.Command = import_module(f".{module}", __package__).command
            return command
        return plugin_command(ctx, name)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in BUILT_IN:
            # A plugin is loaded before its arguments are parsed, and --home may be among them.
            ahead = click.Command(None, params=self.params, add_help_option=False).make_context(
                None, args[1:], resilient_parsing=True, ignore_unknown_options=True
            )
            ctx.params.update({name: value for name, value in ahead.params.items() if value})
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_summaries().items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        # click.Group would load every command, to read its help.
        names = [(name, text) for name, text in _summaries().items() if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=text) for name, text in names), *options]

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError:
            raise
        except Exception as error:
            if ctx.params["debug"]:
                raise
            exit_with(ctx, error)


def _summaries() -> dict[str, str]:
    points = [p for p in discovery.installed() if p.group == "commands"]
    added = {
        p.name: p.about("Summary").removesuffix(".") + "." for p in points if p.name not in BUILT_IN
    }
    return BUILT_IN | dict(sorted(added.items()))


@click.group(cls=Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--home", metavar="DIR", help="Where Hermes keeps its files. [env: HERMES_HOST_HOME]")
@click.option("--debug", is_flag=True, help="Show a traceback with an error.")
@click.version_option(package_name="hermes-host", message="hermes-host %(version)s")
def root(home: str | None, debug: bool) -> None:
    """AI employees that cannot misreport their work.

    \b
    Nothing is spent or changed without --online. To begin:
      hermes run reviewer --goal "What could go wrong in this code?"
    """


def main() -> None:
    # Start-up makes many objects and little garbage, and the end need not collect any.
    gc.set_threshold(200_000)
    # Else pydantic would scan every installed distribution a second time.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    try:
        root()
    finally:
        gc.freeze()
