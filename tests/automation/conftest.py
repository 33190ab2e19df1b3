from types import SimpleNamespace

import pytest
import tomlkit


@pytest.fixture
def manifest(hermes):
    """Writes a manifest as a person would. A key that is None is left out."""

    def write(id="nightly", folder=None, **keys):
        usual = {
            "id": id,
            "employee": "scout",
            "prompt": "Look around.",
            "rrule": "0 9 * * *",
            "timezone": "UTC",
            "cwds": [str(hermes.workspace)],
        }
        table = {key: value for key, value in (usual | keys).items() if value is not None}
        path = (folder or hermes.home / "automations") / id / "automation.toml"
        return hermes.write(path, tomlkit.dumps(table))

    return write


@pytest.fixture
def nightly(hermes, manifest):
    """An automation whose employee reads the workspace, and asks before it writes."""
    hermes.employee("scout", connectors=["workspace"], permissions={"ask": ["workspace_write"]})
    hermes.write("notes.txt", "All is well.")
    journal = manifest().with_name("memory.md")

    def run(online=True, queued=False, **request):
        request = {"id": "nightly", **request}
        return hermes.host().start("automation", request, online=online, queued=queued)

    def entries():
        """Return each entry's run and status, as the file has them."""
        lines = journal.read_text(errors="replace").splitlines()
        return [(line.split()[2], line.split()[-1]) for line in lines if line.startswith("## Run")]

    return SimpleNamespace(run=run, journal=journal, entries=entries)
