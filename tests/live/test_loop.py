"""Loops with real components: Gitea, srt, and npm with a package on loopback."""

import json
import os
import signal
import subprocess
import sys
import tarfile
import threading
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from hermes_hookspecs import CallFinished, InvalidInput

from .gitea import eventually, gitea, gitea_program, repository  # noqa: F401
from .test_sandboxes import sandbox, srt_folder  # noqa: F401

pytestmark = pytest.mark.live

REQUEST = {
    "goal": "# Fix add\n\nMake add() add. Thanks, @ada!",
    "command": "sed -i 's/a - b/a + b/' calc.py",
    "verify": "python3 -m unittest",
    "pull_request": True,
}
TEST = """import unittest, calc
class Test(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)
"""


@pytest.fixture
def failing(hermes, repository):  # noqa: F811
    hermes.write("calc.py", "def add(a, b):\n    return a - b\n")
    hermes.write("test_calc.py", TEST)
    repository.push("main", "Begin")
    hermes.now = datetime.now(UTC)  # it is held against the forge's clock
    return repository


def test_from_failing_tests_to_an_open_pull_request(hermes, failing):
    hermes.write("PROMPT.md", REQUEST["goal"])
    base, token = failing.git("rev-parse", "HEAD"), os.environ["GITEA_TOKEN"]
    failing.git("config", "credential.helper", "store")
    options = ["--command", REQUEST["command"], "--verify", REQUEST["verify"], "--pull-request"]

    done = hermes.command("loop", "run", "PROMPT.md", *options, "--online", "--json")

    assert (done.exit_code, done.json["status"]) == (0, "done"), done.stdout
    (pull,) = failing.api("GET", "pulls?state=all")
    assert (pull["state"], pull["title"], pull["html_url"]) == (
        "open",
        "Fix add",
        done.json["pull_request"],
    )
    assert (pull["head"]["sha"], pull["base"]["sha"]) == (done.json["attempts"][0]["commit"], base)
    assert "Ran 1 test" in pull["body"]
    assert (failing.git("status", "--short"), failing.git("rev-parse", "HEAD")) == (
        "?? PROMPT.md",
        base,
    )
    assert not any(token.encode() in (content or b"") for content in hermes.files().values())


@pytest.mark.parametrize("tool", ["push", "github_open_pull"])
def test_a_killed_loop_opens_one_pull_request(hermes, failing, tool):
    def watch(event):
        if isinstance(event, CallFinished) and event.receipt.tool == tool:
            # As if it had died just before it could store the outcome.
            cut = replace(event.receipt, status="failed", result="", unfinished=True)
            hermes.host().log.save_receipt(event.run_id, cut)
            os.kill(os.getpid(), signal.SIGKILL)

    if (child := os.fork()) == 0:
        try:
            hermes.host().start("loop", REQUEST, online=True, on_event=watch)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL

    run = hermes.host().jobs.resume("last")

    (pull,) = failing.api("GET", "pulls?state=all")
    assert run.status == "done", run.reason
    assert pull["html_url"] in run.answer


def test_it_refuses_a_connector_for_another_repository(hermes, failing):
    failing.git("remote", "set-url", "--push", "origin", f"{failing.gitea.url}/bot/other.git")
    with pytest.raises(InvalidInput, match="is not the push remote"):
        hermes.host().start("loop", REQUEST, online=True)
    assert hermes.host().log.newest() == []


@pytest.fixture
def served(hermes):
    """Serves a folder on loopback, and gives the folder and the host."""
    (folder := hermes.user_home / "served").mkdir()
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"127.0.0.1:{server.server_port}"
        server.shutdown()


def commit(hermes, files):
    for path, text in files.items():
        hermes.write(path, text)
    line = "git init -q && git add . && git -c user.name=A -c user.email=a@example.com commit -qm A"
    subprocess.run(line, shell=True, check=True)


def test_only_setup_has_the_network_and_a_node_project_gets_done(hermes, served):
    folder, host = served
    hermes.write(folder / "package/package.json", '{"name": "three", "version": "1.0.0"}')
    hermes.write(folder / "package/index.js", "module.exports = 3")
    with tarfile.open(folder / "three.tgz", "w:gz") as archive:
        archive.add(folder / "package", "package")
    manifest = {
        "scripts": {"test": "node calc.test.js"},
        "dependencies": {"three": f"http://{host}/three.tgz"},
    }
    test = "require('assert').equal(require('./calc')(1, 2), require('three'))"
    commit(
        hermes,
        {
            "package.json": json.dumps(manifest),
            "calc.js": "module.exports = (a, b) => a - b",
            "calc.test.js": test,
        },
    )
    offline = f"! curl -s {host} && "
    request = {
        "goal": "Fix it.",
        "setup": f"npm install --no-audit --no-update-notifier --registry http://{host}",
        "command": offline + "sed -i 's/a - b/a + b/' calc.js",
        "verify": offline + "npm test",
    }

    run = hermes.host().start("loop", request, online=True)

    assert run.status == "done", run.reason
    (diff,) = [each.result for each in run.receipts if each.tool == "diff"]
    assert diff.count("diff --git") == 1


@pytest.mark.parametrize("sandbox", ["srt"], indirect=True)
def test_a_preset_gets_its_login_and_the_allowed_host(hermes, sandbox, served, monkeypatch):  # noqa: F811
    folder, host = served
    hermes.write(folder / "sum", "3\n")
    commit(hermes, {"sum": "2\n"})
    script = f'#!/bin/sh\necho "$@"; cat ~/.codex/auth.json; env; curl -s {host}/sum > sum\n'
    hermes.write(hermes.user_home / "agents/codex", script).chmod(0o755)
    hermes.write(hermes.user_home / ".codex/auth.json", '{"id": "ada", "refresh_token": "private"}')
    monkeypatch.setenv("PATH", f"{hermes.user_home}/agents:{os.environ['PATH']}")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "private")
    request = {
        "goal": "Go.",
        "command": "codex",
        "verify": "grep 3 sum",
        "allow_host": [host],
        "setup": "true",
    }

    run = hermes.host().start("loop", request, online=True)

    (said,) = [each.result for each in run.receipts if each.tool == "work"]
    assert run.status == "done", run.reason
    assert said.startswith('exec --sandbox danger-full-access\n{"id": "ada"')
    assert "private" not in said


@pytest.mark.parametrize("sandbox", ["srt"], indirect=True)
def test_a_killed_loop_leaves_no_key_behind(hermes, sandbox, monkeypatch):  # noqa: F811
    commit(hermes, {"PROMPT.md": "Go."})
    monkeypatch.setenv("SHOP_KEY", "s3cr3t-0f-the-sh0p")
    options = ["--command", "echo $SHOP_KEY > ~/key; echo $HOME > a; mv a at; sleep 60"]
    command = [sys.executable, "-m", "hermes_host", "loop", "run", "PROMPT.md", "--online"]
    signs = partial(hermes.user_home.glob, ".cache/hermes-host/loops/*/work/*/at")
    with subprocess.Popen([*command, *options, "--pass-env", "SHOP_KEY"]) as process:
        eventually(lambda: any(signs()))
        process.kill()

    own = Path(next(signs()).read_text().strip()).parent
    assert own.name.startswith("hermes-")
    eventually(lambda: not own.exists())
