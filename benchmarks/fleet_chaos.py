"""Jobs that comment or open a pull request, while their workers are killed.

The forge and the model keep their own counts, so the verdict does not rest on the fleet's word.
"""

import json
import os
import random
import re
import sys
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from threading import Lock
from typing import Any

from bench import row
from fake.github import GitHub
from fake.server import TOKEN
from fake.shapes import NAME
from fleet_site import Site

from hermes_hookspecs.testing.model import ScriptedModel

JOB_TOKENS = 2_200  # about what one costs
PRICE = 2.0  # for a million tokens


class Forge(GitHub):
    """It is slow to answer a write, so that kills fall between a write and its receipt."""

    _alone = Lock()  # the fake is made for one client at a time

    def route(self, request: Any) -> Any:
        with self._alone:
            reply = super().route(request)
        time.sleep(0.2 * (request.method == "POST"))
        return reply

    def handle_error(self, request: object, address: object) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # as when its worker is killed
            super().handle_error(request, address)


class Model(ScriptedModel):
    """It makes its job's one write unless the conversation shows it made, and charges by size."""

    def __init__(self) -> None:
        super().__init__()
        self.charged: Counter[str] = Counter()

    def _answer(self, handler: Any, body: dict[str, Any]) -> None:
        text = json.dumps(body)
        employee, number = re.findall(r"Job of (\w+): (\d+)", text)[-1]
        calls = [("github_comment", {"number": int(number), "body": f"Job {number}."})]
        if int(number) % 2:
            pull = {"title": f"Job {number}", "head": f"j{number}", "body": "Done."}
            calls = [("github_open_pull", pull)]
        last = body["messages"][-1]
        if last["role"] == "tool" and not last["content"].startswith("failed"):
            calls = []
        usage = len(text) // 4, 30
        with self._lock:
            self.charged[employee] += sum(usage)
        step = ScriptedModel().reply("Done." * (not calls), calls=calls, usage=usage, delay=0.05)
        handler.number = len(body["messages"])
        step._next_step()(handler)


def measure(new_site: Callable[[], Site], options: Namespace) -> None:
    jobs = options.jobs
    # The first stops one employee halfway. The second stops all the others soon after.
    own_cap, fleet_cap = jobs // 10 * JOB_TOKENS, jobs * 0.75 * JOB_TOKENS * PRICE / 1e6
    caps = {"daily_usd": fleet_cap, "employees": {"thrifty": {"daily_tokens": own_cap}}}
    with Forge() as forge, Model() as model, new_site() as site:
        configure = _preparing(site, forge, model, jobs)
        configure(caps)
        names = ["writer" if number % 5 else "thrifty" for number in range(1, jobs + 1)]
        ids = [site.submit(name, f"Job of {name}: {n}") for n, name in enumerate(names, 1)]
        began = time.monotonic()
        site.start(options.workers)
        _make_trouble(site, forge, options)
        site.until(lambda: _rests(site), pause=1)
        capped, held = model.charged.copy(), site.fleet.status().queued
        site.drain()
        configure({"daily_usd": 1000.0})
        site.start(options.workers)
        site.until(lambda: _rests(site) and not site.fleet.status().queued, pause=1)
        seconds = time.monotonic() - began
        site.drain()
        runs = [site.host.log.find(id) for id in ids]
        taken = len(re.findall(r"\w{12}", " ".join(re.findall("taken over: (.*)", site.log))))
    what = f"{site.name}: {jobs:,} jobs, {options.kills} kills" + ", 1 restart" * bool(site.server)
    ended = Counter(run and run.status for run in runs)
    sent = Counter(re.findall(r"Job (\d+)", " ".join(str(each.body) for each in forge.writes)))
    lost = doubled = 0
    for number, run in enumerate(runs, 1):
        times, status = sent[str(number)], run and run.status
        is_lost = not (status == "waiting" or (status == "ok" and times))
        lost, doubled = lost + is_lost, doubled + (times > 1)
        if is_lost or times > 1:
            print(f"job {number} wrote {times} times: {run and run.receipts}", file=sys.stderr)
    told = f"{dict(ended)} in {seconds:.0f} s; {taken} taken over"
    row(what, told, "", f"{lost} lost, {doubled} doubled", "0, 0", not (lost or doubled))
    usd, tokens = capped.total() * PRICE / 1e6, capped["thrifty"]
    spent, limits = f"${usd:.3f}, {tokens:,} tokens", f"${fleet_cap:.3f}, {own_cap:,} tokens"
    is_kept = held > 0 and usd <= fleet_cap and tokens <= own_cap
    row(f"{site.name}: its caps", spent, limits, f"{held} jobs held", "not passed", is_kept)


def _preparing(site: Site, forge: Forge, model: Model, jobs: int) -> Callable[..., None]:
    for number in range(1, jobs + 1):
        forge.add(f"Issue {number}")
        forge.push(f"j{number}", f"Change {number}")
    allowed = {"allow": ["github_comment", "github_open_pull"]}
    for name in ("writer", "thrifty"):
        limits = {"tokens": 10_000, "usd": 0.02}
        site.employee(name, connectors=["github"], permissions=allowed, limits=limits)
    os.environ["FORGE_TOKEN"] = TOKEN
    github = {"base_url": forge.url, "repository": NAME, "token_env": "FORGE_TOKEN"}
    return lambda caps: site.configure(
        {"employee_daily_usd": 1000.0, **caps},
        model="local/model",
        providers={"local": {"kind": "openai", "base_url": model.url}},
        models={"local/model": {"input_usd": PRICE, "output_usd": PRICE}},
        connectors={"github": github},
    )


def _make_trouble(site: Site, forge: Forge, options: Namespace) -> None:
    chance = random.Random(0)
    for kill in range(1, options.kills + 1):
        due = options.jobs * 0.6 * kill / options.kills
        site.until(lambda due=due: len(forge.writes) >= due)
        if site.server and kill == (options.kills + 1) // 2:
            site.server.restart("immediate")
        busy = {each.pid for each in site.fleet.status().workers if each.state == "working"}
        victim = chance.choice([each for each in site.workers if each.pid in busy] or site.workers)
        site.workers.remove(victim)
        victim.kill()
        victim.wait()
        site.start(1)


def _rests(site: Site) -> bool:
    """Each job that is left waits for tomorrow, or for a person."""
    jobs = site.host.log.shelf("fleet-jobs", dict).all().values()
    is_stuck = ("waiting", "parked")
    return all(job["state"] in is_stuck or "too little" in (job["reason"] or "") for job in jobs)
