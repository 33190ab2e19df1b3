"""A script that runs a server, and sees to it that nothing of the server outlives Hermes.

Usage: keeper.py LIFELINE PROGRAM [ARGUMENT…], with the server's variables as JSON in VARIABLES.
LIFELINE is a pipe that Hermes holds open. It closes however Hermes ends, even by `kill -9`.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from glob import glob
from threading import Thread

GRACE_SECONDS = 0.5
_PR_SET_CHILD_SUBREAPER = 36


def keep(lifeline: int, command: list[str]) -> int:
    """Return the server's exit status, as a shell would give it."""
    if sys.platform == "linux":  # A descendant that detaches then becomes our child, not init's.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        variables = json.loads(os.environ["VARIABLES"])
        server = subprocess.Popen(command, env=variables, start_new_session=True)
    except OSError as error:
        sys.exit(f"{command[0]} cannot be run: {error.strerror}")
    signal.signal(signal.SIGTERM, lambda *given: _signal_group(server.pid, signal.SIGKILL))
    Thread(target=_stop_when_cut, args=(lifeline, server.pid), daemon=True).start()
    while (ended := os.wait())[0] != server.pid:  # adopted ones end here too
        pass
    _signal_group(server.pid, signal.SIGKILL)
    _kill_adopted()
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


def _stop_when_cut(lifeline: int, group: int) -> None:
    """Its input has closed too, so the server first gets time to end by itself."""
    os.read(lifeline, 1)
    for number in (signal.SIGTERM, signal.SIGKILL):
        time.sleep(GRACE_SECONDS)
        _signal_group(group, number)


def _signal_group(group: int, number: int) -> None:
    with suppress(OSError):
        os.killpg(group, number)


def _kill_adopted() -> None:
    """Each one that dies leaves its own children to us, until there are none."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            for path in glob("/proc/[0-9]*/stat"):
                with suppress(OSError, IndexError), open(path, "rb") as stat:
                    if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                        os.kill(int(path.split("/")[2]), signal.SIGKILL)
            time.sleep(0.01)


if __name__ == "__main__":
    sys.exit(keep(int(sys.argv[1]), sys.argv[2:]))
