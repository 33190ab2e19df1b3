"""Runs a sandbox's program within a command's limits, and leaves no process behind."""

import os
import selectors
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from hermes_hookspecs import Command, Confinement, HermesError, Ran

from .text import excerpt

_STOPPED = 124  # as timeout(1) has it
_TICK = 0.05
_GRACE = 2
_ANNOUNCE = r'exec 2>&1; printf "\0" && "$@"; exit $?'
_WATCH = (
    f"read group && {{ read _; kill -TERM -$group; sleep {_GRACE}; kill -KILL -$group; }}; "
    'rm -rf -- "$@"'
)


def announced(arguments: Sequence[str]) -> list[str]:
    """Return what to run inside the sandbox.

    It first prints a null byte. Without that, an exit code is the sandbox's, not the command's.
    """
    return ["/bin/sh", "-c", _ANNOUNCE, "sh", *arguments]


def supervise(
    launch: Sequence[str],
    command: Command,
    *,
    environment: Mapping[str, str] | None = None,
    folder: str | Path = "/",
    descriptors: Sequence[int] = (),
    scratch: Sequence[Path] = (),
) -> Ran:
    """Run `launch`, which confines `announced(command.arguments)`. The options are for `launch`.

    If we are killed, the `scratch` folders are removed.
    """
    with (
        holding(command.stdin) as stdin,
        holding(b"") as complaints,
        _watchdog(scratch) as watchdog,
    ):
        try:
            process = subprocess.Popen(
                launch,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=complaints,
                env=environment or {},
                cwd=folder,
                pass_fds=descriptors,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise HermesError(f"the sandbox did not start: {error}") from error
        with process:
            output, stopped = _follow(process, command, watchdog)
        if stopped or (output.announced and process.returncode >= 0):
            return Ran(_STOPPED if stopped else process.returncode, output.text(), stopped)
        complaints.seek(0)
        said = excerpt(complaints.read(4096).decode(errors="replace"), 400)
        raise HermesError(f"the sandbox failed: {said or f'status {process.returncode}'}")


def holding(content: bytes) -> IO[bytes]:
    """Return a file without a name, from which another process can read `content`."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file


def trusted_path(confinement: Confinement) -> str:
    """Return PATH without the folders in which a command could have left a program."""
    return os.pathsep.join(each for each in os.get_exec_path() if _is_trusted(each, confinement))


def find_program(name: str, confinement: Confinement) -> str | None:
    """Look a program up that will run outside the sandbox."""
    for folder in os.get_exec_path():
        found = shutil.which(name, path=folder)
        if found and _is_trusted(folder, confinement) and _is_trusted(found, confinement):
            return os.path.realpath(found)
    return None


def _is_trusted(path: str, confinement: Confinement) -> bool:
    # Not even where only an earlier command, of another employee or project, could write.
    places = tuple(f"{os.path.realpath(p)}/" for p in {confinement.folder, *confinement.writable})
    is_inside = any(f"{each}/".startswith(places) for each in (path, os.path.realpath(path)))
    return os.path.isabs(path) and not is_inside and not os.path.exists(f"{path}/../pyvenv.cfg")


class _Output:
    """The start and the end of a stream, however long it is."""

    def __init__(self, pipe: IO[bytes], limit: int) -> None:
        self._descriptor = pipe.fileno()
        self._selector = selectors.PollSelector()
        self._selector.register(pipe, selectors.EVENT_READ)
        self._limit = limit
        self._kept = bytearray()
        self._dropped = 0
        self.announced = False
        self.ended = False

    def read(self) -> None:
        if not self._selector.select(_TICK):
            return
        chunk = os.read(self._descriptor, 1 << 16)
        self.ended = not chunk
        if not self.announced:
            _, null, chunk = chunk.partition(b"\0")
            self.announced = bool(null)
        self._kept += chunk
        if (excess := len(self._kept) - self._limit) > 0:
            del self._kept[self._limit // 2 : self._limit // 2 + excess]
            self._dropped += excess

    def text(self) -> str:
        if not self._dropped:
            return self._kept.decode(errors="replace")
        start, end = self._kept[: self._limit // 2], self._kept[self._limit // 2 :]
        # Whole lines where there are any, since half a key would not be recognised and redacted.
        start, end = start.rpartition(b"\n")[0] or start, end.partition(b"\n")[2] or end
        cut = self._dropped + len(self._kept) - len(start) - len(end)
        return (start + f"\n[{cut:,} bytes of output cut]\n".encode() + end).decode(
            errors="replace"
        )


def _follow(
    process: subprocess.Popen[bytes], command: Command, watchdog: IO[bytes]
) -> tuple[_Output, bool]:
    """Return the output, and whether the process had to be stopped."""
    assert process.stdout
    output = _Output(process.stdout, command.output_bytes)
    deadline = time.monotonic() + command.seconds
    try:
        watchdog.write(b"%d\n" % process.pid)
        while (running := process.poll() is None) and time.monotonic() < deadline:
            if command.stop and command.stop.is_set():
                break
            if output.ended:
                _wait(process, _TICK)
            else:
                output.read()
    finally:
        if process.poll() is None and not output.announced:
            # Half started, a sandbox may outlive its program. It then cannot announce, and ends.
            process.stdout.close()
            output.ended = True
        for number in (signal.SIGTERM, signal.SIGKILL):  # the first lets the sandbox tidy up
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)
            _wait(process, _GRACE)
    deadline = time.monotonic() + _GRACE
    while not output.ended and time.monotonic() < deadline:
        output.read()
    return output, running


def _wait(process: subprocess.Popen[bytes], seconds: float) -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)


@contextmanager
def _watchdog(scratch: Sequence[Path]) -> Iterator[IO[bytes]]:
    """Give a pipe for a process group's number. If we are killed, it closes and the group ends."""
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCH, "sh", *scratch],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        start_new_session=True,
    ) as watchdog:
        assert watchdog.stdin
        try:
            yield watchdog.stdin
        finally:
            watchdog.kill()
