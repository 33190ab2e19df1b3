"""Installs the contenders, each in an environment of its own, and times whole processes."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]

# A child's peak memory starts at its parent's, so the parent must be small.
_LAUNCHER = """
import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Job:
    """A command, run with piped output, a scratch home and no other variables."""

    command: Sequence[str | Path]
    home: Path
    expect: str = ""  # in its output, so that a quick failure is never timed
    before: Callable[[], object] = lambda: None
    cwd: Path | None = None  # by default the home
    status: int = 0

    def run(self, *launcher: str) -> subprocess.CompletedProcess[str]:
        self.home.mkdir(parents=True, exist_ok=True)
        variables = {"HERMES_HOST_HOME": "hermes", "LLM_USER_PATH": "llm", "HOME": ""}
        environment = {name: str(self.home / folder) for name, folder in variables.items()}
        done = subprocess.run(
            [*launcher, *self.command],
            env=environment | {"PATH": os.defpath, "LANG": "C.UTF-8"},
            cwd=self.cwd or self.home,
            input="",
            capture_output=True,
            text=True,
        )
        if done.returncode != self.status or self.expect not in done.stdout:
            sys.exit(f"{self.command} went wrong:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done

    def seconds(self) -> float:
        self.before()
        started = time.perf_counter()
        self.run()
        return time.perf_counter() - started

    def megabytes(self) -> float:
        self.before()
        return float(self.run(sys.executable, "-S", "-c", _LAUNCHER).stderr.split()[-1])


def medians(*jobs: Job, rounds: int) -> list[float]:
    """Time the jobs in turn, so that all meet the same noise. The first round only warms up."""
    times = [[job.seconds() for job in jobs] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def added(plain: Job, laden: Job, rounds: int) -> tuple[float, float]:
    """Return the first's time, and how much longer the second takes. Pairs cancel slow drift."""
    pairs = [(plain.seconds(), laden.seconds()) for _ in range(rounds + 1)][1:]
    return statistics.median(a for a, _ in pairs), statistics.median(b - a for a, b in pairs)


def install(work: Path, name: str, *requirements: str | Path) -> Path:
    """Return the new environment's bin folder. Bytecode is compiled, as pip would do."""
    folder = work / "environments" / name
    shutil.rmtree(folder, ignore_errors=True)
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True, cwd=work)
    options = [
        "--python",
        folder,
        "--compile-bytecode",
        "--no-sources",
        "--refresh-package=hermes-host",
    ]
    subprocess.run([*uv, "pip", "install", *options, *requirements], check=True, cwd=work)
    return folder / "bin"


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def row(what: str, ours: str, theirs: str, result: str, target: str, met: bool) -> None:
    print(f"| {what} | {ours} | {theirs} | {result} | {target}{'' if met else ': MISSED'} |")


def race(what: str, ours: Job, peer: str, theirs: Job, target: float, rounds: int = 21) -> float:
    """Print how many times faster ours is, and return its time."""
    own, other = medians(ours, theirs, rounds=rounds)
    ratio = other / own
    row(what, ms(own), f"{peer}: {ms(other)}", f"{ratio:.1f}×", f"{target}×", ratio >= target)
    return own


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"
