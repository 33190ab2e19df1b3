"""`workspace_search` in process, beside `git grep`."""

import statistics
import subprocess
import timeit
from functools import partial
from pathlib import Path

from bench import Job, medians, ms, row, write

from hermes_host import Host
from hermes_host.workspace import Folder

LINE = "def handle_{0}(request):\n    return respond(request.body, status={0})\n\n"
PATTERNS = {"Rare_Needle": "-nIE", "rare_needle": "-nIEi", r"rare_\w+_(here|there)": "-nIEi"}


def measure(work: Path, hermes: Path) -> None:
    tree = work / "tree"
    for n in range(50_000):
        text = "".join(map(LINE.format, range(n, n + 60))) + "Rare_Needle_here\n" * (n % 5000 == 0)
        write(tree / f"package{n % 10}" / f"module{n // 100}" / f"file{n}.py", text)
    write(tree / ".gitignore", "*.pyc\n/build/\n")
    subprocess.run("git init --quiet && git add .", shell=True, check=True, cwd=tree)
    connector = Host(work).plugins.supply("connector:workspace", workspace=Folder(tree))
    search = next(tool.run for tool in connector.tools if tool.name == "search")
    for pattern, options in PATTERNS.items():
        call = partial(search, {"pattern": pattern})
        assert "Rare_Needle" in call().text
        ours = statistics.median(timeit.repeat(call, number=1, repeat=5))
        (theirs,) = medians(Job(["git", "grep", options, pattern], tree, "Rare_Needle"), rounds=5)
        what = f"Search 50,000 files for `{pattern}`".replace("|", "\\|")
        slower = ours / theirs
        row(what, ms(ours), f"git grep: {ms(theirs)}", f"{slower:.1f}× as long", "2×", slower <= 2)
