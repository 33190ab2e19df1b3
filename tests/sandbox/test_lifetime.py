import fcntl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_hookspecs import HermesError, Unavailable
from hermes_host.sandbox.shell import ConfinedShell

LINGER = "trap '' TERM; setsid flock lock sh -c 'touch started; sleep 600' & sleep 600"
HERMES = """
import pathlib, sys
from hermes_host import Host
from hermes_host.sandbox.shell import ConfinedShell
from hermes_host.workspace import Folder
ConfinedShell(Host(), Folder(pathlib.Path())).run(sys.argv[1], 600)
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def is_unlocked():
    with open("lock") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_closing_ends_the_command_and_allows_no_more(hermes, shell):
    one = shell()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(one.run, LINGER, 600)
        assert eventually((hermes.workspace / "started").exists)
        one.close()
    assert running.result().stopped
    assert eventually(is_unlocked)
    with pytest.raises(HermesError, match="the turn has ended"):
        one.run("true", 60)


def test_no_process_outlives_a_killed_hermes(hermes, sandbox):
    with subprocess.Popen([sys.executable, "-c", HERMES, LINGER]) as process:
        assert eventually((hermes.workspace / "started").exists)
        assert not is_unlocked()
        process.kill()
    assert eventually(is_unlocked)


def test_a_command_that_dies_of_a_signal_has_an_exit_code(shell):
    assert shell().run("kill -9 $$", 60).exit_code == 137


def test_without_a_sandbox_nothing_runs(hermes, folder, monkeypatch):
    monkeypatch.setenv("PATH", str(hermes.user_home))
    shell = ConfinedShell(hermes.host(), folder())
    with pytest.raises(Unavailable, match=r"bubblewrap.*npm install"):
        shell.run("echo > made", 60)
    assert list(hermes.workspace.iterdir()) == []


def test_no_other_stands_in_for_the_sandbox_that_is_named(hermes, folder):
    hermes.configure(sandbox="jail")
    with pytest.raises(Unavailable, match="hermes-sandbox-jail"):
        ConfinedShell(hermes.host(), folder()).check()
