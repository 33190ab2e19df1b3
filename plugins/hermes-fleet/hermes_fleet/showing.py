"""A fleet, in words."""

from collections.abc import Sequence

from hermes_hookspecs.support.text import excerpt
from hermes_host.terminal import Console, say

from .caps import Amount
from .fleet import Outlook
from .records import Listed
from .status import Account, Status

_NAMES_SHOWN = 10


def show_status(console: Console, status: Status) -> None:
    if status.paused:
        console.write("The fleet is paused. To go on: hermes fleet resume", "yellow")
    living = sum(each.state != "dead" for each in status.workers)
    console.write(f"Workers: {living}", "bold")
    for each in status.workers:
        line = f"  {each.id}  {each.state:8}  {each.machine}, pid {each.pid}, since {each.started}"
        console.write(line, "red" if each.state == "dead" else None)
    if not living:
        console.write("  To start one: hermes fleet work --online", "dim")
    _jobs(console, "Running", len(status.running), status.running)
    _jobs(console, "Queued", status.queued, status.next)
    decide = "To decide: hermes log show ID, then hermes approve ID or hermes deny ID"
    _jobs(console, "Waiting for approval", len(status.approvals), status.approvals, decide)
    if status.parked:
        again = "To try again: hermes fleet resume ID. To give up: hermes fleet cancel ID"
        _jobs(console, "Parked", len(status.parked), status.parked, again)
    console.write(f"Spent on {status.day} (UTC): {_account(status.spend)}", "bold")
    for name, account in status.employees.items():
        console.write(f"  {name}: {_account(account)}")
    if status.spend.spent.tokens and not status.spend.spent.usd:
        console.write("  Dollars count only where a model's price is known.", "dim")


def show_outlook(console: Console, outlook: Outlook) -> None:
    caps, paused = outlook.caps, ", and the fleet is paused" * outlook.paused
    lines = {
        "Database": outlook.database,
        "Queued": f"{outlook.queued:,}{paused}",
        "Automations": _names(outlook.automations),
        "Triggers": _names(outlook.triggers),
        "Daily cap": _amount(caps.fleet),
        "Per employee": _amount(caps.employee),
        **{f"  {name}": _amount(cap) for name, cap in caps.employees.items()},
    }
    for title, text in lines.items():
        console.write(f"{title:13} {text}")
    say("Nothing was called or written. To work, add --online.")


def _jobs(console: Console, title: str, count: int, jobs: Sequence[Listed], hint: str = "") -> None:
    console.write(f"{title}: {count:,}", "bold")
    for job in jobs:
        console.write(f"  {job.id:16}  {job.kind}  {job.employee}  {excerpt(job.goal, 60)}")
        if job.reason:
            console.write(f"    {excerpt(job.reason, 500)}", "yellow")
    if count > len(jobs):
        console.write(f"  and {count - len(jobs):,} more", "dim")
    if jobs and hint:
        console.write(f"  {hint}", "dim")


def _account(account: Account) -> str:
    spent, cap = account.spent, account.cap
    text = f"${spent.usd:.4f} of ${cap.usd:g}, {spent.tokens:,} of {cap.tokens:,} tokens"
    return text + f"; reserved: {_amount(account.reserved)}" * (account.reserved != Amount())


def _amount(amount: Amount) -> str:
    return f"${amount.usd:g} and {amount.tokens:,} tokens"


def _names(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" * (len(names) > _NAMES_SHOWN)
    return ", ".join(names[:_NAMES_SHOWN]) + more or "none"
