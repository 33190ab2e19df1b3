import subprocess
import sys
from pathlib import Path

import pytest

from hermes_hookspecs import InvalidInput, hooks
from hermes_hookspecs.testing import contracts
from hermes_host.plugins.plugin import KINDS

ROOT = Path(__file__).parents[2]
HOOKS = [name.removeprefix("hermes_") for name in dir(hooks) if name.startswith("hermes_")]


def python(*arguments, cwd=None):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("kind", [hook for hook in HOOKS if hook != "settings"])
def test_each_hook_has_a_reference_entry_a_contract_suite_and_a_scaffold_that_passes_it(
    hermes, kind
):
    assert KINDS[kind].hook == f"hermes_{kind}"
    assert f"## `hermes_{kind}`" in (ROOT / "docs/hooks.md").read_text()
    assert f"{kind.title()}Contract" in contracts.__all__
    folder = hermes.host().plugins.new(kind, "My-demo")
    assert folder.absolute() == hermes.workspace / f"hermes-{kind}-my-demo"
    only_the_kit = ("--disable-plugin-autoload", "-p", "hermes")  # the others take a second
    assert "::TestContract::" in python("-m", "pytest", *only_the_kit, "-vWerror", cwd=folder)


def test_the_command_says_where_it_wrote(hermes):
    path = hermes.command("plugin", "new", "connector", "My-demo", "--json").json["path"]
    assert Path(path) == hermes.workspace / "hermes-connector-my-demo"


def test_the_scaffolds_are_strictly_typed_and_tidy(hermes):
    folders = [hermes.host().plugins.new(kind, "demo") for kind in KINDS]
    packages = [next(folder.glob("hermes_*")) for folder in folders]
    assert "Success" in python(
        "-m", "mypy", "--strict", f"--cache-dir={ROOT}/.mypy_cache", *packages
    )
    assert "passed" in python("-m", "ruff", "check", "--select=E,F,B,UP", "--line-length=100")


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("conector", "a", "did you mean 'connector'"),
        ("connector", "../a", "cannot name a plugin"),
        ("connectors", "taken", "exists already"),
    ],
)
def test_nothing_is_written_for_a_wrong_request(hermes, kind, name, message):
    hermes.write("hermes-connector-taken/mine.txt", "mine")
    before = hermes.files()
    with pytest.raises(InvalidInput, match=message):
        hermes.host().plugins.new(kind, name)
    assert hermes.files() == before


def test_the_kit_does_nothing_to_a_project_that_does_not_use_it(hermes, monkeypatch):
    monkeypatch.setenv("THEIRS", "kept")
    test = (
        "import os, sys\n"
        "def test_it():\n"
        "    assert os.environ['THEIRS'] == 'kept'\n"
        "    assert not {'hermes_host', 'pydantic', 'requests'} & set(sys.modules)\n"
    )
    hermes.write("test_theirs.py", test)
    assert "1 passed" in python("-m", "pytest", "-W", "error")
