"""The tutorial, followed as written: its shell blocks are run whole, and its files are saved."""

import os
import re
import site
import subprocess
import sysconfig
import venv
from importlib.metadata import distributions, entry_points
from pathlib import Path

import pytest

from .pages import blocks

# Installers build with the packages at hand, and ask no index. To pip, "0" means no isolation.
OFFLINE = {
    "PIP_CONFIG_FILE": os.devnull,
    "PIP_NO_INDEX": "1",
    "PIP_NO_BUILD_ISOLATION": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "UV_OFFLINE": "1",
    "UV_NO_BUILD_ISOLATION": "1",
}


@pytest.fixture
def environment(hermes, model, monkeypatch, tmp_path):
    """An active virtual environment that sees this one's packages, and installs into itself."""
    venv.create(tmp_path, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(tmp_path)}))
    borrowed = (f"import site; site.addsitedir({each!r})\n" for each in site.getsitepackages())
    hermes.write(packages / "borrowed.pth", "".join(borrowed))
    (script,) = entry_points(group="console_scripts", name="hermes")
    launcher = f"#!{tmp_path}/bin/python\nimport {script.module} as m\nm.{script.attr}()\n"
    hermes.write(tmp_path / "bin/hermes", launcher).chmod(0o755)
    hermes.write(hermes.user_home / ".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    for name, value in OFFLINE.items():
        monkeypatch.setenv(name, value)
    return packages


def shell(script, folder):
    """Return what the script printed, and the folder that it ended in."""
    command = ["bash", "-euo", "pipefail", "-c", f"exec 2>&1\n{script}\npwd"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, timeout=300)
    assert done.returncode == 0, script + done.stdout
    return done.stdout, Path(done.stdout.splitlines()[-1])


def test_the_tutorial_ends_with_its_plugin_installed_and_called(hermes, model, environment):
    model.call("git_log").reply("Ada added the connector.")
    folder, printed = hermes.workspace, ""
    for block in blocks("docs/tutorial.md"):
        if block.verb in ("save", "append"):
            block.write(hermes, folder)
        elif block.language == "sh":
            output, folder = shell(block.text, folder)
            printed += output
        else:
            assert block.language == "text", f"{block} is neither run nor saved"

    run = hermes.host().log.get("last")
    (receipt,) = run.receipts
    assert (run.status, receipt.tool, receipt.status) == ("ok", "git_log", "ok")
    assert re.fullmatch(r"[0-9a-f]{7,} [\d-]{10} Ada: Add a git connector", receipt.result)
    assert re.search(r"\b\d+ passed", printed)
    assert [each.name for each in distributions(path=[str(environment)])] == [
        "hermes-connector-git"
    ]
    assert "hermes-connector-git" not in {each.name for each in distributions()}
