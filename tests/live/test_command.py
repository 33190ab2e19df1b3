"""The whole command against llama.cpp."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.live

EMPLOYEE = """
connectors = ["workspace"]
soul.identity = "You read files."
limits = { steps = 4, tokens = 10_000, seconds = 120 }
"""
CONFIG = """
[providers.local]
kind = "{kind}"
base_url = "{llama.url}"
api_key_env = "LOCAL_KEY"
body = {{ temperature = 0 }}

[models."local/small"]
context = {context}
"""


@pytest.fixture(params=["openai", "openai-responses", "anthropic"])
def run(request, llama, tmp_path):
    home, workspace = tmp_path / "home", tmp_path / "workspace"
    (home / "employees").mkdir(parents=True)
    (home / "employees/reader.toml").write_text(EMPLOYEE)
    workspace.mkdir()
    (workspace / "notes.txt").write_text("The door is green.\n")

    def run(goal, *options, key=llama.key, context=llama.context):
        config = CONFIG.format(kind=request.param, llama=llama, context=context)
        (home / "config.toml").write_text(config)
        command = [sys.executable, "-m", "hermes_host", "run", "reader", "--goal", goal, "--online"]
        command += ["--model", "local/small", "--workspace", workspace, "--json", *options]
        environment = {"HOME": str(tmp_path), "HERMES_HOST_HOME": str(home), "LOCAL_KEY": key}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)

    return run


def test_a_turn_reads_the_real_file_and_can_be_resumed(run):
    done = run("Read the file notes.txt")
    assert done.returncode == 0, done.stdout + done.stderr
    turn = json.loads(done.stdout)
    (receipt,) = turn["receipts"]
    assert (receipt["tool"], receipt["status"]) == ("workspace_read", "ok")
    assert "The door is green." in receipt["result"]
    assert "green" in turn["answer"]
    assert turn["usage"]["input_tokens"] > 0
    assert not turn["usage"]["estimated"]

    resumed = json.loads(run("Read the file absent.txt", "--resume", turn["id"]).stdout)
    assert resumed["receipts"][0]["status"] == "failed"
    assert resumed["status"] != "ok"


def test_a_wrong_key_fails_and_names_its_variable(run):
    done = run("Read the file notes.txt", key="a-wrong-key")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "failed")
    assert "check LOCAL_KEY" in done.stdout
    assert "a-wrong-key" not in done.stdout + done.stderr


def test_a_goal_past_the_server_s_context_fails_and_says_so(run, llama):
    done = run("a " * llama.context, context=1_000_000)  # only the server knows better
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "failed")
    assert "does not fit" in done.stdout
    assert "answered 400" in done.stdout
