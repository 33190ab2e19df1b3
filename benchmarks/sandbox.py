"""`workspace_shell` under bubblewrap, beside a bare command."""

import os
import statistics
import subprocess
import sys
import time
import timeit
from functools import partial
from pathlib import Path
from unittest.mock import patch

from bench import ms, row, write

from hermes_hookspecs import Tool
from hermes_host import Host
from hermes_host.sandbox.shell import ConfinedShell
from hermes_host.workspace import Folder

TARGET = 0.030
# How many files are the project's own, and how many are installed packages'. Ten fill a folder.
SIZES = {
    "500 files": (500, 0),
    "500 files and a venv of 5,000": (500, 5_000),
    "50,000 files": (50_000, 0),
    "500 files and a venv of 50,000": (500, 50_000),
}


def measure(work: Path, hermes: Path) -> None:
    environment = {"HOME": str(work / "user"), "PATH": os.defpath}
    with patch.dict(os.environ, environment, clear=True):
        for number, (what, sizes) in enumerate(SIZES.items()):
            tree = _repository(work / f"shell{number}", *sizes)
            ours = partial(_shell(work, tree).run, {"command": "echo ran"})
            bare = partial(subprocess.run, ["bash", "-c", "echo ran"], capture_output=True)
            first = timeit.timeit(ours, number=1)
            assert ours().text.endswith("\nran")
            times = [[timeit.timeit(each, number=1) for each in (ours, bare)] for _ in range(41)]
            own, other = map(statistics.median, zip(*times, strict=True))
            met = own - other < TARGET
            result = f"{ms(own - other)} more; a turn's first takes {ms(first)}"
            row(f"A command among {what}", ms(own), f"bare: {ms(other)}", result, ms(TARGET), met)


def _shell(work: Path, tree: Path) -> Tool:
    host = Host(work / "hermes")
    workspace = Folder(tree, host.home)
    shell = ConfinedShell(host, workspace)
    shell.check()
    connector = host.plugins.supply("connector:workspace", workspace=workspace, shell=shell)
    return next(tool for tool in connector.tools if tool.name == "shell")


def _repository(tree: Path, own: int, installed: int) -> Path:
    for folder, files in (("src", own), (".venv/lib/python3/site-packages", installed)):
        for n in range(files):
            write(tree / folder / f"package{n // 500}/module{n // 10}/file{n}.py", f"n = {n}\n")
    write(tree / ".env", "KEY=1\n")
    write(tree / ".gitignore", ".env\n.venv\n")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tree / ".venv"], check=True)
    subprocess.run("git init --quiet && git add .", shell=True, check=True, cwd=tree)
    time.sleep(2)  # a folder that has only just changed is listed anew for each command
    return tree
