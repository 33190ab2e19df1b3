"""A turn against the official filesystem server, through the real command."""

import shutil
import subprocess

import pytest

pytestmark = pytest.mark.live

PACKAGE = "@modelcontextprotocol/server-filesystem@2026.8.31"


@pytest.fixture(scope="session")
def filesystem_server(live_cache):
    prefix = live_cache / "mcp-filesystem"
    program = prefix / "node_modules/.bin/mcp-server-filesystem"
    if not program.exists():
        if not shutil.which("npm"):
            pytest.fail(f"put npm on PATH, to install {PACKAGE}", pytrace=False)
        install = ["npm", "install", "--prefix", prefix, "--ignore-scripts", PACKAGE]
        subprocess.run(install, check=True, timeout=900)
    return program


@pytest.fixture
def docs(filesystem_server, hermes):
    folder = hermes.write(hermes.user_home / "docs/notes.txt", "We deploy on Tuesdays.").parent
    hermes.use("connector:files", kind="mcp", command=[str(filesystem_server), "~/docs"])
    return folder


def turn(hermes):
    hermes.model.reply("That is all.")
    return hermes.command("run", "ada", "--goal", "Tidy the notes.", "--online", "--json")


def test_a_turn_reads_and_writes_as_far_as_it_may(hermes, docs):
    hermes.use("connector:files", trust_hints=True)
    hermes.employee("ada", connectors=["files"], permissions={"allow": ["files_write_file"]})
    notes, outside = str(docs / "notes.txt"), hermes.write("private.txt", "Not for the server.")
    picture = hermes.write(docs / "a.png", "ABC" * 1000)
    hermes.model.call("files_read_text_file", path=notes)
    hermes.model.call("files_write_file", path=str(docs / "new.txt"), content="Hello.")
    hermes.model.call("files_read_media_file", path=str(picture))
    hermes.model.call("files_move_file", source=notes, destination=str(docs / "moved.txt"))
    hermes.model.call("files_read_text_file", path=str(outside))
    hermes.model.call("files_read_text_file", path=7)

    outcome = turn(hermes)

    receipts = outcome.json["receipts"]
    assert [each["status"] for each in receipts] == ["ok"] * 3 + ["denied", "failed", "failed"]
    assert receipts[0]["result"] == "We deploy on Tuesdays."
    assert "image/png" in receipts[2]["result"]
    assert "QUJD" not in receipts[2]["result"]
    assert sorted(path.name for path in docs.iterdir()) == ["a.png", "new.txt", "notes.txt"]
    assert "running on stdio" not in outcome.stderr


def test_its_hints_are_not_believed_by_default(hermes, docs):
    hermes.employee("ada", connectors=["files"])
    hermes.model.call("files_read_text_file", path=str(docs / "notes.txt"))
    assert [each["status"] for each in turn(hermes).json["receipts"]] == ["denied"]


def test_all_its_tools_can_be_wired(hermes, docs):
    writers = ["write_file", "edit_file", "create_directory", "move_file"]
    hermes.use("connector:files", trust_hints=True)
    allowed = [f"files_{name}" for name in writers]
    hermes.employee("ada", connectors=["files"], permissions={"allow": allowed})
    report = hermes.command("employee", "connectors", "ada", "--online", "--json").json
    assert (len(report["wired"][0]["tools"]), report["unwired"]) == (14, [])
