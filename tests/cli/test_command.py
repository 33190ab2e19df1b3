import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import click
import pytest

from hermes_host.cli.main import root

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\rhidden\u202e"


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "hermes_host", *arguments]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how a terminal ends
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return re.sub(r"\x1b\[[\d;]*m", "", shown.decode().replace("\r\n", "\n"))


def test_piped_output_is_the_answer_alone(hermes):
    hermes.write("a.txt", "walrus")
    hermes.model.reply("Let me look.", calls=[("workspace_read", {"path": "a.txt"})])
    hermes.model.reply("Ação: a.txt names a walrus.")
    outcome = hermes.command("run", "reviewer", "--goal", "-", "--online", stdin="\ufeffLook.\r\n")
    assert (outcome.exit_code, outcome.stdout) == (0, "Ação: a.txt names a walrus.\n")
    assert hermes.host().log.get("last").goal == "Look."


def test_a_terminal_shows_calls_the_answer_and_a_last_line(hermes):
    hermes.model.reply("Let me look.", calls=[("workspace_list", {})]).reply("See src/fake.py.")
    lines = on_terminal("run", "reviewer", "--goal", "Look.", "--online").splitlines()
    run_id = hermes.host().log.get("last").id
    assert lines[:4] == ["Let me look.", "→ workspace_list", "  ok, 1 line", "See src/fake.py."]
    assert lines[4] == "unsupported: src/fake.py"
    assert lines[-1] == f"unverified · 1 receipt · 240 tokens · cost unknown · run {run_id}"


def test_escape_sequences_never_reach_the_terminal(hermes):
    hermes.write("a.txt", ESCAPES)
    hermes.skill("tidy", ESCAPES)
    hermes.model.reply(calls=[("workspace_read", {"path": "a.txt"}), (ESCAPES, {ESCAPES: ESCAPES})])
    hermes.model.reply(f"[bold]{ESCAPES}")
    for command in (
        ["run", "reviewer", "--goal", ESCAPES, "--online"],
        ["run", "reviewer", "--goal", ESCAPES],
        ["log", "show", "last", "--full"],
        ["log", "show", "last", "--json"],
        ["log", "list"],
        ["memory", "episodic", "list"],
        ["skill", "show", "tidy"],
        ["employee", "show", ESCAPES],
    ):
        shown = on_terminal(*command)
        assert "title" in shown
        assert not re.search("[\x1b\x07\x9b\r\u202e]", shown), command


@pytest.mark.parametrize(
    ("script", "status", "exit_code"),
    [
        (lambda model: model.reply("Hello."), "ok", 0),
        (lambda model: model.reply("See src/fake.py."), "unverified", 3),
        (lambda model: model.reply("Half", stop="cut"), "stopped", 3),
        (lambda model: model.fail(400), "failed", 1),
    ],
)
def test_the_exit_status_and_the_json_follow_the_runs_status(hermes, script, status, exit_code):
    script(hermes.model)
    outcome = hermes.command("employee", "run", "reviewer", "--goal", "Go.", "--online", "--json")
    assert (outcome.exit_code, outcome.json["status"]) == (exit_code, status)
    keys = {"id", "prompt", "answer", "model", "receipts", "unsupported", "usage", "warnings"}
    assert keys <= outcome.json.keys()
    assert hermes.command("log", "show", outcome.json["id"], "--json").json == outcome.json


def test_an_error_is_a_line_and_a_traceback_needs_debug(hermes):
    plain = hermes.command("run", "reviwer", "--goal", "Go.", "--json")
    assert (plain.exit_code, plain.stderr.count("\n")) == (2, 1)
    assert plain.json["error"].endswith("did you mean 'reviewer'?")
    assert "Traceback" in hermes.command("run", "reviwer", "--goal", "Go.", "--debug").stderr
    assert "did you mean 'employee'" in hermes.command("employe").stderr


def test_home_is_an_option_before_or_after_the_command(hermes, monkeypatch):
    hermes.command("--home", "one", "employee", "new", "ada")
    hermes.command("employee", "new", "ada", "--home", "two")
    monkeypatch.delenv("HERMES_HOST_HOME")
    monkeypatch.setenv("HERMES_HOME", str(hermes.home))
    hermes.command("employee", "new", "ada")
    homes = {path.parents[1].name for path in hermes.home.parent.rglob("ada.toml")}
    assert homes == {"one", "two", "hermes-host"}


def test_memory_can_be_added_listed_and_searched(hermes):
    added = hermes.command(
        "memory", "decision", "add", "We chose SQLite.", "--agent", "Ada", "--json"
    )
    assert (added.json["origin"], added.json["agent"]) == ("stated", "ada")
    assert 'substores = ["decision"]' in added.stderr
    assert hermes.command("memory", "decision", "list", "--json").json == [added.json]
    (found,) = hermes.command("memory", "search", "why", "sqlite?", "--agent=ada", "--json").json
    assert found.items() >= added.json.items()
    wrong = hermes.command("memory", "decisions", "list")
    assert (wrong.exit_code, "did you mean 'decision'" in wrong.stderr) == (2, True)


def test_help_loads_no_heavy_library(hermes):
    command = [sys.executable, "-X", "importtime", "-m", "hermes_host", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not re.findall(
        r"\| +(pluggy|platformdirs|pydantic|requests|hermes_hookspecs|email\.parser|zipp)\b",
        imports,
    )


def test_every_command_has_an_example():
    def without_example(command):
        context = click.Context(command)
        names = command.list_commands(context) if isinstance(command, click.Group) else []
        below = [
            name for each in names for name in without_example(command.get_command(context, each))
        ]
        return below if "hermes " in command.help else [command.name, *below]

    assert without_example(root) == []


@pytest.mark.parametrize(
    ("words", "expected"),
    [("hermes emp", "employee"), ("hermes run a", "ada"), ("hermes skill show t", "tidy")],
)
def test_the_shell_completes_commands_employees_and_skills(hermes, words, expected):
    hermes.employee("ada")
    hermes.skill("tidy", "Tidy.")
    script = f"""
        PATH={os.path.dirname(sys.executable)}:$PATH
        eval "$(hermes completion bash)"
        COMP_WORDS=({words}) COMP_CWORD={len(words.split()) - 1}
        _hermes_completion hermes
        echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True) == f"{expected}\n"


@pytest.mark.parametrize("group", ["log", "employee", "skill", "memory", "automation"])
def test_a_home_that_cannot_be_entered_is_not_taken_for_an_empty_one(hermes, group):
    hermes.employee("ada")
    hermes.home.chmod(0)
    # Root would ignore the mode.
    as_anyone = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    command = [*as_anyone, sys.executable, "-m", "hermes_host", group, "list"]
    done = subprocess.run(command, capture_output=True, text=True)
    hermes.home.chmod(0o700)
    assert done.returncode
    assert re.search(f"{re.escape(str(hermes.home))}.*: Permission denied", done.stderr)
