import socket
import sys

import pytest

from hermes_hookspecs.testing.model import ScriptedModel

BUILT_IN_PROVIDERS = ("anthropic", "openai", "openai-responses", "openrouter", "ollama")


@pytest.fixture
def bytecode(hermes, monkeypatch):
    """Lets other processes share this one's cache, which the kit's clean environment hides."""
    if sys.pycache_prefix:
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", sys.pycache_prefix)


@pytest.fixture
def model(hermes, bytecode, monkeypatch):
    """A cycling model that stands in for every provider. Any other request meets a dead proxy."""
    with ScriptedModel(cycle=True) as scripted, socket.socket() as deaf:
        # NO_PROXY can single out a port only after a name.
        url = scripted.url.replace("127.0.0.1", "localhost")
        providers = {name: {"base_url": url} for name in BUILT_IN_PROVIDERS}
        providers["local"] = {"kind": "openai", "base_url": url}
        hermes.configure(model="local/scripted", providers=providers)
        deaf.bind(("127.0.0.1", 0))
        for scheme in ("http", "https"):
            monkeypatch.setenv(f"{scheme}_proxy", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", url.split("/")[2])
        yield scripted
