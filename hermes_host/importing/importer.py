"""An import, from top to bottom."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from hermes_hookspecs import HermesError, InvalidInput, LeftOut, Said, Unreadable
from hermes_hookspecs.support.text import well_formed

from ..memory.memory import MAX_TEXT_LENGTH
from .formats import Format, Formats, NotInstalled
from .intake import Intake, OnRecords
from .report import Fault, Imported
from .sources import File, find
from .unchanged import Tally, Unchanged, clear_cache
lazy from ..host import Host

_FAULTS_SHOWN = 5  # of one file; the rest are counted
_MOST_FAULTS = 10_000  # of one file; it is then no transcript, however it began

type Progress = Callable[[float], object]  # told the share that is done, from 0 to 1


class Importer:
    """Reads all that is under some paths."""

    def __init__(
        self, host: Host, paths: Sequence[str | os.PathLike[str]], agent: str, format: str | None
    ) -> None:
        self._host = host
        self._paths = list(dict.fromkeys(map(existing, paths)))
        self._unread: dict[str, str] = {}  # a file, and the format whose plugin is not installed
        self._report = Imported(agent)
        self._formats = Formats(host, format)
        edition = [(each.name, each.edition()) for each in self._formats.all]
        settings = host.config.transcripts
        self._unchanged = Unchanged(host.home, (agent, *self._paths, format), (edition, settings))

    def run(
        self,
        write: bool,
        include_forgotten: bool,
        on_progress: Progress,
        on_records: OnRecords | None = None,
    ) -> Imported:
        if write and include_forgotten:  # other paths' imports counted them as forgotten
            clear_cache(self._host.home)
        with Intake(self._host, self._report, write, include_forgotten, on_records) as intake:
            if not (on_records or include_forgotten):  # these need the messages themselves
                self._unchanged.load(intake.store)
            self._sum_up(self._read(intake, on_progress))
        if write:
            self._unchanged.save()
        return self._report

    def _read(self, intake: Intake, on_progress: Progress) -> list[Tally]:
        files = [*find(path, self._host.home, self._fault) for path in self._paths]
        total, done, tallies = sum(file.length for file in files) or 1, 0, []
        for file in files:
            if tally := self._unchanged.get(file):
                self._unchanged.keep(file, tally)
                tallies.append(tally)
            elif format := self._choose(file):
                tallies.append(tally := Tally(file.stamp, format.name))
                for number, said in enumerate(self._messages(file, format, tally)):
                    intake.add(said, tally)
                    if number % 500 == 0:
                        on_progress((done + min(file.position, file.length)) / total)
            file.release()
            done += file.length
        intake.flush()
        on_progress(1.0)
        return tallies

    def _choose(self, file: File) -> Format | None:
        try:
            format = self._formats.choose(file, named=Path(file.shown) in self._paths)
        except NotInstalled as error:
            (self._unread[file.shown],) = error.names
            return None
        except HermesError as error:
            self._fault(file.shown, str(error))
            return None
        if format is None:
            self._report.skipped["other file"] += 1
        return format

    def _messages(self, file: File, format: Format, tally: Tally) -> Iterator[Said]:
        """Yield what is to be kept, and account for all else."""
        faults = len(self._report.errors)
        try:
            for item in format.read(file):
                if isinstance(item, LeftOut):
                    tally.skip(item.reason, item.count)
                elif isinstance(item, Unreadable):
                    self._unreadable(file, item, tally)
                elif not item.text or item.text.isspace():
                    tally.skip("empty message")
                else:
                    if len(item.text) > MAX_TEXT_LENGTH:
                        tally.skip("end of a very long message")
                    yield item
        except HermesError as error:
            self._fault(file.shown, str(error))
        if file.stamp_suffices and faults == len(self._report.errors):
            self._unchanged.keep(file, tally)

    def _unreadable(self, file: File, part: Unreadable, tally: Tally) -> None:
        tally.skip("unreadable")
        if (count := tally.skipped["unreadable"]) <= _FAULTS_SHOWN:
            self._fault(file.shown, part.reason)
        if count == _MOST_FAULTS:
            raise InvalidInput(f"it was given up after {count:,} unreadable parts")

    def _sum_up(self, tallies: list[Tally]) -> None:
        report, advice = self._report, NotInstalled(*sorted(set(self._unread.values())))
        for path in self._unread:
            self._fault(path, str(advice))
        for tally in tallies:
            report.formats[tally.format] += 1
            report.skipped.update(tally.skipped)
        report.sessions = len({*tally.sessions for tally in tallies})
        report.known = sum(tally.messages for tally in tallies) - report.new
        if report.errors and not (report.sessions or report.skipped["forgotten"]):
            raise InvalidInput("\n".join(summarised(report.errors)))
        if not tallies:
            where = " or ".join(map(str, self._paths))
            raise InvalidInput(
                f"{where} holds no conversation in the formats {self._formats.names}"
            )

    def _fault(self, path: str, reason: str) -> None:
        self._report.errors.append(Fault(well_formed(path), self._host.redact(reason)))


def existing(path: str | os.PathLike[str]) -> Path:
    """Return the path of a file or folder, or raise `InvalidInput`."""
    found = Path(os.path.abspath(os.path.expanduser(path)))
    if not os.fspath(path) or not (os.path.isfile(found) or os.path.isdir(found)):
        raise InvalidInput(f"there is no file or folder {os.fspath(path) or 'without a name'}")
    return found


def summarised(faults: list[Fault], most: int = 10) -> list[str]:
    """Return a line for each reason, with the first path that has it."""
    paths: dict[str, list[str]] = {}
    for fault in faults:
        paths.setdefault(fault.reason, []).append(fault.path)
    lines = [
        f"{first}{f' (and {len(others):,} more)' if others else ''}: {reason}"
        for reason, (first, *others) in paths.items()
    ]
    return lines[:most] + [f"and {len(lines) - most:,} more"] * (len(lines) > most)
