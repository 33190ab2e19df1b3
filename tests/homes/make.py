"""Keeps a small home of this version, with every stored format in it, for later versions to open.

    python -m tests.homes.make SCRATCH_FOLDER POSTGRES_URL

Run it for a release that changes a format, and never change what it has made. The folder's path
is stored, so choose a plain one. The database must be empty, and pg_dump on PATH.
"""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from threading import Event, Thread
from time import sleep

from hermes_fleet import Fleet
from hermes_hookspecs.testing.model import ScriptedModel
from hermes_host import Host
from hermes_postgres.copying import copy

from .reading import read_whole

FILES = {
    "shop/total.txt": "2\n",
    "shop/check.sh": "grep 3 total.txt\n",
    "shop/PROMPT.md": "Make the total 3.\n",
    "chat.jsonl": (
        '{"role": "user", "content": "Use SQLite, as it needs no server.", "session": "s1"}\n'
        '{"role": "assistant", "content": "Agreed, São Paulo too.", "session": "s1"}\n'
    ),
    "home/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nBe tidy.\n",
    "home/employees/ada.toml": """\
skills = ["tidy"]
connectors = ["workspace"]
delegates = ["reviewer"]
soul.identity = "You look after the shop."
memory.substores = ["episodic", "semantic", "decision", "transcript"]
permissions.ask = ["workspace_write"]
schedule = [{ cron = "0 9 1 1 *", goal = "Look around.", timezone = "Europe/Lisbon" }]
""",
}
CONFIG = """\
model = "local/m"
models."local/m" = {{ input_usd = 1, output_usd = 2 }}
providers.local = {{ kind = "openai", base_url = "{}" }}
"""


def remember(host, model):
    decision = {"text": "They chose SQLite.", "quote": "Use SQLite, as it needs"}
    model.reply(json.dumps({"decision": [decision]}))
    host.import_("../chat.jsonl", agent="ada", write=True, distill=True, online=True)
    host.memory.add("semantic", "We deploy on Tuesdays.", agent="ada")
    host.memory.forget([host.memory.add("semantic", "A slip.", agent="ada").id], write=True)


def work(host, model):
    model.call("delegate", employee="reviewer", goal="List it.").call("workspace_list")
    model.reply("It has total.txt.").reply("See total.txt and none.py.")
    host.run("ada", "Why SQLite?", online=True)
    model.call("workspace_write", path="notes.md", content="Notes.\n")
    host.run("ada", "Take notes.", online=True)

    host.employees.schedule("ada", out=host.automations.folder)
    host.automations.activate("emp-ada-0")
    model.call("workspace_list").reply("All is as it was.")
    host.start("automation", {"id": "emp-ada-0"}, online=True)

    for step in ("init", "add .", "-c user.name=Ada -c user.email=ada@example.com commit -m Begin"):
        subprocess.run(["git", *step.split()], check=True, capture_output=True)
    loop = {"command": "echo 3 > total.txt", "verify": "sh check.sh"}
    assert host.start("loop", {"prompt": "PROMPT.md", **loop}, online=True).status == "done"


def work_in_a_fleet(host, model):
    fleet, stop = Fleet(host), Event()
    model.reply("Hello.")
    job = fleet.submit("turn", {"employee": "ada", "goal": "Say hello."})
    (worker := Thread(target=fleet.work, kwargs={"online": True, "stop": stop})).start()
    while not ((run := host.log.find(job.id)) and run.ended):
        sleep(0.1)
    stop.set()
    worker.join()
    fleet.submit("turn", {"employee": "ada", "goal": "Say it again."})


def main(scratch, url):
    for path, text in FILES.items():
        (scratch / path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / path).write_text(text)
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(scratch / "ada"))
    os.chdir(scratch / "shop")
    with ScriptedModel() as model:
        (scratch / "home/config.toml").write_text(CONFIG.format(model.url))
        for fill in (remember, work, work_in_a_fleet):
            fill(Host(scratch / "home"), model)

    host, kept = Host(scratch / "home"), Path(__file__).parent / version("hermes-host")
    host.log.purge()  # so that all of it is in the one file
    rebuilt = shutil.ignore_patterns("cache", "running", "fleet.db", "*.index", "*.lock", "*.*-*")
    shutil.copytree(host.home, kept / "home", ignore=rebuilt)
    (kept / "contents.json").write_text(json.dumps(read_whole(host), indent=1) + "\n")
    os.environ["HERMES_POSTGRES_URL"] = url
    copy(Host(host.home), write=True)
    dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], text=True)
    statements = (line for line in dump.splitlines() if line and not line.startswith(("--", "\\")))
    (kept / "postgres.sql").write_text("\n".join(statements) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
