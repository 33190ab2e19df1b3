"""All that stores, under three writers at once and a fault: nothing is lost, and nothing doubled.

Each writer is a process that says what it begins and what it has finished. The seed fixes its
tasks and the fault. The moment that a fault strikes is the system's.
"""

import ctypes
import json
import os
import random
import resource
import shutil
import signal
import time
import traceback
from collections import Counter, defaultdict
from contextlib import contextmanager, nullcontext

import pytest

from hermes_hookspecs import HermesError
from hermes_hookspecs.testing.model import ScriptedModel
from hermes_host import Host

pytestmark = pytest.mark.live

FAULTS = ("kill", "full disk", "read-only", "none")
AUTOMATION = "emp-ada-0"
_CLONE_NEWUSER = 0x10000000


def add(host, word):
    host.memory.add("semantic", word, agent="ada")


def import_(host, word):
    with open(f"{word}.jsonl", "w") as file:
        for n in range(20):
            print(json.dumps({"role": "user", "content": f"{word} {n}"}), file=file)
    assert host.import_(file.name, agent="ada", write=True).errors == []


def forget(host, word):
    host.memory.forget([host.memory.add("decision", word, agent="bob").id], write=True)


def turn(host, word):
    run = host.run("ada", word, online=True)
    if run.status != "ok" or any("memory" in warning for warning in run.warnings):
        raise HermesError(run.reason)


def automation(host, word):
    run = host.start("automation", {"id": AUTOMATION}, online=True, id=word.encode().hex())
    if run.status != "ok" or any("journal" in warning for warning in run.warnings):
        raise HermesError(run.reason)


def shelve(host, word):
    host.log.shelf("words", list[str]).update("all", lambda words: [*(words or ()), word])


def activate(host, word):
    host.automations.activate(AUTOMATION)


def employ(host, word):
    host.employees.new(word)


def configure(host, word):
    host.plugins.disable("provider:openrouter")
    host.plugins.enable("provider:openrouter")


TASKS = (add, import_, forget, turn, automation, shelve, activate, employ, configure)


@pytest.mark.parametrize("first_seed", range(0, 200, 20))
def test_twenty_rounds_in_one_home(hermes, first_seed):
    with ScriptedModel(cycle=True).reply("Done.") as model:
        provider = {"kind": "openai", "base_url": model.url}
        hermes.configure(model="local/m", providers={"local": provider})
        schedule = {"cron": "0 9 * * *", "goal": "Look.", "needs_tools": False}
        memory = {"substores": ["episodic"]}
        hermes.employee("ada", memory=memory, schedule=[schedule])
        hermes.host().employees.schedule("ada", out=hermes.home / "automations")
        rehearse(hermes)
        finished = defaultdict(set)
        for seed in range(first_seed, first_seed + 20):
            for task, word in play(hermes, seed):
                finished[task].add(word)
            check(hermes, finished)
    assert finished.keys() == {task.__name__ for task in TASKS}


def rehearse(hermes):
    """Import all that the tasks need once, and not again in each writer."""
    copy = shutil.copytree(hermes.home, hermes.user_home / "rehearsal")
    for task in TASKS:
        task(Host(copy), f"rehearsal{task.__name__}"[:20])


def play(hermes, seed):
    """Return the tasks that were acknowledged."""
    chance, fault = random.Random(seed), FAULTS[seed % len(FAULTS)]
    reading, writing = os.pipe()
    with read_only(hermes.home) if fault == "read-only" else nullcontext():
        writers = [start_writer(hermes, f"w{seed:03}x{n}", fault, writing) for n in range(3)]
        os.close(writing)
        with open(reading) as pipe:
            lines = []
            for writer in writers if fault == "kill" else ():
                lines += [pipe.readline() for _ in range(chance.randrange(1, 8))]
                time.sleep(chance.random() / 100)
                os.kill(writer, signal.SIGKILL)
            lines += pipe
        for writer in writers:
            os.waitpid(writer, 0)
    said = [json.loads(line) for line in lines if line]
    if crashes := [text for what, text in said if what == "crashed"]:
        pytest.fail(f"seed {seed}, {fault}: {crashes[0]}", pytrace=False)
    return [(what, word) for what, word in said if what != "began"]


def start_writer(hermes, name, fault, pipe):
    if writer := os.fork():
        return writer

    def say(*words):
        os.write(pipe, json.dumps(words).encode() + b"\n")

    try:
        chance = random.Random(name)
        if fault == "full disk":
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (int(2 ** chance.uniform(10, 17)),) * 2)
        if fault == "read-only" and os.geteuid() == 0:  # root would ignore the modes
            assert ctypes.CDLL(None).unshare(_CLONE_NEWUSER) == 0
        for number, task in enumerate(chance.sample(TASKS, 5)):
            say("began", word := f"{name}x{number}z")
            try:
                task(hermes.host(), word)
                say(task.__name__, word)
            except HermesError:
                pass
    except BaseException:  # noqa: BLE001 - told to the test, which is another process
        say("crashed", traceback.format_exc()[-3000:])
    finally:
        os._exit(0)


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def check(hermes, finished):
    """Look from a process of its own, since a child must inherit no open database."""
    reading, writing = os.pipe()
    if (reader := os.fork()) == 0:
        try:
            assert_whole(hermes, finished)
        except BaseException:  # noqa: BLE001 - told to the test, which is another process
            os.write(writing, traceback.format_exc().encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        complaint = pipe.read()
    os.waitpid(reader, 0)
    if complaint:
        pytest.fail(complaint, pytrace=False)


def assert_whole(hermes, finished):
    host = hermes.host()

    def texts(substore):
        return [record.text for record in host.memory.newest(substore, limit=10**6)]

    def once_each(found, words):
        counts = Counter(found)
        assert (words - counts.keys(), max(counts.values(), default=1)) == (set(), 1)

    runs = list(host.log.scan())
    journal = hermes.home / "automations" / AUTOMATION / "memory.md"
    lines = journal.read_text().splitlines() if journal.exists() else []
    entered = [line.split()[2] for line in lines if line.startswith("## Run ")]
    once_each(texts("semantic"), finished["add"])
    once_each(texts("transcript"), {f"{w} {n}" for w in finished["import_"] for n in range(20)})
    once_each([run.goal for run in runs if run.kind == "turn"], finished["turn"])
    once_each(entered, {word.encode().hex() for word in finished["automation"]})
    once_each(host.log.shelf("words", list[str]).get("all") or (), finished["shelve"])
    for word in finished["turn"]:
        assert sum(word in text for text in texts("episodic")) == 1
    for word in finished["add"]:
        assert host.search(word, agent="ada")[0].text == word
    assert [word for word in finished["forget"] if hermes.files_with(word)] == []
    assert "running" not in {run.status for run in runs}
    assert {each.status for each in host.employees.all()} == {"ok"}
    assert finished["employ"] <= set(host.employees.ids())
    assert not finished["activate"] or host.automations.get(AUTOMATION).status == "ACTIVE"
    assert host.config.model == "local/m"
