"""Every command, the Python API, the MCP server and the web pages, in homes of three sizes."""

import os
import random
import shlex
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from statistics import median

import mcp_server
import turns
import web
from bench import ROOT, Job, install, medians, write
from search import BATCH, message, prose

from hermes_hookspecs.testing.model import ScriptedModel
from hermes_host import Host

ROUNDS = 5
USUAL = {"employees": 50, "skills": 150, "records": 100_000, "runs": 10_000}
SCALES = {"Empty": 0, "Usual": 1, "Ten times": 10}
APART = ("fleet", "server-mcp", "web")

ADA = turns.EMPLOYEE + web.SCHEDULE.format(0) + "needs_tools = false\n"
ASKER = """connectors = ["workspace"]
soul = { identity = "You write.", model_preferences = ["asking/m"] }
permissions.ask = ["workspace_write"]
"""
LOOP = "loop run PROMPT.md --command 'touch made' --verify 'test -f made'"
# Each with llm's nearest command, if it has one. llm's own home holds only these turns.
COMMANDS = {
    "--help": "--help",
    "run ada --goal {words}": None,
    "run ada --goal {words} --online": "-m m hello",
    "approve last": None,
    "deny last": None,
    "log list": "logs list -n 20",
    "log list --status waiting": None,
    "log show last": "logs list -n 1",
    "employee list": "templates list",
    "employee show ada": None,
    "employee new {name}": None,
    "employee check ada": None,
    "employee check": None,
    "employee connectors ada": None,
    "employee explain ada --goal {words}": None,
    "employee schedule ada --out": None,
    "skill list": None,
    "skill show skill-0": None,
    "skill check": None,
    "memory transcript list": None,
    "memory semantic add {words} --agent ada": None,
    "memory search {words} --agent ada": "logs list -q hello -n 10",
    "memory show {record}": None,
    "memory forget {record}": None,
    "memory forget {record} --write": None,
    "import {chat} --agent ada --write": None,
    "automation list": None,
    "automation show emp-ada-0": None,
    "automation activate emp-ada-0": None,
    "automation pause emp-ada-0": None,
    "automation run emp-ada-0 --online": None,
    LOOP: None,
    f"{LOOP} --online": None,
    "loop list": None,
    "loop show last": None,
    "fleet submit ada --goal {words}": None,
    "fleet status": None,
    "fleet pause": None,
    "fleet resume": None,
    "plugin list": "plugins --all",
    "plugin show workspace": None,
    "plugin check workspace": None,
    "doctor": None,
    "completion bash": None,
}


@dataclass
class Home:
    """An installation, and inputs that no earlier round has seen."""

    folder: Path
    programs: Path
    scale: int

    def __post_init__(self) -> None:
        self.host = Host(self.folder / "hermes", warn=lambda text: None)
        self.project = self.folder / "project"
        self.size = {what: count * self.scale for what, count in USUAL.items()}
        self.chance = random.Random()

    def furnish(self, answering: ScriptedModel, asking: ScriptedModel) -> None:
        """Even the empty one has the employees and skills that the commands name."""
        host, size = self.host, self.size
        turns.our_turn(self.programs, self.folder, answering, max(3, size["skills"]), 0)
        with host.config_path.open("a") as config:
            config.write(f'[providers.asking]\nkind = "openai"\nbase_url = "{asking.url}"\n')
        write(self.project / "PROMPT.md", "Make the file.")
        for step in ("init", "add .", "-c user.name=A -c user.email=a@example.com commit -m A"):
            subprocess.run(["git", *step.split()], cwd=self.project, capture_output=True)
        write(host.home / "employees/asker.toml", ASKER)
        for name in ("ada", *(f"employee-{n}" for n in range(1, size["employees"]))):
            write(host.home / "employees" / f"{name}.toml", ADA)
            host.employees.schedule(name, workspace=self.project, out=host.home / "automations")
        for number in range(runs := max(1, size["runs"])):
            host.log.replace(web.a_run(number, runs))
        messages = map(message, range(max(1, size["records"])))
        for batch in batched(messages, BATCH, strict=False):
            host.memory.store("transcript").append(batch)

    def words(self) -> str:
        return prose(self.chance, 8)

    def record(self) -> str:
        return self.host.memory.add("decision", self.words(), agent="ada").id

    def name(self) -> str:
        return f"new-{os.urandom(4).hex()}"

    def chat(self) -> str:
        lines = (f'{{"role": "user", "content": "{self.words()}"}}\n' for _ in range(200))
        write(path := self.folder / "chats" / f"{self.name()}.jsonl", "".join(lines))
        return str(path)

    def job(self, line: str) -> Job:
        if line.startswith(("approve", "deny")):
            self.host.run("asker", "Write.", online=True, workspace=self.project)
        words = [getattr(self, w[1:-1])() if w[0] == "{" else w for w in shlex.split(line)]
        # A denied turn is unverified, so it exits with 3.
        status = 3 if line.startswith("deny") else 0
        return Job([self.programs / "hermes", *words], self.folder, cwd=self.project, status=status)

    def calls(self) -> dict[str, Callable[[], object]]:
        host, place = self.host, {"workspace": self.project}
        return {
            "run": lambda: host.run("ada", self.words(), **place),
            "run, online": lambda: host.run("ada", self.words(), online=True, **place),
            "search": lambda: host.search(self.words(), agent="ada"),
            "memory.add": self.record,
            "log.newest": host.log.newest,
            "log.spending": lambda: host.log.spending("2000-01-01"),
            "automations.all": host.automations.all,
        }


Row = tuple[str, float, float | None]  # what, seconds, peak megabytes


def measure(work: Path, hermes: Path) -> None:
    apart = (ROOT / "plugins" / f"hermes-{name}" for name in APART)
    programs, llm = install(work, "whole", ROOT, *apart), install(work, "llm", turns.LLM) / "llm"
    os.environ.clear()  # the Python API is timed in this process
    os.environ.update(HOME=str(work / "user"), PATH=os.defpath)
    homes = [Home(work / f"home-{scale}", programs, scale) for scale in SCALES.values()]
    answering = ScriptedModel(cycle=True).reply(turns.ANSWER)
    asking = ScriptedModel(cycle=True).call("workspace_write", path="a", content="a").reply("So.")
    with answering, asking:
        for home in homes:
            home.furnish(answering, asking)
        peer = turns.their_turn(llm, work, answering)
        print(f"\n| What | {' | '.join(SCALES)} | Peak memory | llm |\n{'|---' * 6}|")
        for line, theirs in COMMANDS.items():
            rival = theirs and replace(peer, command=[llm, *theirs.split()], expect="")
            time_command(homes, line, rival)
        found = defaultdict(list)
        for home in homes:
            for what, *figures in (*time_calls(home), *time_mcp(home), *time_pages(home)):
                found[what].append(figures)
        for what, figures in found.items():
            show(what, *zip(*figures, strict=True))


def time_command(homes: list[Home], line: str, rival: Job | None) -> None:
    """The homes take turns, so that all meet the same noise. The first round gives the memory."""
    peaks = [home.job(line).megabytes() for home in homes]
    rounds = [[home.job(line).seconds() for home in homes] for _ in range(ROUNDS)]
    peer = spelled(*medians(rival, rounds=ROUNDS)) if rival else ""
    shown = line.replace(LOOP, "loop run").translate(str.maketrans("", "", "{}"))
    show(f"`{shown}`", [median(each) for each in zip(*rounds, strict=True)], peaks, peer)


def time_calls(home: Home) -> Iterator[Row]:
    for name, call in home.calls().items():
        yield f"Python: `{name}`", timed(call), None


def time_mcp(home: Home) -> Iterator[Row]:
    serve = [home.programs / "hermes", "mcp", "serve", "ada"]
    starts = (mcp_server.seconds_to_start(serve, home.host.home) for _ in range(ROUNDS))
    yield "MCP: start, and list the tools", median(starts), None
    with mcp_server.connected(serve, home.host.home) as (ask, pid):

        def search() -> None:
            ask("tools/call", name="memory_search", arguments={"query": home.words()})

        yield "MCP: `memory_search`", timed(search), peak_of(pid)


def time_pages(home: Home) -> Iterator[Row]:
    runs, records = max(1, home.size["runs"]), max(1, home.size["records"])
    with web.served([home.programs / "hermes"], home.host.home) as (read, pid):
        for name, make in web.usual_pages(runs, records, ["ada"]).items():
            yield f"Web: {name}", timed(lambda make=make: read(make())), peak_of(pid)


def timed(call: Callable[[], object]) -> float:
    def seconds() -> float:
        began = time.perf_counter()
        call()
        return time.perf_counter() - began

    return median([seconds() for _ in range(2 * ROUNDS + 1)][1:])


def peak_of(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def spelled(seconds: float) -> str:
    return f"{seconds * 1000:,.{int(seconds < 0.01)}f} ms"


def show(what: str, times: list[float], peaks: list[float | None], peer: str = "") -> None:
    memory = ""
    if peaks[0]:
        least, most = round(min(peaks)), round(max(peaks))
        memory = f"{most} MB" if least == most else f"{least} to {most} MB"
    print(f"| {what} | {' | '.join(map(spelled, times))} | {memory} | {peer} |", flush=True)
