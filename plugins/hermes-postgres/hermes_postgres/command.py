"""`hermes postgres`."""

import click

from hermes_host import Host
from hermes_host.terminal import Console, reports, say, warn

from .copying import Copied, copy


@click.group("postgres")
def postgres() -> None:
    """Keep memory and the ledger in Postgres.

    Put the database's URL in HERMES_POSTGRES_URL, and in config.toml set ledger = "postgres" and
    substore = "postgres".

    \b
    Example:
      hermes postgres copy --write
    """


@postgres.command("copy")
@click.option("--back", is_flag=True, help="Copy from Postgres into the home.")
@click.option("--write", is_flag=True, help="Do it. Without this, only count.")
@reports
def copy_command(host: Host, console: Console, back: bool, write: bool) -> None:
    """Copy the home's memory, runs and shelves into Postgres, or back.

    It can be repeated. What is newer in the target stays, and so does whatever was forgotten.

    \b
    Examples:
      hermes postgres copy
      hermes postgres copy --back --write
    """
    copied = copy(host, back=back, write=write)
    console.report(copied, lambda: _show(console, copied, "the home" if back else "Postgres"))
    for note in copied.notes:
        warn(note)
    chosen = {host.config.ledger.lower(), host.config.substore.lower()}
    if not write:
        say("This was a preview. Add --write to copy.", "dim")
    elif not back and chosen != {"postgres"}:
        lines = 'ledger = "postgres" and substore = "postgres"'
        say(f"To use it, put {lines} at the top of {host.config_path}", "dim")


def _show(console: Console, copied: Copied, target: str) -> None:
    console.write(f"{'Copied' if copied.written else 'To copy'} into {target}:")
    for name in ("records", "runs", "entries"):
        counts = vars(getattr(copied, name)).items()
        said = (f"{n:,} {what.replace('_', ' ')}" for what, n in counts if n or what == "new")
        console.write(f"  {name}: {', '.join(said)}")
    if copied.forgotten:
        console.write(f"  records forgotten there too: {len(copied.forgotten):,}")
