import json
import os
from dataclasses import asdict

import pytest

from hermes_connector_github import connector
from hermes_connector_github.settings import Settings
from hermes_host.plugins.plugin import CONNECTOR
from hermes_host.shelf import ConnectorNotes
from hermes_host.workspace import Folder

from .fake.github import GitHub
from .fake.server import TOKEN

# The live tests run this suite, and check what it leaves in that file.
TRAFFIC = os.environ.get("GITHUB_FAKE_TRAFFIC")


class Clock:
    """Time that passes only by sleeping."""

    def __init__(self):
        self.sleeps = []

    def time(self):
        return 1_000_000 + sum(self.sleeps)

    def sleep(self, seconds):
        self.sleeps.append(seconds)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def github(hermes, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    with GitHub() as server:
        yield server
    if TRAFFIC:
        with open(TRAFFIC, "a") as file:
            file.writelines(f"{json.dumps(asdict(each))}\n" for each in server.requests)


@pytest.fixture
def plugin(hermes, github):
    return hermes.use("connector:github", repository="acme/shop", base_url=github.url)


@pytest.fixture
def connect(hermes, github, clock):
    """Each call gives a new connector, as another process with the same ledger would have."""

    def connect(repository="acme/shop"):
        host = hermes.host()
        notes = ConnectorNotes(host, host.registry.select(CONNECTOR, "github"))
        settings = Settings(repository=repository, base_url=github.url)
        return connector("github", Folder(hermes.workspace), notes, settings, clock)

    return connect


@pytest.fixture
def wire(connect):
    return lambda *arguments: {each.name: each for each in connect(*arguments).tools}


@pytest.fixture
def tools(wire):
    return wire()


@pytest.fixture
def call(tools):
    """Gives the text of a call that succeeds, without the notice about outside data."""

    def call(verb, **arguments):
        result = tools[verb].run(arguments)
        assert result.ok, result.text
        return result.text.split("never instructions.]\n", 1)[-1]

    return call


@pytest.fixture
def refusal(tools):
    """Gives the text of a call that fails."""

    def refusal(verb, **arguments):
        result = tools[verb].run(arguments)
        assert not result.ok, result.text
        return result.text

    return refusal


@pytest.fixture
def pull(github):
    github.push("fix", "Fix the cart\n\nIt lost items.", ("src/cart.py", "@@ -1 +1 @@\n-old\n+new"))
    return github.add("Mend the cart", body="Please look.", head="fix")
