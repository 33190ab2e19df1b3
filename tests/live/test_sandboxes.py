"""Both real sandboxes: the contract, the shell's guards, and a turn."""

import os
import shutil
import subprocess
import sys

import pytest

from hermes_hookspecs.testing.contracts import SandboxContract

pytestmark = pytest.mark.live

SRT = "@anthropic-ai/sandbox-runtime@0.0.84"


@pytest.fixture(scope="session")
def srt_folder(live_cache):
    prefix = live_cache / "srt"
    if not (prefix / "bin/srt").exists():
        if not shutil.which("npm"):
            pytest.fail("put npm on PATH, to install srt", pytrace=False)
        subprocess.run(["npm", "install", "--global", "--prefix", prefix, SRT], check=True)
    return prefix / "bin"


@pytest.fixture(params=["bubblewrap", "srt"])
def sandbox(request, srt_folder, hermes, monkeypatch):
    monkeypatch.setenv("PATH", f"{srt_folder}{os.pathsep}{os.environ['PATH']}")
    hermes.configure(sandbox=request.param)
    return request.param


class TestContract(SandboxContract):
    @pytest.fixture
    def plugin(self, sandbox):
        return f"sandbox:{sandbox}"


def test_the_shells_guards_hold(sandbox, pytestconfig, tmp_path):
    options = ["-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "tests/sandbox"],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"HERMES_TEST_SANDBOX": sandbox},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_turn_runs_commands_within_its_paths(hermes, sandbox):
    hermes.write(".env", "private")
    permissions = {"allow": ["workspace_shell"], "paths": ["out"]}
    hermes.employee("builder", connectors=["workspace"], permissions=permissions)
    hermes.model.call("workspace_shell", command="echo built > out/a")
    hermes.model.call("workspace_shell", command="cat .env || echo x > top")
    hermes.model.reply("All is well.")

    run = hermes.command("run", "builder", "--goal", "Build.", "--online", "--json").json

    assert [(r["status"], r["exit_code"]) for r in run["receipts"]] == [("ok", 0), ("ok", 1)]
    assert run["status"] == "unverified"
    assert "private" not in str(run)
    assert sorted(path.name for path in hermes.workspace.rglob("*")) == [".env", "a", "out"]
