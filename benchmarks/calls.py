"""What the host adds to a tool call, and whether reading calls overlap. In process."""

import statistics
import time
from pathlib import Path
from types import SimpleNamespace

from bench import ms, row, write

from hermes_hookspecs import Connector, hookimpl
from hermes_hookspecs.support.tools import tool
from hermes_hookspecs.testing.model import ScriptedModel
from hermes_host import Host

CALLS = 200
EMPLOYEE = 'connectors = ["kit"]\nsoul.identity = "You call."\npermissions.allow = ["kit_change"]\n'


def change(n: int) -> str:
    """Give a page of text at once."""
    return f"line {n} of a file that was read\n" * 100


def wait(n: int) -> str:
    """Take a tenth of a second."""
    time.sleep(0.1)
    return str(n)


def measure(work: Path, hermes: Path) -> None:
    none = seconds(work, "kit_change", 1)
    each = (seconds(work, "kit_change", CALLS + 1) - none) / CALLS
    row("A tool call, with its receipt", f"{each * 1000:.2f} ms", "", "", "2 ms", each < 0.002)
    one, eight = seconds(work, "kit_wait", 1), seconds(work, "kit_wait", 8)
    what, ratio = "Eight slow reads in one reply", eight / one
    row(what, ms(eight), f"one: {ms(one)}", f"{ratio:.1f}× as long", "side by side", ratio < 2)


def seconds(work: Path, name: str, count: int) -> float:
    """Time a whole turn whose first reply makes this many calls."""
    tools = [tool(change, effect="write"), tool(wait, effect="read")]
    plugin = SimpleNamespace(hermes_connector=hookimpl(lambda: Connector(tools)))
    calls, times = [(name, {"n": n}) for n in range(count)], []
    with ScriptedModel(cycle=True).reply(calls=calls).reply("Done.") as model:
        write(work / "calls" / "employees" / "ada.toml", EMPLOYEE)
        provider = f'[providers.local]\nkind = "openai"\nbase_url = "{model.url}"\n'
        write(work / "calls" / "config.toml", provider)
        host = Host(work / "calls", plugins={"connector:kit": plugin})
        for _ in range(7):
            started = time.perf_counter()
            run = host.run("ada", "Go.", online=True, model="local/m", workspace=work)
            times.append(time.perf_counter() - started)
            assert (run.status, len(run.receipts)) == ("ok", count)
    return statistics.median(times)
