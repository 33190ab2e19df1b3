import pytest

from hermes_connector_workspace import hermes_connector
from hermes_host import Host
from hermes_host.sandbox.shell import ConfinedShell
from hermes_host.workspace import Folder


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def write(root):
    def write(files):
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


@pytest.fixture
def tool(root):
    def tool(verb, workspace=root):
        folder = Folder(workspace, home := root / "data/home")
        tools = hermes_connector(folder, ConfinedShell(Host(home), folder)).tools
        return {each.name: each for each in tools}[verb]

    return tool


@pytest.fixture
def call(root, tool):
    return lambda verb, workspace=root, **arguments: tool(verb, workspace).run(arguments)
