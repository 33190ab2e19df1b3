"""`hermes loop`."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import click

from hermes_hookspecs import InvalidInput
from hermes_host import Host
from hermes_host.terminal import Console, limit_option, reports, say, text_argument

lazy from . import cleaning
lazy from .cleaning import loop_named
lazy from .options import checked
lazy from .quoting import title_of
lazy from .report import report
lazy from .showing import follow, show_whole

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_many = partial(click.option, multiple=True)
_run_argument = click.argument("run_id", metavar="RUN")


def _limits(function: Callable[..., Any]) -> Callable[..., Any]:
    options: list[Decorator] = [
        click.option("--max-attempts", metavar="N", help="In all. [default: 10]"),
        click.option(
            "--max-failures", metavar="N", help="In a row, before it is blocked. [default: 3]"
        ),
        click.option("--max-usd", metavar="N", help="Where the price is known. [default: 5]"),
        click.option("--max-minutes", metavar="N", help="In all. [default: 60]"),
    ]
    for option in reversed(options):
        function = option(function)
    return function


class _SeveralValues(click.Command):
    """Reads `--path a b` as `--path a --path b`, if the prompt file cannot be among them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        many = {each.opts[0] for each in self.params if each.multiple}
        spread: list[str] = []
        for word in args:
            is_more = len(spread) > 2 and spread[-2] in many and not word.startswith("-")
            spread += [spread[-2], word] if is_more and not args[0].startswith("--") else [word]
        return super().parse_args(ctx, spread)


@click.group()
def loop() -> None:
    """Repeat a worker under guardrails until a check passes.

    \b
    Example:
      hermes loop run PROMPT.md --command claude --verify "pytest -q" --path src --online
    """


@loop.command(cls=_SeveralValues)
@click.argument("prompt", metavar="PROMPT.md")
@click.option("--online", is_flag=True, help="Run it. Without this, nothing is spent or made.")
@click.option("--worker", metavar="EMPLOYEE", help="Who works.")
@click.option("--command", metavar="LINE", help="Or claude, codex, amp, or any line of shell.")
@click.option("--verify", metavar="LINE", help="The check; exit 0 passes.")
@click.option("--setup", metavar="LINE", help="Installs dependencies, with network, on the base.")
@click.option("--base", metavar="COMMIT", help="Where to begin. [default: HEAD]")
@_many("--path", metavar="GLOB", help="What may change. [default: all]")
@_many("--protect", metavar="GLOB", help="What may never change.")
@_many("--ask", metavar="GLOB", help="What needs approval.")
@_many("--allow-host", metavar="HOST", help="A host that the worker may reach.")
@_many("--pass-env", metavar="NAME", help="A variable that commands get.")
@_many("--checker", metavar="EMPLOYEE", help="Tries to break work whose check passes.")
@click.option("--reflect", is_flag=True, default=None, help="Have a note written on each failure.")
@click.option("--orchestrator", metavar="EMPLOYEE", help="Splits the task among child loops.")
@click.option("--parallel", metavar="N", help="Child loops at once. [default: 4]")
@click.option("--max-depth", metavar="N", help="Levels of child loops, up to 3. [default: 2]")
@_limits
@click.option("--pull-request", is_flag=True, help="Once it is done, push and open one.")
@reports
def run(host: Host, console: Console, prompt: str, online: bool, **options: Any) -> int:
    """Preview a loop in this git repository, or run it with --online.

    It works on a branch and in a worktree of its own. An option may have several globs, hosts,
    names or checkers. Most can also be keys in the prompt file's front matter. With - for the
    file, a plain prompt is read from standard input.

    The exit status is 0 for done, 3 for blocked, waiting or stopped, and 1 for failed.

    \b
    Example:
      hermes loop run PROMPT.md --command claude --setup "uv sync" --verify "pytest -q" --online
    """
    task = {"goal": text_argument(prompt)} if prompt == "-" else {"prompt": prompt}
    request = {"workspace": os.getcwd(), **task, **options}
    return follow(console, partial(host.start, "loop", request, online=online))


@loop.command("list")
@limit_option(20)
@reports
def list_(host: Host, console: Console, limit: int) -> None:
    """List loops, the newest first.

    \b
    Example:
      hermes loop list --limit 5
    """
    loops = [report(each) for each in host.log.newest(None, limit, kind="loop", roots=True)]
    rows = (
        [r.id, r.status, len(r.attempts), os.path.basename(r.repository), title_of(r.goal)]
        for r in loops
    )
    headings = ["Loop", "Status", "Attempts", "Repository", "Task"]
    console.listing(loops, headings, rows, "There is no loop yet; see `hermes loop run --help`.")


@loop.command()
@_run_argument
@reports
def show(host: Host, console: Console, run_id: str) -> None:
    """Show a loop's rules and attempts, and what it waits for. RUN may be 'last'.

    \b
    Example:
      hermes loop show last
    """
    found = loop_named(host, run_id)
    console.report(report(found), lambda: show_whole(console, found))


@loop.command()
@_run_argument
@reports
def stop(host: Host, console: Console, run_id: str) -> None:
    """Stop a loop, in whichever process it runs. It can be resumed.

    \b
    Example:
      hermes loop stop last
    """
    found = host.jobs.stop(loop_named(host, run_id).id)
    console.report(report(found), lambda: console.write(f"loop {found.id} is {found.status}"))


@loop.command()
@_run_argument
@_limits
@click.option("--waive", is_flag=True, help="Drop the checkers' objections so far.")
@reports
def resume(host: Host, console: Console, run_id: str, waive: bool, **limits: Any) -> int:
    """Let a stopped, killed, blocked or failed loop go on, online as it began.

    A limit that is given replaces the loop's own, and counts from its start.

    \b
    Example:
      hermes loop resume last --max-attempts 30 --max-failures 10
    """
    changes, found = checked(limits) | ({"waive": True} if waive else {}), loop_named(host, run_id)
    if not (ceiling := found.terms.ceiling):
        raise InvalidInput(f"loop {found.id} has no limits on record")
    seconds = changes.pop("max_minutes", ceiling.seconds / 60) * 60
    ceiling = replace(ceiling, usd=changes.pop("max_usd", ceiling.usd), seconds=seconds)
    return follow(console, partial(host.jobs.resume, found.id, ceiling=ceiling, changes=changes))


@loop.command()
@click.argument("ids", metavar="[RUN]...", nargs=-1)
@click.option("--force", is_flag=True, help="Drop the named loops' unmerged work too.")
@reports
def clean(host: Host, console: Console, ids: tuple[str, ...], force: bool) -> None:
    """Remove the worktrees of ended loops, and their branches if those are merged.

    \b
    Example:
      hermes loop clean
    """
    results = cleaning.clean(host, ids, force=force)

    def tell() -> None:
        for each in results:
            for line in [
                *(f"removed {x}" for x in each.removed),
                *(f"kept {x}" for x in each.kept),
            ]:
                console.write(f"{each.id}: {line}")
        if not results:
            say("There is nothing to clean.", "dim")

    console.report(results, tell)
