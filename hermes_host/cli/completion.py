"""`hermes completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, employees and skills.

    \b
    Examples, for your shell's start-up file:
      eval "$(hermes completion bash)"
      hermes completion fish | source
    """
    root = context.find_root()
    program = root.info_name or "hermes"
    variable = f"_{program}_COMPLETE".replace("-", "_").upper()
    if completion := get_completion_class(shell):
        click.echo(completion(root.command, {}, program, variable).source())
