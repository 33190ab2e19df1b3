"""`hermes import`."""

import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import click

from hermes_hookspecs.support.text import excerpt

from ..host import Host
from ..importing.importer import summarised
from ..importing.report import MAX_TOKENS, MAX_USD, Distilled, Imported, Outlay
from ..terminal import wording
from ..terminal.console import Console, say, warn
from ..terminal.session import NEEDS_A_PERSON, agent_option, reports


@click.command("import")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False)
)
@agent_option
@click.option("--format", metavar="NAME", help="Use only this format. [default: recognise it]")
@click.option("--write", is_flag=True, help="Store what is new. Without it, only count.")
@click.option("--include-forgotten", is_flag=True, help="Bring back messages that were forgotten.")
@click.option("--distill", is_flag=True, help="Also draw facts and decisions. Needs --online.")
@click.option("--online", is_flag=True, help="Let --distill send conversations to a model.")
@click.option("--model", metavar="PROVIDER/MODEL", help="Distil with this one.")
@click.option("--max-usd", default=MAX_USD, show_default=True, help="Budget of --distill.")
@click.option("--max-tokens", default=MAX_TOKENS, show_default=True, help="Budget of --distill.")
@reports
def command(host: Host, console: Console, paths: Sequence[str], **options: Any) -> int:
    """Make past conversations an employee's memory.

    Each PATH is a file, a folder or an export's zip, and is only read. Secrets are redacted, and
    importing again adds only what is new.

    \b
    Example:
      hermes import ~/.claude/projects ~/.codex/sessions --agent reviewer --write
    """
    with _Bar() as bar:

        def announce(outlay: Outlay) -> None:
            bar.begin("distilling")
            say(_outlay(outlay))

        report = host.import_(*paths, on_progress=bar.show, on_outlay=announce, **options)
    distilled = report.distilled
    for line in summarised(report.errors + (distilled.errors if distilled else [])):
        warn(line)
    console.report(report, lambda: _show(console, report, options["write"]))
    drafted = sorted({each.substore for each in distilled.drafts}) if distilled else []
    if advice := host.employees.how_to_bind(report.agent, "transcript", *drafted):
        warn(advice)
    if (report.new or drafted) and not (options["write"] or console.as_json):
        say("Nothing was stored. To store it, add --write.")
    if distilled and distilled.stopped:
        warn(
            f"distilling stopped: {distilled.stopped}. With --write, the next run goes on from here"
        )
        return NEEDS_A_PERSON
    return 0


class _Bar(ExitStack):
    """A progress bar, on a terminal only."""

    _label = "reading"
    _bar: Any = None

    def begin(self, label: str) -> None:
        self.close()
        self._label, self._bar = label, None

    def show(self, share: float) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            bar = click.progressbar(length=1000, label=self._label, file=sys.stderr)
            self._bar = self.enter_context(bar)
        self._bar.update(max(0, int(share * 1000) - self._bar.pos))


def _show(console: Console, report: Imported, write: bool) -> None:
    files = wording.counted(sum(report.formats.values()), "file")
    sessions = wording.counted(report.sessions, "conversation")
    console.write(f"{sessions} in {files} ({_by_kind(report.formats)})")
    stored = f"{report.written:,} written for '{report.agent}', " if write else ""
    secrets = wording.counted(report.redacted, "secret")
    new = wording.counted(report.new, "new message")
    console.write(f"{new}, {stored}{report.known:,} known, {secrets} redacted", "bold")
    if report.skipped:
        console.write(f"left out: {_by_kind(report.skipped)}", "dim")
    if report.distilled:
        _show_distilled(console, report.distilled)


def _show_distilled(console: Console, distilled: Distilled) -> None:
    for each in distilled.drafts:
        console.write(f"\n{each.substore}: {each.text}")
        console.write(f'  "{excerpt(each.quote or "", 200)}" · {each.id}', "dim")
    drafts, usage = wording.counted(len(distilled.drafts), "draft"), distilled.usage
    run = f" · run {distilled.run}" if distilled.run else ""
    spent = f"{wording.tokens(usage)} · {wording.cost(usage)}{run}"
    console.write(f"\n{drafts}, {distilled.written:,} written · {spent}", "bold")
    if distilled.dropped:
        console.write(f"dropped: {_by_kind(distilled.dropped)}", "dim")


def _outlay(outlay: Outlay) -> str:
    if not outlay.requests:
        return "Nothing is left to distil."
    return (
        f"Sending {outlay.size:,} bytes of {wording.counted(outlay.sessions, 'conversation')} to "
        f"{outlay.model}, in {wording.counted(outlay.requests, 'request')}: "
        f"{wording.tokens(outlay.estimate)}, {wording.cost(outlay.estimate)}, before the replies."
    )


def _by_kind(counts: Counter[str]) -> str:
    return ", ".join(f"{kind} {count:,}" for kind, count in counts.most_common())
