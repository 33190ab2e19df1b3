import shutil
import subprocess
import sys
import tomllib

import pytest

from .pages import ROOT, source

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("employees/*.toml")))
def test_an_employee_passes_its_check_and_previews_with_all_that_it_binds(
    hermes, name, monkeypatch
):
    monkeypatch.setenv("GITHUB_TOKEN", "made-up-token")
    hermes.use("connector:github", repository="acme/shop", base_url="http://127.0.0.1:9")
    for folder in ("employees", "skills"):
        shutil.copytree(EXAMPLES / folder, hermes.home / folder)
    host = hermes.host()

    assert [each for each in host.employees.check(name) if each.level != "ok"] == []
    run = host.run(name, "What is here?")
    assert (run.status, run.warnings) == ("preview", ())
    assert f"employees/{name}.toml" in source("examples/README.md")


def test_the_skills_have_no_flaw(hermes):
    hermes.configure(skills={"paths": [str(EXAMPLES / "skills")]})
    assert {each.level for each in hermes.host().skills.check()} == {"ok"}


def test_the_observer_passes_its_own_tests(hermes, bytecode):
    folder = shutil.copytree(EXAMPLES / "hermes-observer-notify", hermes.workspace / "observer")
    command = [sys.executable, "-m", "pytest", "-W", "error"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    points = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"]
    assert (folder / points["hermes_host.observers"]["notify"] / "__init__.py").is_file()
