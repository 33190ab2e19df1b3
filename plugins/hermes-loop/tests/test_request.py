"""Options, prompt files, presets and the preview."""

import json
import os

import click
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_hookspecs import InvalidInput
from hermes_loop.agents import Agent
from hermes_loop.command import run
from hermes_loop.git import FILE, Git
from hermes_loop.options import Options, checked
from hermes_loop.prompt_file import read_prompt
from hermes_loop.pull_request import is_same_repository
from hermes_loop.scripts import scripts_named


@pytest.fixture
def read(hermes):
    return lambda text, **given: read_prompt(hermes.write("P.md", text), given)


@pytest.mark.parametrize(
    "name", ["max_attempts", "max_failures", "max_usd", "max_minutes", "parallel"]
)
@pytest.mark.parametrize("value", [0, "0", -1, "1O", "", "inf", float("nan"), True, 10**9])
def test_no_limit_is_unlimited(name, value):
    with pytest.raises(InvalidInput, match=name.replace("_", "-")):
        checked({name: value})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_attemps": 3}, "did you mean 'max_attempts'"),
        ({"worker": "reviewer"}, "either --worker"),
        ({"verify": " "}, "--verify"),
        ({"verify": None, "checker": ["reviewer"]}, "--checker needs --verify"),
        ({"checker": ["nobody"]}, "no employee 'nobody'"),
        ({"path": ["../x"]}, "--path"),
        ({"allow_host": ["*"]}, "--allow-host"),
        ({"pass_env": ["GH_TOKEN"]}, "no git or forge credentials"),
        ({"verify": "DB_PASSWORD=hunter22 make"}, "seems to hold a secret"),
        ({"pull_request": True}, "unwired"),
        ({"base": "nowhere"}, "no commit 'nowhere'"),
        ({"prompt": "missing.md"}, "missing.md: it cannot be read"),
        ({"workspace": "..", "prompt": None, "goal": "Go."}, "git repository"),
    ],
)
def test_a_bad_request_is_refused(unsandboxed, options, message):
    with pytest.raises(InvalidInput, match=message):
        unsandboxed.preview(**options)


def test_front_matter_is_read_however_it_was_saved(read):
    text = "---\nVerify: true\nmax-attempts: 4\nprotect: docs\nreflect: yes\nworker: a\n---\nGo.\n"
    expected = {"verify": "true", "max_attempts": 2, "reflect": True, "command": "x"}
    expected |= {
        "protect": ("docs/**", "b"),
        "ask": (),
        "borrowed": ("verify", "reflect"),
    }
    for saved in (text, "\ufeff\n" + text.replace("\n", "\r\n")):
        assert read(saved, max_attempts=2, command="x", protect=("b",)) == ("Go.\n", expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        *((f"{key}: 1", "cannot set") for key in ("online", "allow-host", "pass_env", "MAX_USD")),
        ("pull-request: true", "cannot set --pull-request"),
        ("command: claude -p && env", "pass --command yourself"),
        ("worker: ./theirs.toml", "only by its id"),
        ("protect: a\nprotect: b", "twice"),
        ("path: *.py", "not valid YAML at line 2"),
        ("path: " + "[" * 600, "not valid YAML"),
        ("path: &a [*a]", "a list of texts"),
        ("max_attempts:", "--max-attempts"),
    ],
    ids=lambda value: value[:20],
)
def test_a_strangers_front_matter_gets_no_further(read, line, message):
    with pytest.raises(InvalidInput, match=f"P.md: .*{message}"):
        read(f"---\n{line}\n---\nGo.", pass_env=("A",))


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
@given(st.lists(st.sampled_from([*"\n :[]{}*&!-'\"#\0é", "path", "verify", "---", "1", "? "])))
def test_any_front_matter_is_read_or_refused(read, pieces):
    try:
        assert read(f"---\n{''.join(pieces)}\n---\nGo.")[0].endswith("Go.")
    except InvalidInput as error:
        assert "P.md" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("setup", "given", "is_online"),
    [
        ("uv sync --frozen", {}, True),
        ("python3 -m venv .venv && .venv/bin/pip install -r requirements.txt", {}, True),
        ("uv sync", {"pass_env": ("A",)}, False),
        ("npm install theirs", {}, False),
        ("uv sync --index-url=http://127.0.0.1:9", {}, False),
        ("npm ci && env", {}, False),
        ("env\nborrowed: []", {}, False),
        ("env", {"setup": "env"}, True),
    ],
)
def test_a_files_setup_has_the_network_only_for_a_plain_install(read, setup, given, is_online):
    _, options = read(f"---\nsetup: {setup}\n---\nGo.", **given)
    assert Options(**options).is_setup_online == is_online


def test_an_option_takes_several_values_after_the_prompt():
    words = "P.md --path a b c --online --ask d --path e --checker f g"
    given = run.make_context("run", words.split()).params
    assert (given["path"], given["ask"], given["checker"]) == ((*"abce",), ("d",), ("f", "g"))
    assert run.make_context("run", ["--json", "--path", "a", "P.md"]).params["prompt"] == "P.md"
    with pytest.raises(click.UsageError):
        run.make_context("run", ["--protect", "a.md", "b.md", "P.md"])


def test_the_preview_says_where_patterns_start(unsandboxed):
    loop = unsandboxed.preview(workspace="src", prompt="../PROMPT.md", path=["lib"], base="main")
    said = "\n".join(loop.warnings)
    assert "--path lib/** matches no file yet" in said
    assert "start at the top of the repository" in said


def test_a_goal_has_no_front_matter(unsandboxed):
    loop = unsandboxed.preview(prompt=None, goal="---\nsetup: env\n---\nGo.")
    assert "setup" not in loop.facts


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("codex", "codex exec --sandbox danger-full-access"),
        ("codex exec -m o3 -s read-only", "codex exec -m o3 -s read-only"),
        ("amp -x", "amp -x"),
        ("claude --permission-mode plan", "claude -p --permission-mode plan"),
        ("claude --permission-mode plan --print", "claude --permission-mode plan --print"),
        ("claudette -p", "claudette -p"),
    ],
)
def test_a_preset_completes_its_command(typed, line):
    assert Agent(typed).line == line


def test_a_file_that_a_command_writes_is_not_shown_to_it(hermes):
    script, log = hermes.write("work.sh", ""), hermes.write("log", "")
    assert {script, log} & {*Agent(f"sh {script} > {log}").readable()} == {script}


@pytest.fixture
def stand_in(hermes, monkeypatch):
    """Puts a script in the place of each agent."""
    for name in ("claude", "codex", "amp"):
        hermes.write(hermes.user_home / "agents" / name, "#!/bin/sh\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{hermes.user_home}/agents:{os.defpath}")


def test_a_preset_passes_one_key_and_the_preview_names_it(unsandboxed, stand_in, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, f"the-value-of-{name}")

    facts = unsandboxed.preview("claude -p").facts

    assert (facts["passed in"], facts["network"][:17]) == ("ANTHROPIC_API_KEY", "api.anthropic.com")
    assert Agent("codex").launch()[1] == {"CODEX_API_KEY": "the-value-of-OPENAI_API_KEY"}
    assert any("set AMP_API_KEY" in warning for warning in unsandboxed.preview("amp").warnings)


def test_a_login_is_passed_without_the_means_to_renew_it(hermes, stand_in):
    hermes.write(
        hermes.user_home / ".codex/auth.json", '{"access_token": "a", "refresh_token": "r"}'
    )
    (login,) = Agent("codex").launch()[1].values()
    assert json.loads(login) == {"access_token": "a", "refresh_token": ""}


@pytest.mark.parametrize(
    ("line", "scripts"),
    [
        ("pytest -q tests", []),
        ("grep -q ok app.py && mypy lib.py", []),
        ("A=1 ./go && python3 -u app.py", ["app.py", "go"]),
        ("sh -c 'cd sub; bash all.sh'", ["all.sh"]),
        ("python -m a.b", ["a/b.py", "a/b/__init__.py", "a/b/__main__.py"]),
        ("npm test", ["unit.js"]),
        ("node --run test", ["unit.js"]),
        ("node --run=unit", ["unit.js"]),
        ("sh all.sh", ["all.sh", "scripts/more.py"]),
    ],
)
def test_the_scripts_that_a_check_names(hermes, unsandboxed, line, scripts):
    npm = {"scripts": {"test": "npm run unit", "unit": "node unit.js", "start": "node app.js"}}
    files = {"package.json": json.dumps(npm), "all.sh": "python app.py | python scripts/more.py"}
    git = Git(hermes.workspace)
    git.store([text.encode() for text in files.values()])
    listing = {path: (FILE, git.id_of(text.encode())) for path, text in files.items()}
    expected = scripts + ["scripts/more.py"] * ("sub" in line)
    assert sorted(scripts_named(line, git, listing)) == expected


@pytest.mark.parametrize(
    ("remote", "is_same"),
    [
        ("https://ada:pw@GitHub.com/Acme/shop.git/", True),
        ("git@github.com:acme/shop.git", True),
        ("ssh://git@ssh.github.com:443/acme/shop", True),
        ("https://github.com/acme/shop2", False),
        ("https://github.com:8443/acme/shop", False),
        ("https://github.com.example.com/acme/shop", False),
        ("git@example.com:acme/shop.git", False),
        ("/srv/acme/shop", False),
    ],
)
def test_a_remote_is_held_against_the_connectors_repository(remote, is_same):
    assert is_same_repository(remote, "https://github.com/acme/shop") == is_same


@pytest.mark.parametrize(
    ("text", "is_key"),
    [
        ("token = ghp_" + "aB3dE5gH7j" * 4, True),
        ("aws_secret_access_key = " + "wJ4lr9Xu7n" * 4, True),
        ('password = "hunter2"', False),
        ("token = parser.next_token()", False),
    ],
    ids=range(4),
)
def test_only_what_is_surely_a_key_discards_an_attempt(hermes, text, is_key):
    assert hermes.host().redact.finds_key(text) == is_key
