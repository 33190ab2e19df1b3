import socket
import sys

import pytest

from hermes_hookspecs.testing.model import ScriptedModel

BUILT_IN_PROVIDERS = ("anthropic", "openai", "openai-responses", "openrouter", "ollama", "llamacpp")


@pytest.fixture
def bytecode(hermes, monkeypatch):
    """Lets other processes share this one's cache, which the kit's clean environment hides."""
    if sys.pycache_prefix:
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", sys.pycache_prefix)


@pytest.fixture
def model(hermes, bytecode, monkeypatch):
    """A cycling model that stands in for every provider. Other machines lie behind a dead proxy."""
    with ScriptedModel(cycle=True) as scripted, socket.socket() as deaf:
        providers = {name: {"base_url": scripted.url} for name in BUILT_IN_PROVIDERS}
        providers["local"] = {"kind": "openai", "base_url": scripted.url}
        hermes.configure(model="local/scripted", providers=providers)
        deaf.bind(("127.0.0.1", 0))
        for scheme in ("http", "https"):
            monkeypatch.setenv(f"{scheme}_proxy", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        yield scripted
