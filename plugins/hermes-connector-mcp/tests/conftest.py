import json
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest


@pytest.fixture
def configure(hermes):
    """Make small_server.py, or the given command or url, the connector `small` of `ada`."""

    def configure(script=None, **settings):
        if not settings.keys() & {"url", "command"}:
            server = str(Path(__file__).with_name("small_server.py"))
            settings["command"] = [sys.executable, "-IS", server, json.dumps(script or {})]
        hermes.employee("ada", connectors=["small"], permissions={"allow": ["small_run"]})
        hermes.use("connector:small", kind="mcp", **settings)

    return configure


@pytest.fixture
def connect(hermes, configure):
    """Yield its tools by name, as the host gets them."""

    @contextmanager
    def connect(script=None, **settings):
        import hermes_connector_mcp as plugin

        configure(script, **settings)
        table = hermes.host().config.connectors["small"]
        valid = plugin.Settings(**{key: table[key] for key in table.keys() - {"kind"}})
        with plugin.hermes_connector("small", valid).connect() as tools:
            yield {tool.name: tool for tool in tools}

    return connect


@pytest.fixture
def why_unwired(hermes, configure):
    def why_unwired(script=None, **settings):
        configure(script, **settings)
        (unwired,) = hermes.host().employees.connectors("ada", online=True).unwired
        return unwired.reason

    return why_unwired


@pytest.fixture
def receipts(hermes):
    """Take a turn in which the server runs each piece of code."""

    def receipts(*pieces):
        for code in pieces:
            hermes.model.call("small_run", code=code)
        hermes.model.reply("That is all.")
        return hermes.host().run("ada", "Try it.", online=True).receipts

    return receipts
