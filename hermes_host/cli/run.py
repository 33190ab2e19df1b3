"""`hermes run`."""

from functools import partial
from typing import Any

import click

from ..host import Host
from ..terminal.console import Console
from ..terminal.session import (
    employees,
    goal_option,
    reports,
    text_argument,
    workspace_option,
)
from ..terminal.watching import watch


@click.command("run")
@click.argument("employee", shell_complete=employees)
@goal_option
@click.option("--online", is_flag=True, help="Call the model. Without it, nothing is spent.")
@click.option("--model", metavar="PROVIDER/MODEL", help="Use this one, whatever is preferred.")
@workspace_option
@click.option("--no-memory-write", is_flag=True, help="Leave no episodic record.")
@click.option("--resume", metavar="RUN", help="Continue this run of the employee's, or 'last'.")
@reports
def command(
    host: Host, console: Console, employee: str, goal: str, no_memory_write: bool, **options: Any
) -> int:
    """Preview an employee's turn, or run it with --online.

    EMPLOYEE is an id or the path of a file. The exit status is 0 for ok, 3 for unverified,
    stopped or waiting, and 1 for failed.

    \b
    Example:
      git diff | hermes run reviewer --goal - --online --model ollama/qwen3
    """
    goal, memory_write = text_argument(goal), not no_memory_write
    return watch(console, partial(host.run, employee, goal, memory_write=memory_write, **options))
