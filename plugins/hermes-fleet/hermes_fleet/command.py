"""`hermes fleet`."""

import json
import os
import signal
from datetime import datetime
from threading import Event, Thread
from typing import Any

import click

from hermes_hookspecs import InvalidInput
from hermes_host import Host
from hermes_host.terminal import Console, reports, say, text_argument

from .fleet import Fleet
from .showing import show_outlook, show_status


@click.group()
def fleet() -> None:
    """Run jobs, schedules and events on one machine or many.

    \b
    Example:
      hermes fleet submit reviewer --goal "What could go wrong in this code?"
      hermes fleet work --online
    """


@fleet.command()
@click.option("--online", is_flag=True, help="Really work. Without it, this is a preview.")
@reports
def work(host: Host, console: Console, online: bool) -> None:
    """Be a worker: run submitted jobs, active automations and triggers.

    SIGTERM or Ctrl-C lets the running jobs finish. A second one leaves them for another worker.

    \b
    Example:
      hermes fleet work --online
    """
    stop, hurry = Event(), Event()

    def on_signal(number: int, frame: object) -> None:
        if stop.is_set():
            hurry.set()
            signal.signal(number, signal.SIG_DFL)
        Thread(target=stop.set).start()  # the code that it interrupts may hold the event's lock

    for number in (signal.SIGTERM, signal.SIGINT) if online else ():
        signal.signal(number, on_signal)
    outlook = Fleet(host).work(online=online, stop=stop, hurry=hurry, tell=_tell)
    console.report(
        outlook, lambda: _tell("the worker has left") if online else show_outlook(console, outlook)
    )


@fleet.command()
@click.argument("name", required=False)
@click.option("--kind", default="turn", show_default=True, help="turn, automation, loop, …")
@click.option("--goal", metavar="TEXT", help="What to do; - reads standard input.")
@click.option("--workspace", metavar="DIR", help="Where. [default: the working directory]")
@click.option("--model", metavar="P/M", help="In the place of the employee's own.")
@click.option(
    "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="More of the request: JSON, or text."
)
@click.option("--key", metavar="TEXT", help="Submissions with the same key give one job.")
@reports
def submit(
    host: Host,
    console: Console,
    name: str | None,
    kind: str,
    goal: str | None,
    pairs: tuple[str, ...],
    key: str | None,
    **options: str | None,
) -> None:
    """Queue a job, and print its id. NAME is a turn's employee, or an automation.

    \b
    Examples:
      hermes fleet submit reviewer --goal "What could go wrong in this code?"
      hermes fleet submit --kind automation emp-triager-0
      hermes fleet submit --kind loop --goal - --set worker=coder --set verify=pytest <PROMPT.md
    """
    subject = {"turn": "employee", "automation": "id"}.get(kind.lower())
    if name and not subject:
        raise InvalidInput("only a turn or an automation takes NAME; use --set KEY=VALUE")
    given = {**options, subject or "": name, "goal": goal and text_argument(goal)}
    request = {k: v for k, v in given.items() if v is not None} | dict(map(_pair, pairs))
    if subject and subject not in request:
        raise InvalidInput("give NAME: an employee or, with --kind automation, an automation")
    works = Fleet(host)
    job = works.submit(kind, request, key=key)
    console.report(job, lambda: console.write(job.id))
    if not job.new:
        say("A job with this key was submitted before, so nothing is added.", "dim")
    elif obstacle := works.obstacle():
        say(f"It is queued, but {obstacle}.", "dim")
    else:
        say(f"It is queued. Once it runs: hermes log show {job.id}", "dim")


@fleet.command()
@reports
def status(host: Host, console: Console) -> None:
    """Show workers, queue, approvals and today's spend.

    \b
    Example:
      hermes fleet status --json
    """
    found = Fleet(host).status()
    console.report(found, lambda: show_status(console, found))


@fleet.command()
@reports
def pause(host: Host, console: Console) -> None:
    """Interrupt the running jobs on all workers, and start no more.

    Nothing is lost: after `resume`, each job goes on where it was.

    \b
    Example:
      hermes fleet pause
    """
    Fleet(host).pause()
    console.report({"paused": True}, lambda: say("Paused. To go on: hermes fleet resume"))


@fleet.command()
@click.argument("job", required=False)
@reports
def resume(host: Host, console: Console, job: str | None) -> None:
    """End a pause, or try a parked or failed JOB again now.

    \b
    Example:
      hermes fleet resume
    """
    Fleet(host).resume(job)
    told = f"Job {job} is queued again." if job else "The fleet goes on."
    console.report({"queued": job} if job else {"paused": False}, lambda: say(told))


@fleet.command()
@click.argument("job")
@reports
def cancel(host: Host, console: Console, job: str) -> None:
    """End a job for good.

    It may be queued, running, waiting or parked.

    \b
    Example:
      hermes fleet cancel 5d0c1e7a92b4
    """
    id = Fleet(host).cancel(job)
    console.report({"cancelled": id}, lambda: say(f"Job {id} is cancelled."))


def _tell(line: str) -> None:
    """Ctrl-C also ends a `| tee`. The jobs must go on, and their warnings go the same way."""
    try:
        say(f"{datetime.now():%H:%M:%S} {line}")
    except OSError:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)


def _pair(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InvalidInput("--set takes KEY=VALUE")
    key = key.strip().lower().lstrip("-").replace("-", "_")
    try:
        return key, json.loads(value)
    except ValueError, RecursionError:
        return key, value
