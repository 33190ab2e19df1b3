import json
import os
import textwrap
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a process or a deadline."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture(params=["openai", "openai-responses", "anthropic"])
def protocol(request, hermes):
    """Makes the scripted model speak each protocol in turn."""
    provider = {"kind": request.param, "base_url": hermes.model.url}
    hermes.configure(providers={"scripted": provider})
    return request.param


@pytest.fixture
def turn(hermes):
    """Runs one online turn of the reviewer, or of `employee`."""

    def run(goal="Do the job.", employee="reviewer", **options):
        return hermes.host().run(employee, goal, online=True, **options)

    return run


@pytest.fixture
def install(hermes, monkeypatch, tmp_path):
    """Lays a plugin out as an installer would, for this process and for `hermes.command`."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    numbers = count()

    def lay_out(group, name, source, distribution=None):
        distribution = distribution or f"plugin-{name}"
        module = f"plugin_{os.urandom(4).hex()}_{next(numbers)}"
        info = tmp_path / f"{distribution.replace('-', '_')}-1.2.dist-info"
        metadata = (
            f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.2\nSummary: Its summary"
        )
        hermes.write(info / "METADATA", metadata)
        hermes.write(info / "entry_points.txt", f"[hermes_host.{group}]\n{name} = {module}\n")
        header = "from hermes_hookspecs import *\nfrom hermes_hookspecs.support.tools import tool\n"
        hermes.write(tmp_path / f"{module}.py", header + textwrap.dedent(source))
        return module

    return lay_out


@pytest.fixture
def chat(hermes):
    """Writes a conversation in the `messages` format. The person speaks first."""

    def write(*texts, session="s1", path=None):
        lines = (
            {
                "id": f"m{n}",
                "session": session,
                "role": "assistant" if n % 2 else "user",
                "content": text,
                "timestamp": 1_700_000_000 + n,
            }
            for n, text in enumerate(texts)
        )
        text = "".join(f"{json.dumps(line)}\n" for line in lines)
        return hermes.write(path or f"chats/{session}.jsonl", text)

    return write


@pytest.fixture
def imported(hermes):
    """Imports a path for the reviewer, and stores it unless told not to."""

    def run(path="chats", agent="reviewer", write=True, **options):
        return hermes.host().import_(path, agent=agent, write=write, **options)

    return run


@pytest.fixture
def stored(hermes):
    """Gives a substore's records, oldest first."""
    return lambda substore="transcript": hermes.host().memory.newest(substore, limit=10**6)[::-1]
